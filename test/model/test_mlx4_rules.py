# SPDX-License-Identifier: BSD-3-Clause
"""Each device rule, broken on an mlx4 adapter through libmlx4."""

import errno
import select
import signal
import subprocess

import pytest

from model import cx3_script as c
from model.cx3_script import (FINISH, OPEN, POST, SEND, SHARED, START, TRAPPING, WQS, WRITE, frame,
                              run, up, x86_only)
from support import harness

BAD_BUFFERS = [
    ("set key_delta 1", "wrong-key"),
    ("mr 1 other", "wrong-key"),
    ("set address_delta 0x200000", "dma-out-of-bounds"),
    (f"replace {c.MR}", "stale-registration"),
]


# The frame is written by hand because libmlx4 reads its first bytes, wherever they are.
@pytest.mark.parametrize("spoil, rule", BAD_BUFFERS)
def test_a_bad_send_buffer_stops_the_qp(spoil, rule):
    outcome = run(f"{START} {spoil} {WRITE} {WRITE} ring q0 0 {FINISH} query q0 counters",
                  breaks=rule)
    assert outcome.values("tx", "status") == [c.PROTECTION, c.FLUSHED]
    assert outcome.one("query").state == c.ERR
    assert outcome.values("counters", "tx_frames", "tx_errors") == [(0, 2)]


@pytest.mark.parametrize("spoil, rule", [*BAD_BUFFERS, ("mr 0 same", "wrong-key")])
@pytest.mark.parametrize("setup, queue, flushed", [
    (START, "q0", 1), (f"{WQS} {c.rss()}", "w0", 1), (SHARED, "srq", 0)], ids=["QP", "WQ", "SRQ"])
def test_a_bad_receive_buffer_stops_the_queue(setup, queue, flushed, spoil, rule):
    outcome = run(f"{setup} {spoil} post {queue} 2 1024 inject {frame()} {FINISH}", breaks=rule)
    assert outcome.values("rx", "status") == [c.PROTECTION] + [c.FLUSHED] * flushed


@pytest.mark.parametrize("script", [
    f"{START} {POST} replace {c.RQ} inject {frame()}",
    f"{START} {POST} replace {c.RECORD} inject {frame()}",
    f"{START} {POST} replace {c.CQ} inject {frame()}",
    f"{START} replace {c.SQ} {SEND}",
    f"{SHARED} post srq 1 1024 replace {c.SRQ} inject {frame()}",
], ids=["RQ", "record", "CQ", "SQ", "SRQ"])
def test_a_ring_whose_pages_were_replaced(script):
    assert not run(f"{script} step poll tx", breaks="stale-registration").all("tx")


@pytest.mark.parametrize("script, verb", [
    ("open mlx4_0 set skew 2048 cqs", "cqs"),
    ("open mlx4_0 set skew 4 set skew_after 1 cqs", "cqs"),
    (f"{OPEN} set skew 64 qp q0", "qp"),
    (f"{OPEN} set skew 2 set skew_after 1 qp q0", "qp"),
    (f"{OPEN} set skew 64 wq w0", "wq"),
    (f"{OPEN} set skew 2048 srq", "srq"),
])
def test_a_misaligned_ring_or_record(script, verb):
    outcome = run(f"{script} destroy context counters", breaks="misaligned",
                  refused=[(verb, errno.EINVAL)])
    assert outcome.one("counters").objects == (2 if verb == "cqs" else 4)


@pytest.mark.parametrize("count, rule", [(4, None), (5, "cq-overrun")])
def test_a_cq_holds_its_size_and_no_more(count, rule):
    outcome = run(f"set cqes 3 {START} {f'{SEND} ' * count} {FINISH}", breaks=rule)
    assert len(outcome.all("tx")) == 4


@pytest.mark.parametrize("setup, name", [
    (START, "q0"), (START, "tx_cq"), (START, "rx_cq"), (f"{START} destroy mr", "pd"),
    (SHARED, "srq"), (WQS, "w1"), (f"{WQS} rss q1 0", "table"), (f"{WQS} {c.rss()}", "q1")])
def test_destroying_an_object_in_use(setup, name):
    run(f"{setup} destroy {name}", breaks="object-in-use", refused=[("destroy", errno.EBUSY)])


@pytest.mark.parametrize("script", [
    f"qp q0 state q0 {c.RTR}",
    f"qp q0 state q0 {c.ERR}",
    f"qp q0 state q0 {c.INIT} state q0 {c.RTS}",
    f"qp q0 {up('q0')} state q0 {c.ERR} state q0 {c.RTS}",
    f"wq w0 state w0 {c.WQ_ERR}",
    f"wq w0 state w0 {c.WQ_READY} state w0 {c.WQ_ERR} state w0 {c.WQ_READY}",
    f"wq w0 state w0 {c.WQ_READY} table w0 0 rss q1 0 state q1 {c.INIT} state w0 {c.WQ_ERR} "
    f"destroy q1 state w0 {c.WQ_RESET} state w0 {c.WQ_READY} rss q1 0 state q1 {c.INIT}",
])
def test_an_illegal_change_of_state(script):
    run(f"{OPEN} {script}", breaks="illegal-state", refused=[("state", errno.EINVAL)])


def test_a_doorbell_before_rts():
    outcome = run(f"{OPEN} qp q0 {up('q0', c.RTR)} {SEND} step counters", breaks="illegal-state")
    assert outcome.one("counters").tx_frames == 0


@pytest.mark.parametrize("setup, queue", [(START, "q0"), (f"set recv_wr 15 {SHARED}", "srq")],
                         ids=["QP", "SRQ"])
@pytest.mark.parametrize("count, rule", [
    (16, None), (0x10001, None), (17, "doorbell-beyond-ring"), (0xffff, "doorbell-beyond-ring")])
def test_a_record_beyond_the_ring(setup, queue, count, rule):
    outcome = run(f"{setup} post {queue} 1 1024 record {queue} {count} inject {frame()} {FINISH}",
                  breaks=rule)
    assert outcome.values("rx", "data") == ([] if rule else [frame()])


@pytest.mark.parametrize("link, rule", [(32, "bad-link"), (0, "wqe-in-use")])
def test_a_bad_link_in_an_srq(link, rule):
    outcome = run(f"{SHARED} post srq 2 1024 link 0 {link} {SEND} {SEND} {FINISH}", breaks=rule)
    assert len(outcome.all("rx")) == 1


@pytest.mark.parametrize("nic", ["cx3pro", "cx3pro,sriov"])
def test_vxlan_mode_erases_the_srq(nic):
    outcome = run(f"{SHARED} post srq 1 1024 inject {frame()} {FINISH} counters",
                  breaks="srq-erased", nic=nic)
    assert outcome.values("counters", "rx_frames", "rx_no_buffer") == [(0, 1)]


@pytest.mark.parametrize("then", ["step", f"state q0 {c.RESET}", "destroy f0 destroy q0"])
def test_a_forgotten_doorbell(then):
    outcome = run(f"{START} {WRITE} ring q0 0 step {WRITE} {then} counters",
                  breaks="missing-doorbell")
    assert outcome.one("counters").tx_frames == 1


def test_the_device_thread_notices_a_forgotten_doorbell():
    line = harness.on_model(c.command(f"{START} {WRITE} hang"), nics=["cx3"])
    with harness.spawn(line, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert select.select([process.stderr], [], [], harness.TIMEOUT)[0]
            assert "rule broken: missing-doorbell" in process.stderr.readline()
        finally:
            process.terminate()


@x86_only
@pytest.mark.parametrize("rings, rule, frames", [
    ("ring q0 0 ring q1 0", None, 2), ("ring q1 0", "missing-doorbell", 1)])
def test_a_trapped_doorbell_counts_for_one_qp(rings, rule, frames):
    outcome = run(f"{START} qp q1 {up('q1')} {WRITE} write q1 {frame()} {rings} step counters",
                  breaks=rule, nic=TRAPPING)
    assert outcome.values("counters", "tx_frames", "doorbells") == [(frames, frames)]


@x86_only
def test_libmlx4_sends_with_trapped_doorbells():
    outcome = run(f"set inline_size 64 {START} {POST} {SEND} set send_inline 1 {SEND} {FINISH} "
                  "counters", nic=TRAPPING)
    assert outcome.values("rx", "data") == [frame()] * 2 and outcome.one("counters").doorbells == 2


@x86_only
def test_trapping_leaves_other_faults_fatal():
    line = ["prlimit", "--core=0", *c.command(f"{START} {SEND} crash")]
    result = harness.run_on_model(line, check=False, nics=[TRAPPING], step=True)
    assert result.returncode == 128 + signal.SIGSEGV


def test_an_overwritten_doorbell_still_counts():
    outcome = run(f"{START} qp q1 {up('q1')} {SEND} send q1 {frame()} step counters")
    assert outcome.values("counters", "tx_frames", "doorbells") == [(2, 1)]


def test_a_doorbell_for_no_qp():
    run(f"{START} ring q0 1 step", breaks="bad-doorbell")


def test_a_blueflame_copy_that_differs_from_the_ring():
    run(f"set inline_size 64 set send_inline 1 {START} {SEND} poke q0 40 0 step",
        breaks="bad-doorbell")


# libmlx4 lets 95 WQEs into a ring of 128 blocks.
@pytest.mark.parametrize("count, rule", [(95, None), (96, "no-headroom")])
def test_the_prefetcher_needs_headroom(count, rule):
    outcome = run(f"{START} {f'{WRITE} ' * count} ring q0 0 step counters", breaks=rule)
    assert outcome.one("counters").tx_frames == count


@pytest.mark.parametrize("setup, offset, word, rule", [
    ("", 32 * 64, 0x0000003c, "stale-wqe"), ("", 33 * 64, 0x0000003c, None),
    ("", 32 * 64, 0x8000003c, None),
    ("set send_sge 4", 3 * 64, 0x8000003c, "stale-wqe"),
    ("set send_sge 4", 3 * 64, 0x7fffffff, None),
])
def test_a_block_within_the_prefetchers_reach_must_be_invalid(setup, offset, word, rule):
    run(f"{setup} {START} poke q0 {offset} {word} {SEND} step", breaks=rule)


def test_packed_wqes_that_are_never_stamped():
    # In the third pass, a byte count of the second has the owner bit of a valid WQE.
    once = f"{WRITE} ring q0 0 step"
    run(f"set signal 0 {START} {f'{once} ' * 128} set parts 7 {f'{once} ' * 50}",
        breaks="stale-wqe")


OWNER, SIZE, FLAGS, BYTE_COUNT = 0, 4, 8, 16


@pytest.mark.parametrize("offset, word, rule, status", [
    (OWNER, 0x08, "malformed-wqe", c.OPERATION),
    (OWNER, 0x0e, "malformed-wqe", c.OPERATION),
    (SIZE, 0, "malformed-wqe", c.OPERATION),
    (SIZE, 1, "malformed-wqe", c.LENGTH),
    (FLAGS, 0x0c, "malformed-wqe", c.OPERATION),
    (FLAGS, 0x06, "malformed-wqe", c.OPERATION),
    (BYTE_COUNT, 0, "malformed-wqe", c.LENGTH),
    (BYTE_COUNT, 16, "malformed-wqe", c.LENGTH),
    (BYTE_COUNT, 16385, "malformed-wqe", c.LENGTH),
    (BYTE_COUNT, 0x8000000d, "malformed-wqe", c.OPERATION),
    (OWNER, 0x1000000a, "unadvertised-capability", c.OPERATION),
    (SIZE, 0x4002, "unadvertised-capability", c.OPERATION),
    (FLAGS, 0x0f, "unadvertised-capability", c.OPERATION),
    (OWNER, 0x00, None, c.SUCCESS),
])
def test_a_send_wqe_that_sends_nothing(offset, word, rule, status):
    outcome = run(f"{START} {WRITE} poke q0 {offset} {word} ring q0 0 {FINISH} counters",
                  breaks=rule)
    assert outcome.values("tx", "status") == [status] and outcome.one("counters").tx_frames == 0


def test_inline_bytes_must_stop_at_the_end_of_a_block():
    outcome = run(f"{START} set parts 7 {WRITE} poke q0 {BYTE_COUNT} {0x80000000 | 45} ring q0 0 "
                  f"{FINISH}", breaks="malformed-wqe")
    assert "past their block" in outcome.stderr


@pytest.mark.parametrize("nic, rule", [("cx3", None), ("cx3,vf", "malformed-wqe")])
def test_a_vf_needs_the_destination_in_the_control_segment(nic, rule):
    outcome = run(f"{START} {WRITE} ring q0 0 {FINISH}", breaks=rule, nic=nic)
    assert outcome.values("tx", "status") == [c.OPERATION if rule else c.SUCCESS]


def test_a_receive_segment_of_length_0():
    outcome = run(f"{START} post q0 1 0 inject {frame()} {FINISH}", breaks="malformed-wqe")
    assert outcome.values("rx", "status") == [c.OPERATION]
