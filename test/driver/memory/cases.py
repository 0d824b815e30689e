# SPDX-License-Identifier: BSD-3-Clause
"""Runs the C cases of this folder. test/stress runs some of them under sanitizers too."""

import re

from support import c_cases, harness, logs

PROGRAM = "driver/memory/memory"
NEEDED = r"cannot reserve \d+ KiB of ring memory on socket 0 .*"


def run(name, nic, memory=None, devargs="", build=harness.PLAIN):
    """Returns what the driver and the library logged."""
    log = c_cases.run(PROGRAM, name, devargs, eal=harness.eal_args(memory=memory),
                      nics=[nic], step=True, build=build)
    return logs.messages(log, logs.DRIVER, logs.LIBRARY)


def external_memory(name, nic, build=harness.PLAIN):
    log = run(name, nic, build=build)
    # Without hugepages EAL reports no memory events, so the driver warns about an external heap.
    assert not log or "heap" in name and not harness.have_hugepages()


def a_start_beyond_the_memory_limit(nic, options, option, build=harness.PLAIN):
    log = run("a_start_beyond_the_memory_limit", nic, options.split(), build=build)
    assert re.search(rf"{NEEDED}raise (.* )?{option}\b", log[0])


def a_start_with_a_full_memzone_table(nic, build=harness.PLAIN):
    log = run("a_start_with_a_full_memzone_table", nic, build=build)
    assert re.search(f"{NEEDED}memzone table is full: free some", log[0])
