# SPDX-License-Identifier: BSD-3-Clause
"""Completion events on an mlx4 adapter, with libmlx4's own arming code as the witness."""

import pytest

from model import cx3_script as c
from model.cx3_script import MAC, SEND, TRAPPING, WHOLE, frame, run, up, x86_only

START = f"open mlx4_0 channel cqs qp q0 {up('q0')} flow f0 q0 {MAC} {WHOLE} post q0 16 1024"
ARRIVE = f"inject {frame()} step"
# The sequence number and the command, as they stand in an arm record and in a doorbell.
FIRST_NEXT = 0x12000000


def events(script, **options):
    return run(f"{START} {script}", **options).values("events", "cqs")


@pytest.mark.parametrize("nic", ["cx3", "cx3,cqe32", pytest.param(TRAPPING, marks=x86_only)])
def test_each_arming_gives_one_event(nic):
    once = f"arm rx 0 step events {ARRIVE} {ARRIVE} events {ARRIVE} events poll rx"
    assert events(f"{once} " * 5, nic=nic) == ["", "rx", ""] * 5


def test_an_entry_that_was_not_polled_fires_at_once():
    assert events(f"{ARRIVE} events arm rx 0 step events") == ["", "rx"]


def test_arming_before_the_last_event_is_read_counts_for_nothing():
    assert events(f"arm rx 0 {ARRIVE} poll rx arm rx 0 {ARRIVE} events {ARRIVE} events") == [
        "rx", ""]


def test_only_errors_are_solicited():
    assert events(f"arm rx 1 {ARRIVE} events state q0 {c.ERR} step events") == ["", "rx"]


def test_an_overwritten_doorbell_still_arms():
    assert events(f"arm rx 0 arm tx 0 step {SEND} step events") == ["rx tx"]


@x86_only
def test_a_trapped_doorbell_arms_one_cq():
    assert events(f"arm_record rx {FIRST_NEXT} arm tx 0 {SEND} step events", nic=TRAPPING,
                  breaks="missing-doorbell") == ["tx"]


def test_an_arm_record_without_a_doorbell():
    assert events(f"arm_record rx {FIRST_NEXT} {ARRIVE} events", breaks="missing-doorbell") == [""]


@pytest.mark.parametrize("record, doorbell, index, rule", [
    (FIRST_NEXT, FIRST_NEXT, 0, None),
    (0, FIRST_NEXT, 0, "bad-doorbell"),
    (FIRST_NEXT, FIRST_NEXT, 1, "bad-doorbell"),
    (FIRST_NEXT, FIRST_NEXT + 7, 0, "bad-doorbell"),
    (FIRST_NEXT + 1, FIRST_NEXT, 1, "bad-doorbell"),
    (0x02000000, 0x02000000, 0, "bad-doorbell"),
    (0x22000000, 0x22000000, 0, "bad-doorbell"),
    (0x13000000, 0x13000000, 0, "bad-doorbell"),
], ids=["right", "no record", "other index", "no such CQ", "index ahead", "sequence 0",
        "sequence 2", "command"])
def test_arming_by_hand(record, doorbell, index, rule):
    run(f"{START} arm_record rx {record} arm_doorbell rx {doorbell} {index} step", breaks=rule)


def test_a_cq_takes_its_unread_events_along_and_leaves_no_descriptor():
    fire = f"arm rx 0 arm tx 0 {SEND} step poll rx poll tx"
    outcome = run(f"descriptors {START} {fire} events {fire} destroy f0 destroy q0 destroy rx_cq "
                  "events destroy tx_cq close_channel destroy context descriptors")
    assert outcome.values("events", "cqs") == ["rx tx", "tx"]
    before, after = outcome.values("descriptors", "count")
    assert after == before
