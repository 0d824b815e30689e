# SPDX-License-Identifier: BSD-3-Clause
"""PDs and memory keys that a program creates through DevX."""

import errno

import pytest

from model import devx_script as d
from model.devx_script import FINISH, POST, SEND, START, run
from model.flow_script import mailbox

IOVA = 0x7000_0000
# The model numbers the objects of a kind in turn, and the program has one of each already.
PD, UMEM, SECOND_KEY = 0x10, 0x20000, 0x1801 << 8


def key(pd=PD, length=100, offset=0x8000):
    """By default it covers the start of sq0's ring, whose bytes a test can tell from others."""
    return "make key " + mailbox(0x110, 0x200, (0x96, 2, 1), (0xe8, 24, pd), (0x100, 64, IOVA),
                                 (0x140, 64, length), (0x320, 32, UMEM), (0x340, 64, offset))


def send_from(address):
    return (f"{POST} patch send {d.SEND_KEY} {SECOND_KEY} patch send {d.SEND_ADDRESS} {address} "
            f"{SEND} ring sq0 {FINISH}")


def test_a_key_covers_a_part_of_a_umem():
    outcome = run(f"{START} {key()} {send_from(IOVA + 32)} free key")
    segment = f"{60:08x}{SECOND_KEY:08x}{IOVA + 32:016x}"
    assert outcome.one("rx_cq").data.startswith(segment)
    assert outcome.values("flow", "errno") == [0, 0]


@pytest.mark.parametrize("steps, address, rule", [
    (key(), IOVA + 41, "dma-out-of-bounds"),
    (f"make other {mailbox(0x10, 0x800)} {key('other')}", IOVA, "wrong-key")])
def test_a_key_guards_its_bounds_and_its_pd(steps, address, rule):
    outcome = run(f"{START} {steps} {send_from(address)}", breaks=rule)
    assert outcome.values("tx_cq", "syndrome") == [d.PROTECTION]


def test_a_key_cannot_reach_beyond_its_umem():
    outcome = run(f"{START} {key(length=1 << 30)}", breaks="dma-out-of-bounds")
    assert outcome.values("flow", "errno") == [errno.EREMOTEIO]
