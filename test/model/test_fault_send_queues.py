# SPDX-License-Identifier: BSD-3-Clause
"""How a program learns what an mlx5 SQ had sent when it went to ERR."""

import pytest

from model import devx_script as d
from model.faults import TOTALS, assert_accounted, devx_events, listen

NO_FLUSH = f"patch sq0 {d.SQ_FLUSH_IN_ERROR} 0"
# Each has three frames in three blocks.
SENT = f"{d.SEND} empw sq0 60 60 ring sq0 step"
WAITING = f"empw sq0 60 60 {d.SEND} ring sq0"
TO_ERR = {"command": f"state sq0 {d.RDY} {d.ERR}", "silent": "fault tx-queue-error,queue=0 step"}
ENDINGS = [f"state sq0 {d.ERR} {d.RST}", "destroy sq0"]


def dropped(outcome):
    faults = outcome.one("faults")
    return faults.tx_failed, faults.tx_discarded


@pytest.mark.parametrize("way", TO_ERR)
@pytest.mark.parametrize("ending", ENDINGS)
def test_without_a_flush_the_counter_stays_at_the_first_wqe_that_was_not_sent(way, ending):
    outcome = d.run(f"{NO_FLUSH} {d.START} {SENT} {WAITING} {TO_ERR[way]} step {d.SEND} ring sq0 "
                    f"{d.FINISH} query sq0 {ending} {TOTALS}")
    assert outcome.values("query", "state", "position") == [(d.ERR, 3)]
    assert outcome.values("tx_cq", "opcode") == [d.SENT] * 2
    assert dropped(outcome) == (0, 4)
    assert_accounted(outcome, posted=7)


@pytest.mark.parametrize("way", TO_ERR)
def test_a_flush_moves_the_counter_past_what_was_not_sent(way):
    outcome = d.run(f"{d.START} {SENT} {WAITING} {TO_ERR[way]} {d.FINISH} query sq0 "
                    f"state sq0 {d.ERR} {d.RST} query sq0 {TOTALS}")
    assert outcome.values("query", "state", "position") == [(d.ERR, 6), (d.RST, 0)]
    assert outcome.values("tx_cq", "wqe", "syndrome")[2:] == [(3, d.FLUSHED), (5, d.FLUSHED)]
    assert dropped(outcome) == (3, 0)
    assert_accounted(outcome, posted=6)


def test_an_error_completion_leaves_the_counter_behind_its_wqe():
    outcome = d.run(f"{NO_FLUSH} {d.START} {SENT} fault tx-error {WAITING} step query sq0 "
                    f"destroy sq0 {TOTALS}")
    assert outcome.one("query").position == 5
    assert dropped(outcome) == (2, 1)
    assert_accounted(outcome, posted=6)


@pytest.mark.parametrize("flush, steps, lost", [
    ("", "", (0, 3)), ("", "step step step", (3, 0)), (NO_FLUSH, "step step step", (0, 3))])
@pytest.mark.parametrize("ending", ENDINGS)
def test_an_sq_that_goes_to_err_in_a_stall_sends_nothing_after_it(flush, steps, lost, ending):
    outcome = d.run(f"{flush} {d.START} {SENT} fault stall,passes=3 {WAITING} step "
                    f"{TO_ERR['command']} step query sq0 {steps} {ending} step step step {TOTALS}")
    assert outcome.values("query", "state", "position") == [(d.ERR, 3)]
    assert outcome.one("counters").tx_frames == 3
    assert dropped(outcome) == lost
    assert_accounted(outcome, posted=6)


def test_the_event_of_a_silent_error_comes_once_whatever_is_posted_later():
    assert devx_events(f"{d.START} {listen()} {WAITING} {TO_ERR['silent']} events {WAITING} step "
                       "events") == [["sq0:72:0x5:2"], []]


@pytest.mark.parametrize("script, event", [
    (f"{d.SEND} record sq0 1 99 ring sq0", "sq0:72:0x5:2 "),
    (f"record rq0 0 999 inject 2 {d.payload(60)}", "rq0:72:0x5:1 ")], ids=["sq", "rq"])
def test_a_queue_that_stops_without_a_completion_posts_the_event(script, event):
    outcome = d.run(f"{d.START} {listen()} {script} step step events",
                    breaks="doorbell-beyond-ring")
    assert outcome.one("events").parts == event
