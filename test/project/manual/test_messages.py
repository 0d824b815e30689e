# SPDX-License-Identifier: BSD-3-Clause
"""Every message on the troubleshooting page is one that a program prints.

It must be part of one string in the sources or in DPDK's binaries. One that is put together at
run time is provoked instead.
"""

import functools
import re
import shutil
from pathlib import Path

import pytest

from support import harness, pages
from support.harness import MLXRING, ROOT, without
from support.puppet import Puppet

MESSAGES = [message for row in pages.rows("doc/guide/troubleshooting.md", "Message")
            for message in pages.spans(row["Message"])]


def in_sources():
    for folder in ("app", "drivers", "lib"):
        for file in (ROOT / folder).rglob("*.[ch]"):
            code = re.sub(r"/\*.*?\*/|'\"'", "", re.sub(r'"\s*\n\s*"', "", file.read_text()),
                          flags=re.S)
            for literal in re.findall(r'"((?:[^"\\\n]|\\.)*)"', code):
                yield literal.replace('\\"', '"')
    for file in [*ROOT.glob("config/*.sh"), *ROOT.glob("examples/*.sh")]:
        yield from re.findall(r'\b(?:die|say|fail) "(.*)', file.read_text())
    yield from re.findall(r"\b(?:error|warning)\((.*)", (ROOT / "config/meson.build").read_text())


def in_dpdk():
    folder = Path(harness.run(["pkg-config", "--variable=libdir", "libdpdk"]).stdout.strip())
    for file in (folder / "librte_eal.so", folder / "librte_ethdev.so",
                 Path(shutil.which("dpdk-testpmd"))):
        yield from map(bytes.decode, re.findall(rb"[ -~]{16,}", file.read_bytes()))


@functools.cache
def all_strings():
    return "\n".join([*in_sources(), *in_dpdk()])


def by_testpmd(eal=MLXRING.probe_args(), app=(), prefix=(), **model):
    command = [*prefix, "dpdk-testpmd", *harness.eal_args(2), *eal, "--", "-i",
               "--total-num-mbufs=2048", "--no-lsc-interrupt", *app]
    result = harness.run_on_model(command, check=False, **model)
    return result.stdout + result.stderr


def by_a_failed_send():
    with Puppet(MLXRING, "cx5", faults=["tx-error"]) as app:
        app.run()
        for _ in range(3):
            app.send([bytes(64)] * 32)
        return app.log


# By the words that each message starts with.
PROVOKED = {
    "….so: cannot open": lambda: by_testpmd(["--no-pci", "-d", "librte_net_absent.so"]),
    "Permission denied": lambda: by_testpmd(faults=["command,errno=13,at=4,count=all"]),
    "cannot register": lambda: by_testpmd(
        prefix=["prlimit", "--memlock=65536", *without("ipc_lock")]),
    "cannot set the MTU": lambda: by_testpmd(app=["--max-pkt-len=2000"],
                                             prefix=without("net_admin")),
    "Rx queue … does not stride": lambda: by_testpmd(MLXRING.probe_args(devargs="mprq_en=1")),
    "cannot … (firmware": lambda: by_testpmd(faults=["command,only=create,status=3"]),
    "stopped on": by_a_failed_send,
    'bad value "…" for MLX': lambda: by_testpmd(env={"MLX_CQ_ALLOC_TYPE": "large"}),
}


@pytest.mark.parametrize("message", MESSAGES)
def test_the_message_is_printed(message):
    provoke = next((how for start, how in PROVOKED.items() if message.startswith(start)),
                   all_strings)
    printed = re.search(".+".join(map(re.escape, message.split("…"))), provoke()) is not None
    assert printed, "nothing prints this; mend the page, or provoke the message"
