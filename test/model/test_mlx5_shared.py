# SPDX-License-Identifier: BSD-3-Clause
"""RMPs: two RQs that share one ring and one CQ, each behind its own MAC address."""

import errno

import pytest

from model import devx_script as d
from model.devx_script import CREATE, RULES, run
from model.mlx5_shared import KINDS, POLL, chain, frame, inject, post, start, wqes

SIZE = 128
SRQ_REGION = 6


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("order", ["in-order", "reversed", "random"])
def test_frames_keep_their_order_whichever_wqes_they_get(kind, order):
    queues = ["rq0", "rq1", "rq1", "rq0"] * 4
    script = f"{start(kind)} {post(kind, 20)} {inject(*queues)} {POLL} counters query rmp"
    outcome = run(script, srq_order=order)
    assert outcome.values("rx_cq", "queue", "data") == [
        (queue, frame(queue, n)) for n, queue in enumerate(queues)]
    got, ascending = wqes(outcome), list(range(16))
    assert sorted(got) == ascending
    assert (got == ascending, got[::-1] == ascending) == (order == "in-order", order == "reversed")
    assert got == wqes(run(script, srq_order=order))
    assert outcome.one("counters").rx_reordered == sum(
        wqe > min(got[n:]) for n, wqe in enumerate(got))
    assert outcome.one("query").position == 16


def test_a_list_is_followed_and_a_link_is_read_when_its_wqe_is_taken():
    # The second "link 0" changes WQE 0 after it was taken, which must not turn the device back.
    script = f"{start('list')} {chain(0, 127)} {inject('rq0')} {POLL} {chain(127, 0, 5, 64)}"
    outcome = run(f"{script} {inject(*['rq1'] * 4)} {POLL} counters")
    assert wqes(outcome) == [0, 127, 0, 5]
    assert outcome.one("counters").rx_no_buffer == 1


def test_a_cyclic_wqe_may_have_a_header_whose_link_means_nothing():
    script = f"patch rmp 0x120 1 0 {start('cyclic')} link 0 999 link 1 0 {inject('rq0', 'rq1')}"
    assert run(f"{script} {POLL}").values("rx_cq", "wqe", "data") == [
        (0, frame("rq0", 0)), (1, frame("rq1", 1))]


def test_a_cyclic_cqe_counts_past_the_end_of_the_ring():
    lap = f"post rmp {SIZE} 32 32 inject {SIZE} {frame('rq0')} {POLL}"
    outcome = run(f"{start('cyclic')} {lap} {lap}")
    assert outcome.values("rx_cq", "wqe", "data") == [(n, frame("rq0")) for n in range(2 * SIZE)]


@pytest.mark.parametrize("kind", KINDS)
def test_each_member_has_its_own_counter_set(kind):
    outcome = run(f"{start(kind)} {post(kind, 1)} {inject('rq0', 'rq0', 'rq1', 'rq1')} {POLL} "
                  "drops counter 0 drops counter1 0")
    assert outcome.values("drops", "count") == [1, 2]


def test_the_user_index_has_24_bits():
    outcome = run(f"patch rq1 0x128 24 0xfedcba {start('cyclic')} {post('cyclic', 1)} "
                  f"{inject('rq1')} {POLL}")
    assert outcome.one("rx_cq").user_index == 0xfedcba


@pytest.mark.parametrize("same_index", ["", "patch rq1 0x128 24 4"])
def test_a_block_holds_consecutive_wqes_of_one_member(same_index):
    frames = f"inject 5 {frame('rq0')} inject 3 {frame('rq1')}"
    script = (f"patch rx_cq {d.CQ_COMPRESSION} 1 {same_index} {start('list')} "
              f"{chain(0, 1, 2, 9, 10, 11, 12, 13, 14)} {frames} {POLL}")
    assert run(script, compress="full").values("rx_cq", "wqe", "count") == [
        (0, 3), (9, 2), (11, 3)]
    assert run(script, compress="full", srq_order="reversed").values("rx_cq", "count") == [1] * 8


@pytest.mark.parametrize("kind", KINDS)
def test_a_member_comes_and_goes_while_the_other_runs(kind):
    both = f"{inject('rq0', 'rq1')} {POLL}"
    leave = "destroy flow destroy direct destroy rss destroy rqt destroy rq0"
    join = f"remake rq0 remake direct {RULES['rq0']} {both} state rq0 0 1"
    outcome = run(f"{start(kind)} {post(kind, 9)} {both} state rq0 1 3 {both} {leave} {both} "
                  f"{join} {both}")
    assert outcome.values("rx_cq", "queue", "wqe") == [
        (queue, n) for n, queue in enumerate("rq0 rq1 rq1 rq1 rq1 rq0 rq1".split())]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("release", ["hold 0 step", "state rq0 1 0",
                                     "destroy flow destroy direct destroy rss destroy rqt "
                                     "destroy rq0"], ids=["hold", "reset", "destroy"])
def test_a_withheld_completion_comes_last(kind, release):
    script = (f"{start(kind)} {post(kind, 4)} hold 1 {inject('rq0', 'rq1')} {POLL} "
              f"{inject('rq0')} {POLL} state rq1 1 0 {POLL}")
    assert wqes(run(script)) == [1, 2]
    outcome = run(f"{script} {release} poll rx_cq counters")
    assert wqes(outcome) == [1, 2, 0]
    assert outcome.all("rx_cq")[-1].data == frame("rq0")
    assert (outcome.one("counters").rx_frames, outcome.one("counters").rx_reordered) == (3, 2)


def test_a_long_frame_costs_one_wqe_and_a_bad_wqe_stops_only_its_member():
    script = (f"{start('cyclic')} post rmp 1 32 0 add post {d.POST_KEY} 1 post rmp 1 1024 0 "
              f"unpatch post rmp 9 1024 0 {inject('rq1', 'rq0', 'rq0', 'rq1')} {POLL} "
              f"{inject('rq0', 'rq1')} {POLL}")
    assert run(script, breaks="wrong-key").values("rx_cq", "queue", "syndrome", "wqe") == [
        ("rq1", d.LENGTH, 0), ("rq0", d.PROTECTION, 1), ("rq0", d.FLUSHED, 2), ("rq1", 0, 3),
        ("rq1", 0, 4)]


@pytest.mark.parametrize("rule, wrong, right", [
    ("bad-link", chain(0, SIZE) + " link 1 2", chain(0, SIZE - 1, 2)),
    ("wqe-in-use", chain(0, 0) + " link 1 2", chain(0, 1, 2)),
    ("doorbell-beyond-ring", f"{chain(0, 1, 2)} record rmp 0 {SIZE + 1}",
     f"{chain(0, 1, 2)} record rmp 0 {SIZE}"),
])
def test_a_broken_list_stops_the_ring(rule, wrong, right):
    script = f"{start('list')} {{}} {inject('rq0', 'rq1')} {POLL} query rmp"
    outcome = run(script.format(wrong), breaks=rule)
    assert len(wqes(outcome)) < 2 and outcome.one("query").state == d.ERR
    outcome = run(script.format(right))
    assert len(wqes(outcome)) == 2 and outcome.one("query").state == d.RDY


@pytest.mark.parametrize("kind, again", [
    ("cyclic", f"post rmp {SIZE - 1} 1024 0 step"),
    ("list", f"{chain(2, 0, 3)} {inject('rq0', 'rq0')} step")])
def test_a_wqe_is_not_posted_again_before_it_completes(kind, again):
    script = f"{start(kind)} {post(kind, 2)} hold 1 {inject('rq0', 'rq1')} {POLL} {{}} {again}"
    assert wqes(run(script.format(""), breaks="wqe-in-use")) == [1]
    assert wqes(run(script.format(f"hold 0 {POLL}"))) == [1, 0]


@pytest.mark.parametrize("kind, rule, patch, wrong, right", [
    ("cyclic", "illegal-state", "patch rmp 0x108 4", d.RST, d.RDY),
    ("cyclic", "misaligned", f"add rmp {d.WQ_RING_OFFSET}", 2048, 4096),
    ("cyclic", "dma-out-of-bounds", f"patch rmp {d.WQ_RING_OFFSET}", 0x19000, 0x18000),
    ("cyclic", "unadvertised-capability", f"patch rmp {d.WQ_LOG_STRIDE}", 3, 4),
    ("list", "unadvertised-capability", f"patch rmp {d.WQ_LOG_STRIDE}", 4, 5),
    ("list", "unadvertised-capability", "patch rmp 0x280 4", 2, 0),  # striding
    ("list", "bad-command", "add rq1 0x188 24", 1, 0),  # RMP
])
def test_creation(kind, rule, patch, wrong, right):
    refused = run(f"share {kind} {patch} {wrong} {CREATE}", breaks=rule).one("refused")
    assert (refused.part, refused.errno) == (patch.split()[1], errno.EREMOTEIO)
    assert not run(f"share {kind} {patch} {right} {CREATE}").all("refused")


def test_an_rmp_outlives_its_members():
    outcome = run(f"{start('list')} destroy rmp", breaks="object-in-use")
    assert outcome.one("destroy").errno == errno.EBUSY


def test_the_ring_is_listed_once():
    regions = run(f"{start('list')} regions").values("region", "kind", "offset", "length")
    assert [region for region in regions if region[1] == 0x10000] == [
        (SRQ_REGION, 0x10000, SIZE * 32)]
