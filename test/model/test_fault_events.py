# SPDX-License-Identifier: BSD-3-Clause
"""What a program is told when a queue goes to ERR.

libibverbs waits at a destroy until the events that it has acknowledged are as many as the model
reports, so a wrong count makes a script hang.
"""

import pytest

from model import cx3_script as c
from model import devx_script as d
from model import mlx5_shared as shared
from model import mlx5_verbs as verbs
from model.faults import CATASTROPHIC, LAST_WQE, devx_events, listen

OMIT_DATA = 1
QP_FATAL, QP_LAST_WQE_REACHED, WQ_FATAL = 1, 16, 19


def fail(side, place=0):
    return f"fault {side}-queue-error,queue={place} step"


def async_events(outcome):
    return [[tuple(map(int, event.split(":"))) for event in line.split()]
            for line in outcome.values("async", "queues")]


@pytest.mark.parametrize("flags, expected", [
    (0, ["rq1:72:0x5:1", "sq0:72:0x5:2", "rq0:72:0x5:1"]),
    (OMIT_DATA, ["rq1:8", "sq0:8", "rq0:8"])])
def test_one_channel_serves_many_queues(flags, expected):
    assert devx_events(f"{d.START} {listen(flags)} step events {fail('rx', 1)} {fail('tx')} "
                       f"{fail('rx')} events step events") == [[], expected, []]


@pytest.mark.parametrize("flags, subscriptions, count", [(0, 1, 2), (OMIT_DATA, 1, 1),
                                                         (OMIT_DATA, 2, 2)])
def test_a_subscription_outlasts_a_reset(flags, subscriptions, count):
    subscribe = f"subscribe rq0 {CATASTROPHIC} " * subscriptions
    (events,) = devx_events(f"{d.START} channel {flags} {subscribe} {fail('rx')} "
                            f"state rq0 {d.ERR} {d.RST} state rq0 0 1 {fail('rx')} events")
    assert len(events) == count


@pytest.mark.parametrize("flags", [0, OMIT_DATA])
def test_a_subscription_ends_with_its_queue_but_an_unread_event_stays(flags):
    before, after = devx_events(
        f"{d.START} {listen(flags)} {fail('tx', 1)} destroy sq1 events "
        f"remake sq1 state sq1 0 1 {fail('tx', 1)} events")
    assert [event[:3] for event in before] == ["sq1"]
    assert after == []


@pytest.mark.parametrize("types", [LAST_WQE, f"{CATASTROPHIC},6"])
def test_other_and_refused_subscriptions_hear_nothing(types):
    assert devx_events(f"{d.START} {listen(0, types)} {fail('rx')} events") == [[]]


def test_an_error_completion_or_a_command_posts_no_fatal_event():
    outcome = d.run(f"{d.START} {listen()} fault rx-error {d.ECHO} state sq1 {d.RDY} {d.ERR} step "
                    "query rq0 events")
    assert outcome.one("query").state == d.ERR
    assert outcome.one("events").parts == ""


@pytest.mark.parametrize("kind", shared.KINDS)
def test_an_rq_on_an_rmp(kind):
    outcome = d.run(f"{shared.start(kind)} {listen(0, f'{CATASTROPHIC},{LAST_WQE}')} "
                    f"{fail('rx', 1)} step events query rq1 query rq0 "
                    f"state rq1 {d.ERR} {d.RST} state rq1 0 1 state rq1 1 {d.ERR} step events")
    assert outcome.values("events", "parts") == ["rq1:72:0x5:1 rq1:72:0x13:1 ", "rq1:72:0x13:1 "]
    assert outcome.values("query", "state") == [d.ERR, d.RDY]


@pytest.mark.parametrize("side, state", [("rx", verbs.ERROR), ("tx", verbs.SQE)])
def test_an_mlx5_qp(side, state):
    outcome = d.run(f"{verbs.loop()} {fail(side)} ibv_async 9 ibv_query 1 "
                    "ibv_destroy 2 ibv_destroy 1")
    assert async_events(outcome) == [[(1, QP_FATAL)]]
    assert outcome.one("query").state == state
    assert outcome.values("destroy", "errno") == [0, 0]


def test_an_mlx5_wq_takes_only_its_own_unread_event_with_it():
    outcome = d.run("open ibv_cq 8 64 ibv_wq 1 1 ibv_wq 1 1 ibv_state 1 1 ibv_state 2 1 "
                    f"{fail('rx')} {fail('rx', 1)} ibv_destroy 1 ibv_async 9 ibv_destroy 2")
    assert async_events(outcome) == [[(2, WQ_FATAL)]]
    assert outcome.values("destroy", "errno") == [0, 0]


@pytest.mark.parametrize("side", ["rx", "tx"])
def test_an_mlx4_qp(side):
    outcome = c.run(f"{c.START} {c.POST} {fail(side)} async 9 query q0 destroy f0 destroy q0")
    assert async_events(outcome) == [[(0, QP_FATAL)]]
    assert outcome.one("query").state == c.ERR


@pytest.mark.parametrize("read", [0, 1, 2])
def test_an_mlx4_qp_on_an_srq(read):
    outcome = c.run(f"{c.SHARED} {fail('rx')} step async {read} query q1 destroy f0 destroy q1 "
                    f"async 9 state q2 {c.ERR} step async 9")
    assert async_events(outcome) == [[(1, QP_FATAL), (1, QP_LAST_WQE_REACHED)][:read], [],
                                     [(2, QP_LAST_WQE_REACHED)]]
    assert outcome.one("query").state == c.ERR


@pytest.mark.parametrize("script, counter", [
    (f"{c.WQS} {c.rss()} {fail('rx')}", "queue_errors"),
    (f"{c.START} fault rx-error {c.POST} {c.SEND} {c.FINISH}", "error_completions")],
    ids=["wq", "error-completion"])
def test_mlx4_errors_without_an_event(script, counter):
    outcome = c.run(f"{script} async 9 faults")
    assert getattr(outcome.one("faults"), counter) == 1
    assert async_events(outcome) == [[]]
