# SPDX-License-Identifier: BSD-3-Clause
"""A guest of mlxsim --kernel that runs one command after another, since a boot is slow."""

import contextlib
import os
import platform
import select
import shlex
import subprocess
import time

import pytest

from support import harness, logs, testpmd
from support.program import Program

SERIES = ["6.1", "6.12"]
# For a fixture's params. The second series is left to --long.
KERNELS = [SERIES[0], pytest.param(SERIES[1], marks=pytest.mark.long)]
CACHE = {"MLXSIM_CACHE": os.environ.get("MLXSIM_CACHE", str(harness.BUILD / "kernels"))}
TIMEOUT = 5 * harness.TIMEOUT
EAL = ["-l", "0-1", "--in-memory", "--no-telemetry"]
PAIR = {"nics": ["cx5", "cx5"], "wire": "pair"}
END = "end of the guest's command"

needs_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="--kernel needs x86-64")


def boot(command, kernel=SERIES[0], **model):
    """A boot for one command, whatever its status. The keywords are harness.on_model()'s."""
    return harness.run_on_model(command, check=False, timeout=TIMEOUT, env=CACHE, kernel=kernel,
                                **model)


class Guest(Program):
    """A context manager. mlxsim's command is a shell, which reads the tests' commands.

    Leaving the with block checks that the kernel has reported no bug, and that nothing has broken
    a rule unless run() was told to allow that. The keywords are those of harness.on_model().
    """

    def __init__(self, kernel, arguments=(), env=None, cwd=None, **model):
        self.kernel = kernel
        self._command = harness.on_model(["sh", "-s", *arguments], kernel=kernel, **model)
        self._command = ["env", "-u", "TMPDIR", *self._command]
        self._env, self._cwd = {**CACHE, **(env or {})}, cwd
        self._rules_broken = False
        self.first_words = self.last_words = ""  # mlxsim's

    def _spawn(self):
        return harness.spawn(self._command, self._env, cwd=self._cwd, bufsize=0,
                             stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def _begin(self):
        self.first_words = self.run("true").stderr

    def _end(self):
        self.last_words = self.process.communicate(b"exit 0\n", TIMEOUT)[1].decode(errors="replace")
        if "reported a bug" in self.last_words or "crashed" in self.last_words:
            pytest.fail(self.last_words, pytrace=False)
        if self._rules_broken and self.process.returncode == harness.EXIT_RULE_BROKEN:
            self.process.returncode = 0

    def _print_output(self):
        print(self.last_words)

    def start(self, script):
        """The script shares the shell's streams. finish() must follow."""
        print("guest$", script)
        self.process.stdin.write(
            f'{{ {script}\n}}; echo "status $? {END}" >&2; echo "{END}"\n'.encode())

    def finish(self, check=True, may_break_rules=False, timeout=TIMEOUT):
        deadline = time.monotonic() + timeout
        streams = {self.process.stdout: bytearray(), self.process.stderr: bytearray()}
        ending, waiting = f"{END}\n".encode(), list(streams)
        while waiting:
            ready = select.select(waiting, [], [], max(deadline - time.monotonic(), 0))[0]
            for pipe in ready:
                data = pipe.read(1 << 16)
                streams[pipe] += data
                if not data or ending in streams[pipe][-len(data) - len(ending):]:
                    waiting.remove(pipe)
            if not ready:
                harness.kill(self.process)
                break
        stdout, stderr = (data.decode(errors="replace") for data in streams.values())
        print(stdout[-20000:], stderr[-20000:], sep="")
        assert f"{END}\n" in stdout, f"the guest has gone, or was still busy after {timeout} s"
        self._rules_broken |= may_break_rules
        assert may_break_rules or not logs.broken_rules(stderr)
        stderr, _, status = stderr.partition(f" {END}\n")[0].rpartition("status ")
        assert not check or status == "0"
        return subprocess.CompletedProcess([], int(status), stdout.removesuffix(f"{END}\n"), stderr)

    def run(self, command, **options):
        """command is a list of words, or a script that ends at its first failure."""
        script = command if isinstance(command, str) else shlex.join(map(str, command))
        self.start(f"(set -e; {script}\n) </dev/null")
        return self.finish(**options)

    def output(self, command):
        return self.run(command).stdout

    @contextlib.contextmanager
    def testpmd(self, device_args, app_args=(), wrapper=()):
        pmd = GuestTestpmd(self.process)
        line = [*wrapper, *testpmd.command_line([*EAL, *device_args], app_args)]
        self.start(f"{shlex.join(map(str, line))} 2>&1")
        try:
            pmd.begin()
            yield pmd
        finally:
            print(pmd.output[-10000:])
            self.process.stdin.write(b"quit\n")
            pmd.output += self.finish().stdout


class GuestTestpmd(testpmd.Testpmd):
    """It borrows the streams of a Guest."""

    def __init__(self, process):
        self.process, self.output = process, ""

    def begin(self):
        self._begin()
