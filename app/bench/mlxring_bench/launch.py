# SPDX-License-Identifier: BSD-3-Clause
"""Runs a worker on the model, in a scratch folder, and returns what it printed."""

import configparser
import contextlib
import json
import os
import pkgutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

DRIVER_LIBRARY = "librte_net_mlxring.so"
FREE_HUGEPAGES = Path("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages")

# Valgrind counts a string instruction once for each byte, so keep memset() off it.
CALLGRIND = ["env", "GLIBC_TUNABLES=glibc.cpu.x86_rep_stosb_threshold=0x7fffffff",
             "valgrind", "--tool=callgrind", "--instr-atstart=no", "--collect-atstart=no",
             "--toggle-collect=counted_*", "--callgrind-out-file=callgrind"]

# The allow list names no device: it keeps EAL from probing any before the worker does.
NO_DEVICE = ["-a", "0000:00:00.0"]
SMALL_PAGES = ["--no-huge", "--no-shconf", "-m", "512", *NO_DEVICE]
HUGEPAGES = ["--in-memory", "--iova-mode=va", *NO_DEVICE]  # These need neither root nor a mount.

# Takes a folder and a command. The mount has a namespace of its own, so the pages are free again
# however the command ends.
WITH_HUGETLBFS = ["unshare", "--mount", "sh", "-c",
                  'mount -t hugetlbfs -o pagesize=2M none "$0" && exec "$@"']


class Failure(Exception):
    """The run cannot go on. The text is for the user."""


def say(message: str) -> None:
    sys.stderr.write(f"mlxring-bench: {message}\n")


def fact(key: str) -> str:
    """One of the facts that Meson noted about the build."""
    facts = configparser.ConfigParser(interpolation=None)
    facts.read_string((pkgutil.get_data(__package__, "facts.ini") or b"").decode())
    return facts["build"][key]


def find(name: str, built: str, installed: str) -> Path:
    """Looks in the file's build folder and then in its installed one, seen from this program."""
    home = Path(sys.argv[0]).resolve().parent
    for path in home / built / name, home / installed / name:
        if path.exists():
            return path
    raise Failure(f"{path} is missing; run config/setup.sh or install again, "
                  "and start this program where that puts it")


def free_hugepages() -> int:
    return int(FREE_HUGEPAGES.read_text()) if FREE_HUGEPAGES.exists() else 0


def has_second_core() -> bool:
    """Two hardware threads of one core do not count."""
    lists = (Path(f"/sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list")
             for cpu in os.sched_getaffinity(0))
    return len({path.read_text() if path.exists() else path for path in lists}) > 1


def current_core() -> int:
    return int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])


def on_model(*options: str) -> list[str]:
    """The words that go before a command."""
    return [str(find("mlxsim", "../mlxsim", ".")), "--wire", "loop", "--step", *options, "--"]


def worker(name: str, *arguments: str, eal: Sequence[str] = SMALL_PAGES,
           cores: str | None = None) -> list[str]:
    program = find(f"mlxring-bench-{name}", ".", fact("bin_to_workers"))
    return [str(program), "--lcores", f"0@({cores or current_core()})", "--no-telemetry",
            "-d", DRIVER_LIBRARY, *eal, "--", *arguments]


@contextlib.contextmanager
def executed(what: str, command: Sequence[str]) -> Iterator[tuple[str, Path]]:
    """Gives what the command printed, and the folder with any files that it left."""
    # EAL refuses a -d path below a world-writable folder, but takes a bare name.
    driver = find(DRIVER_LIBRARY, "../../drivers/net/mlxring", fact("bin_to_lib"))
    search_path = filter(None, [str(driver.parent), os.environ.get("LD_LIBRARY_PATH")])
    # EAL's sockets go into the scratch folder, by a path that is short enough for a socket.
    env = {**os.environ, "LD_LIBRARY_PATH": ":".join(search_path), "RUNTIME_DIRECTORY": "."}
    with tempfile.TemporaryDirectory(prefix="mlxring-bench.") as scratch:
        done = subprocess.run(command, cwd=scratch, env=env, stdin=subprocess.DEVNULL,
                              capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            sys.stderr.write(done.stderr)
            raise Failure(f"{what} failed with status {done.returncode}; the cause is above")
        yield done.stdout, Path(scratch)


@contextlib.contextmanager
def launched(what: str, command: Sequence[str]) -> Iterator[tuple[Any, Path]]:
    """Like executed(), for a worker, whose output is its result."""
    with executed(what, command) as (output, left):
        try:
            result = json.loads(output)
        except ValueError:
            raise Failure(f"{what} failed: the worker printed no JSON; "
                          "run config/setup.sh to rebuild it") from None
        yield result, left


def run(what: str, command: Sequence[str]) -> Any:
    with launched(what, command) as (result, _):
        return result
