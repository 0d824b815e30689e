# SPDX-License-Identifier: BSD-3-Clause
"""What each fault does to queues, completions and frames."""

import errno

import pytest

from model import cx3_script as c
from model import devx_script as d
from model import mlx5_shared as shared
from model.devx_script import BUFFER, striding
from model.faults import TOTALS, assert_accounted

FRAME = d.payload(60)
COMPRESSING = f"patch rx_cq {d.CQ_COMPRESSION} 1 {d.START}"


def test_a_receive_error_flushes_the_rq_until_it_is_reset():
    outcome = d.run(f"{d.START} {d.POST} inject 4 {FRAME} {d.FINISH} query rq0 "
                    f"state rq0 {d.RDY} {d.RST} state rq0 {d.ERR} {d.RST} {TOTALS}",
                    faults=["rx-error,at=2,syndrome=0x22"])
    assert outcome.values("rx_cq", "wqe", "syndrome") == [
        (0, 0), (1, 0x22), (2, d.FLUSHED), (3, d.FLUSHED)]
    assert outcome.one("query").state == d.ERR
    assert outcome.values("modify", "status")[-2:] == [9, 0]
    assert_accounted(outcome, offered=4)


def test_a_reset_ends_the_excuse_for_a_wrong_state():
    d.run(f"{d.START} fault rx-queue-error,queue=0 step state rq0 {d.ERR} {d.RST} "
          f"state rq0 {d.RDY} {d.RST}", breaks="illegal-state")


def test_every_frame_of_a_failed_or_flushed_wqe_is_counted():
    outcome = d.run(f"{d.START} {d.POST} {d.SEND} empw sq0 60 60 empw sq0 60 28 {d.SEND} ring sq0 "
                    f"{d.FINISH} {TOTALS}", faults=["tx-error,at=2"])
    assert outcome.values("tx_cq", "syndrome") == [0, d.PROTECTION, d.FLUSHED, d.FLUSHED]
    assert outcome.one("faults").tx_failed == 5
    assert_accounted(outcome, posted=6)


@pytest.mark.parametrize("fault, cqes", [
    ("rx-error,at=3,count=9,syndrome=length,compressed", [(2, 0), (9, d.LENGTH), (5, 0)]),
    ("rx-error,at=3,compressed", [(2, 0), (1, d.PROTECTION), (13, d.FLUSHED)]),
    ("rx-queue-error,queue=0,compressed", [(16, d.FLUSHED)]),
    ("rx-error,at=3,count=2,syndrome=length", [(2, 0), (1, d.LENGTH), (1, d.LENGTH), (12, 0)])])
def test_errors_in_and_between_blocks(fault, cqes):
    outcome = d.run(f"{COMPRESSING} post rq0 16 64 0 inject 16 {FRAME} {d.FINISH} {TOTALS}",
                    faults=[fault], compress="full")
    assert outcome.values("rx_cq", "count", "syndrome") == cqes
    assert_accounted(outcome, offered=16)


def test_an_error_on_a_striding_rq():
    outcome = d.run(f"{striding()} {d.START} strides rq0 2 {BUFFER} inject 3 {FRAME} {d.FINISH} "
                    f"{TOTALS}", faults=["rx-error,at=2"])
    assert outcome.values("rx_cq", "wqe_id", "syndrome") == [
        (0, 0), (0, d.PROTECTION), (1, d.FLUSHED)]
    assert_accounted(outcome, offered=3)


@pytest.mark.parametrize("kind", shared.KINDS)
def test_an_error_on_a_shared_ring_stops_only_the_member(kind):
    frames = f"{shared.inject('rq0', 'rq1', 'rq0', 'rq1')} {shared.POLL}"
    outcome = d.run(f"{shared.start(kind)} {shared.post(kind, 8)} {frames} {frames} {TOTALS}",
                    faults=["rx-error"])
    assert outcome.values("rx_cq", "queue", "syndrome") == [
        ("rq0", d.PROTECTION), ("rq1", 0), ("rq0", d.FLUSHED), ("rq1", 0), ("rq1", 0), ("rq1", 0)]
    assert_accounted(outcome, offered=8)


def test_a_queue_error_waits_for_a_ready_queue():
    outcome = d.run(f"{d.CREATE} step state sq1 0 1 step query sq1 query sq0",
                    faults=["tx-queue-error"])
    assert outcome.values("query", "state") == [d.ERR, d.RST]


def test_an_mlx4_qp_in_error_takes_only_a_reset():
    outcome = c.run(f"{c.START} {c.POST} fault rx-queue-error {c.FINISH} query q0 "
                    f"state q0 {c.RTS} state q0 {c.RESET} {c.up('q0')} {c.POST} {c.SEND} "
                    f"{c.FINISH}", refused=[("state", errno.EINVAL)])
    assert outcome.values("rx", "status") == [c.FLUSHED] * 4 + [c.SUCCESS]
    assert outcome.one("query").state == c.ERR


def test_an_mlx4_wq_in_error_needs_a_reset():
    echo = f"post w0 1 1024 {c.SEND} {c.FINISH}"
    outcome = c.run(f"{c.WQS} {c.rss()} fault rx-error {echo} state w0 {c.WQ_READY} {echo} "
                    f"state w0 {c.WQ_RESET} state w0 {c.WQ_READY} {echo}")
    assert outcome.values("rx", "status") == [c.PROTECTION, c.FLUSHED, c.SUCCESS]


def polls(outcome, cq):
    """How many completions came after each step."""
    counts = []
    for event in outcome.events:
        if event.event == "step":
            counts.append(0)
        elif event.event == cq:
            counts[-1] += 1
    return counts


@pytest.mark.parametrize("keys, end, expected", [
    (",passes=2", "", [1, 0, 3, 1]), ("", "", [1, 0, 0, 0]), ("", "clear_faults", [1, 0, 0, 4]),
    ("", f"state rq1 {d.RDY} {d.RST}", [1, 0, 0, 3]), (",side=tx", "", [2, 1, 1, 1])])
def test_a_delay_keeps_the_order(keys, end, expected):
    one = f"inject 1 {FRAME} {d.FINISH}"
    outcome = d.run(f"{d.START} post rq0 8 64 0 fault delay,at=2{keys} inject 1 {FRAME} {one} "
                    f"{one} {one} {end} {one}")
    assert outcome.values("rx_cq", "wqe") == list(range(sum(expected)))
    assert polls(outcome, "rx_cq") == expected


def test_a_delay_holds_the_event_too():
    outcome = c.run(f"open mlx4_0 channel cqs qp q0 {c.up('q0')} flow f0 q0 {c.MAC} {c.WHOLE} "
                    f"{c.POST} arm rx 0 step fault delay,passes=1 inject {c.frame()} step events "
                    "step events poll rx")
    assert outcome.values("events", "cqs") == ["", "rx"]
    assert outcome.one("rx").data == c.frame()


def test_delayed_completions_go_with_their_cq():
    outcome = d.run(f"{d.START} fault delay {d.ECHO} destroy context clear_faults faults")
    assert outcome.one("faults").delays == 1 and not outcome.all("rx_cq")


@pytest.mark.parametrize("kind", shared.KINDS)
def test_a_reordered_completion_is_overtaken(kind):
    two = f"{shared.inject('rq0', 'rq1')} {shared.POLL}"
    outcome = d.run(f"{shared.start(kind)} {shared.post(kind, 8)} {two} {two} {two}",
                    faults=["reorder,passes=2"])
    assert shared.wqes(outcome) == [1, 2, 3, 0, 4, 5]


@pytest.mark.parametrize("field, name, value", [
    ("length", "byte_count", 0xffffffff), ("index", "wqe", 2), ("opcode", "opcode", 5)])
def test_one_field_is_corrupt_and_the_adapter_goes_on(field, name, value):
    outcome = d.run(f"{d.START} {d.POST} inject 2 {FRAME} {d.FINISH}",
                    faults=[f"corrupt,field={field},value={value}"])
    first, second = outcome.all("rx_cq")
    assert getattr(first, name) == value
    assert (second.wqe, second.data) == (1, FRAME)


def test_a_count_is_corrupt_only_in_a_block():
    outcome = d.run(f"{COMPRESSING} post rq0 16 64 0 inject 1 {FRAME} step inject 5 {FRAME} "
                    f"{d.FINISH}", faults=["corrupt,field=count,value=9"], compress="full")
    assert outcome.values("rx_cq", "count") == [1, 9]


def test_a_corrupt_owner_bit_hides_an_mlx4_cqe():
    outcome = c.run(f"{c.START} {c.POST} {c.SEND} {c.FINISH}",
                    faults=["corrupt,field=owner,side=rx"])
    assert not outcome.all("rx") and len(outcome.all("tx")) == 1


def test_random_corruption_replays():
    def ring(*faults, seed=1):
        peeks = " ".join(f"peek rx {index}" for index in range(16))
        outcome = c.run(f"{c.START} post q0 16 64 {f'inject {c.frame()} ' * 16} step {peeks}",
                        faults=faults, seed=seed)
        return [vars(cqe) for cqe in outcome.all("cqe")]

    fault = "corrupt,count=all,field=index"
    assert all(wrong != right for wrong, right in zip(ring(fault), ring(), strict=True))
    fault = "corrupt,count=all"
    assert ring() != ring(fault) == ring(fault) != ring(fault, seed=2)


def test_a_corrupt_completion_excuses_a_wild_record_but_no_wrong_key():
    misled = f"{d.START} fault corrupt,field=length {d.POST} inject 1 {FRAME} step"
    outcome = d.run(f"{misled} record rq0 0 9999 inject 1 {FRAME} step query rq0")
    assert outcome.one("query").state == d.ERR
    d.run(f"{misled} add send {d.SEND_KEY} 1 {d.SEND} ring sq0 step", breaks="wrong-key")


def test_a_stalled_adapter_drops_arrivals_and_sends_later():
    outcome = d.run(f"{d.START} {d.POST} fault stall,passes=2 {d.SEND} ring sq0 inject 3 {FRAME} "
                    f"{d.FINISH} {d.FINISH} {d.FINISH} {TOTALS}")
    assert polls(outcome, "tx_cq") == polls(outcome, "rx_cq") == [0, 0, 1]
    assert outcome.one("faults").rx_lost == 3
    assert_accounted(outcome, offered=4, posted=1)


def test_a_reset_discards_what_a_stall_kept_waiting():
    for outcome in (
            d.run(f"{d.START} fault stall {d.SEND} empw sq0 60 60 ring sq0 step "
                  f"state sq0 {d.RDY} {d.RST} {TOTALS}"),
            c.run(f"{c.START} fault stall {c.SEND} {c.SEND} {c.SEND} step state q0 {c.RESET} "
                  f"{TOTALS}")):
        assert outcome.one("faults").tx_discarded == 3
        assert_accounted(outcome, posted=3)


def test_a_link_flaps_from_the_nth_frame():
    one = f"{c.SEND} {c.FINISH}"
    outcome = c.run(f"{c.START} post q0 8 64 {c.SEND} {c.SEND} {one} {one} {one} {TOTALS}",
                    faults=["link-flap,on=frame,at=3,passes=1"])
    assert len(outcome.all("rx")) == 2 and outcome.one("counters").tx_link_down == 3
    assert_accounted(outcome, posted=5)


@pytest.mark.parametrize("others", [[], ["delay"]], ids=["prompt", "delayed"])
def test_removal_at_the_nth_frame(others):
    outcome = d.run(f"{d.START} post rq0 8 64 0 inject 8 {FRAME} {d.FINISH} {TOTALS} destroy flow",
                    faults=["remove,on=frame,at=4", *others])
    assert len(outcome.all("rx_cq")) == 3 and outcome.one("destroy").errno == errno.EIO
    assert_accounted(outcome, offered=8)


def test_removal_at_the_nth_command():
    outcome = c.run(f"{c.OPEN} fault remove,on=command,at=2 qp q0 qp q1 mr 1 same faults",
                    refused=[("qp", errno.EIO), ("mr", errno.EIO)])
    assert outcome.one("faults").removals == 1
