# SPDX-License-Identifier: BSD-3-Clause
"""The rules for clocks, WAIT WQEs and rates. net_mlx5 vouches for them in test/driver/features."""

import time

import pytest

from model import devx_script as d
from model.devx_script import CREATE, FINISH, SEND, START, run

TS_FORMAT, RATE_INDEX = "0x11a 2", "0x1f0 16"
FREE_RUNNING, DEFAULT, REAL_TIME = 0, 1, 2
OP_MOD, CONDITION, KEY, TIME, MASK = "0 8", "128 32", "160 32", "256 64", "320 64"
WAIT = {d.SEND_OPCODE: 0x0f, OP_MOD: 2, CONDITION: 5, TIME: int(time.time()) << 32,
        MASK: 2**64 - 1}


@pytest.mark.parametrize("queue", ["sq0", "rq0"])
@pytest.mark.parametrize("nic, allowed, refused", [
    ("cx5", FREE_RUNNING, DEFAULT), ("cx7,free-running", FREE_RUNNING, REAL_TIME),
    ("cx6dx", REAL_TIME, 3), ("cx6dx,real-time-only", DEFAULT, FREE_RUNNING)])
def test_a_queue_can_have_only_an_advertised_clock(queue, nic, allowed, refused):
    def script(chosen):
        formats = {**dict.fromkeys(("sq0", "sq1", "rq0", "rq1"), allowed), queue: chosen}
        return " ".join(f"patch {name} {TS_FORMAT} {value}"
                        for name, value in formats.items()) + f" {CREATE}"

    run(script(allowed), nic=nic)
    run(script(refused), "unadvertised-capability", nic=nic)


@pytest.mark.parametrize("nic, rule", [("cx4lx", "unadvertised-capability"),
                                       ("cx5", "bad-command")])
def test_a_send_queue_can_have_only_a_rate_that_is_set(nic, rule):
    run(f"patch sq0 {RATE_INDEX} 1 {CREATE}", rule, nic=nic)


def wait(changes, breaks=None, nic="cx7"):
    """Returns the opcodes of the completions of one WAIT, on the real-time clock."""
    patches = " ".join(f"patch send {field} {value}"
                       for field, value in {**WAIT, **changes}.items())
    script = f"patch sq0 {TS_FORMAT} {REAL_TIME} {START} {patches} {SEND} ring sq0 {FINISH}"
    return run(script, breaks, nic=nic).values("tx_cq", "opcode")


def test_a_wait_completes_only_once_its_time_has_passed():
    assert wait({}) == [d.SENT]
    assert wait({TIME: int(time.time() + 3600) << 32}) == []


@pytest.mark.parametrize("changes", [{CONDITION: 4}, {KEY: 1}, {MASK: 0}, {MASK: 0xff00},
                                     {TIME: 10**9}, {d.SEND_SEGMENTS: 2}])
def test_a_malformed_wait_fails_its_queue(changes):
    assert wait(changes, "malformed-wqe") == [d.SEND_ERROR]


@pytest.mark.parametrize("nic, changes", [("cx6dx", {}), ("cx7", {OP_MOD: 0})])
def test_only_a_connectx7_waits_and_only_on_time(nic, changes):
    assert wait(changes, "unadvertised-capability", nic) == [d.SEND_ERROR]
