# SPDX-License-Identifier: BSD-3-Clause
"""The queues of an mlx4 adapter, with libmlx4's own post and poll code as the witness."""

import errno
import random

import pytest

from model import cx3_script as c
from model.cx3_script import FINISH, OPEN, POST, SEND, SHARED, START, WQS, frame, run, up
from support.harness import without


def echo(frames, queue="q0"):
    return " ".join(f"post {queue} 1 1600 send q0 {each} {FINISH}" for each in frames)


@pytest.mark.parametrize("nic", ["cx3", "cx3,cqe32", "cx3,cqe128", "cx3,vf", "cx3pro"])
@pytest.mark.parametrize("parts", [1, 3, 8, 32])
def test_frames_come_back_through_several_passes_of_every_ring(nic, parts):
    # libmlx4 takes a VF's destination MAC from the first part, so each has at least 6 bytes.
    frames = [frame(192 + 4 * i, i) for i in range(280)]
    outcome = run(f"set cqes 7 set send_wr 8 set send_sge {parts} set recv_sge {parts} "
                  f"set parts {parts} {START} {echo(frames)} counters", nic=nic)
    assert outcome.values("rx", "id", "status", "data") == [
        (2 * i, c.SUCCESS, each) for i, each in enumerate(frames)]
    assert outcome.values("tx", "id", "status") == [(2 * i + 1, c.SUCCESS) for i in range(280)]
    counters = outcome.one("counters")
    assert counters.tx_frames == counters.rx_frames == counters.doorbells == 280
    assert counters.tx_bytes == counters.rx_bytes == len("".join(frames)) // 2


@pytest.mark.parametrize("nic, size", [("cx3", 64), ("cx3,cqe32", 32)])
def test_a_new_cq_reads_as_empty(nic, size):
    assert run(f"{OPEN} peek rx 255", nic=nic).values("cqe", "size", "last") == [(size, 0xcc)]


# Up to 228 bytes go by BlueFlame, where there is any.
@pytest.mark.parametrize("nic", ["cx3", "cx3,vf"])
def test_inline_frames_of_every_length(nic):
    frames = [frame(length, length) for length in range(17, 400)]
    outcome = run(f"set inline_size 400 set send_inline 1 {START} {echo(frames)} counters", nic=nic)
    assert outcome.values("rx", "data") == frames
    assert outcome.one("counters").tx_inlined == len(frames)


def test_no_qp_number_makes_blueflame_insert_a_tag():
    outcome = run(f"set inline_size 64 set send_inline 1 {START} {POST} "
                  f"{'qp q1 destroy q1 ' * 63} qp q1 {up('q1')} send q1 {frame()} {FINISH}")
    assert outcome.one("rx").data == frame()


def test_an_empty_segment_is_skipped():
    outcome = run(f"set send_sge 12 {START} {POST} set parts 12 send q0 {frame(61)} {FINISH}")
    assert outcome.one("rx").data == frame(61)


def test_wqes_of_packed_blocks_wrap():
    frames = [frame(100 + i, i) for i in range(60)]
    sends = " ".join(f"post q0 1 1024 set parts 9 write q0 {each} ring q0 0 step stamp q0 "
                     "set parts 1 poll rx" for each in frames)
    # Three blocks each, in a ring of 128. The last two completions are for blocks 174 and 177.
    outcome = run(f"{START} {sends} peek tx 58 peek tx 59")
    assert outcome.values("rx", "data") == frames
    assert outcome.values("cqe", "index", "last", "queue") == [(174, 0x4a, "q0"), (177, 0x4a, "q0")]


def test_only_signalled_sends_complete():
    outcome = run(f"{START} {POST} set signal 0 {SEND} {SEND} set signal 1 {SEND} {FINISH}")
    assert outcome.values("tx", "id") == [6] and len(outcome.all("rx")) == 3


def test_an_oversize_frame_costs_one_wqe():
    outcome = run(f"{START} post q0 2 100 send q0 {frame(101)} send q0 {frame(100)} {SEND} "
                  f"{FINISH} query q0 counters")
    assert outcome.values("rx", "id", "status", "data") == [
        (0, c.LENGTH, ""), (1, c.SUCCESS, frame(100))]
    assert outcome.one("query").state == c.RTS
    assert outcome.values("counters", "rx_errors", "rx_frames", "rx_no_buffer") == [(1, 1, 1)]


def test_a_qp_in_error_flushes_both_rings_and_restarts_from_zero():
    outcome = run(f"{START} post q0 2 1024 set signal 0 {SEND} state q0 {c.ERR} {SEND} {FINISH} "
                  f"state q0 {c.RESET} {up('q0')} set signal 1 {echo([frame(70)])}")
    assert outcome.values("tx", "id", "status") == [(2, c.FLUSHED), (3, c.FLUSHED), (5, c.SUCCESS)]
    assert outcome.values("rx", "id", "status", "data") == [
        (0, c.FLUSHED, ""), (1, c.FLUSHED, ""), (4, c.SUCCESS, frame(70))]


def test_a_wq_flushes_and_restarts():
    outcome = run(f"{WQS} {c.rss()} {echo([frame()], 'w0')} post w0 1 1024 state w0 {c.WQ_ERR} "
                  f"{FINISH} state w0 {c.WQ_RESET} state w0 {c.WQ_READY} {echo([frame(70)], 'w0')}")
    assert outcome.values("rx", "queue", "status", "data") == [
        ("w0", c.SUCCESS, frame()), ("w0", c.FLUSHED, ""), ("w0", c.SUCCESS, frame(70))]


def test_a_wq_without_an_rss_qp_does_not_pass_on_its_reset():
    once = echo([frame()], "w0")
    run(f"{WQS} {c.rss()} {once} {once} destroy f0 destroy q1 state w0 {c.WQ_RESET} "
        f"state w0 {c.WQ_READY} {c.rss()} {once}", breaks="doorbell-beyond-ring")


@pytest.mark.parametrize("order", ["in-order", "reversed", "random"])
@pytest.mark.parametrize("nic, parts", [("cx3", 1), ("cx3,cqe32", 3), ("cx3pro,no-vxlan", 2)])
def test_two_qps_share_an_srq(nic, parts, order):
    rng = random.Random(parts)
    script, sent = [f"set recv_wr 15 set recv_sge {parts} {SHARED}"], []
    script.append(f"set parts {parts} post srq 15 300")
    for _ in range(40):
        burst = [(rng.choice(["q1", "q2"]), rng.randint(60, 300), rng.randrange(251))
                 for _ in range(rng.randint(1, 12))]
        burst = [(queue, frame(length, seed, c.MAC if queue == "q1" else c.OTHER_MAC))
                 for queue, length, seed in burst]
        script += ["set parts 1", *(f"send q0 {data}" for _, data in burst), FINISH,
                   f"set parts {parts} post srq {len(burst)} 300"]
        sent += burst
    outcome = run(" ".join([*script, "counters"]), nic=nic, srq_order=order)
    assert outcome.values("rx", "queue", "data") == sent
    ids = outcome.values("rx", "id")
    assert len(set(ids)) == len(ids) and (ids == sorted(ids)) == (order == "in-order")
    assert (outcome.one("counters").rx_reordered == 0) == (order == "in-order")


@pytest.mark.parametrize("release", ["hold 0 step", f"state q1 {c.RESET} step"])
def test_a_withheld_srq_completion_comes_last(release):
    other = frame(mac=c.OTHER_MAC)
    outcome = run(f"{SHARED} post srq 4 1024 hold 1 {SEND} send q0 {other} step counters {release} "
                  "counters peek rx 0")
    assert outcome.values("counters", "rx_frames") == [1, 2]
    # libmlx4 takes the completions of a QP that it resets out of the CQ.
    assert outcome.values("cqe", "queue", "index") == [("q2", 1)]


def test_an_srq_outlives_a_qp_in_error():
    outcome = run(f"{SHARED} post srq 2 1024 state q1 {c.ERR} {SEND} "
                  f"send q0 {frame(mac=c.OTHER_MAC)} {FINISH} counters")
    assert outcome.values("rx", "queue", "id", "status") == [("q2", 0, c.SUCCESS)]
    assert outcome.one("counters").rx_no_rule == 1


def test_regions_show_where_linux_puts_the_rings():
    def regions(script):
        found = run(f"{script} regions").values("region", "kind", "offset", "length")
        return [each for each in found if each[0] not in (c.MR, c.CQ) and each[2] != 8]

    assert regions(f"{OPEN} qp q0") == [(c.SQ, 0, 8192), (c.RQ, 0, 256), (c.RECORD, 0, 4)]
    assert regions(f"set recv_sge 8 {OPEN} qp q0")[:2] == [(c.SQ, 2048, 8192), (c.RQ, 0, 2048)]
    assert regions(f"{OPEN} wq w0") == [(c.RQ, 64, 256), (c.RECORD, 0, 4)]
    assert regions(f"{OPEN} srq set use_srq 1 qp q0") == [
        (c.SQ, 0, 8192), (c.SRQ, 0, 1024), (c.RECORD, 0, 4)]
    assert run(f"{OPEN} regions").values("region", "kind", "offset", "length")[:4] == [
        (c.CQ, 0, 256 * 64), (c.RECORD, 8, 8), (c.CQ, 0, 256 * 64), (c.RECORD, 0, 8)]


def test_objects_are_counted_until_they_are_destroyed():
    names = "f0 q1 table w0 w1 q0 srq rx_cq tx_cq mr pd context".split()
    everything = f"{WQS} {c.rss()} srq"
    tidy = run(f"{everything} {' '.join(f'destroy {name}' for name in names)} counters")
    assert tidy.one("counters").objects == 0
    assert run(f"{everything} destroy context counters").one("counters").objects == len(names) - 1


def test_wq_numbers_come_from_aligned_ranges():
    outcome = run(f"{OPEN} wq w0 set log_range 2 wq w1 wq w2 set log_range 1 wq w7 wq w3 "
                  "destroy w3 wq w4", refused=[("wq", errno.EINVAL)])
    single, first, second, third, after = outcome.values("wq", "number")
    assert first % 4 == 0 and (second, third) == (first + 1, first + 2)
    assert single not in range(first, first + 4) and after not in range(first, first + 4)


@pytest.mark.parametrize("script, verb, error", [
    ("set log_range 8 wq w0", "wq", errno.EOPNOTSUPP),
    ("set log_range 2 wq w0 wq w1 wq w2 table w1 1", "table", errno.EINVAL),
    ("set log_range 1 wq w1 wq w0 table w0 1", "table", errno.EINVAL),
    ("set recv_wr 16384 srq", "srq", errno.EINVAL),
    ("set recv_sge 32 srq", "srq", errno.EINVAL),
    ("set recv_wr 16352 qp q0", "qp", errno.EINVAL),
    (f"wq w0 table w0 0 rss q1 0 state q1 {c.INIT} state q1 {c.RESET}", "state", errno.EOPNOTSUPP),
    (f"wq w0 table w0 0 rss q1 0 rss q2 0 state q1 {c.INIT} set port 2 state q2 {c.INIT}", "state",
     errno.EINVAL),
    (f"wq w0 table w0 0 rss q1 0 set port 3 state q1 {c.INIT}", "state", errno.EINVAL),
    (f"set port 3 inject {frame()}", "inject", errno.ENODEV),
    (f"set port 0 inject {frame()}", "inject", errno.ENODEV),
])
def test_the_kernels_refusals_break_no_rule(script, verb, error):
    run(f"{OPEN} {script}", refused=[(verb, error)], nic="cx3,ports=2")


def test_a_raw_qp_needs_cap_net_raw():
    run(f"{OPEN} qp q0", refused=[("qp", errno.EPERM)], prefix=without("net_raw"))


@pytest.mark.parametrize("wire, arrivals", [("loop", ["q0", "q1"]), ("pair", ["q1", "q0"])])
def test_two_ports_are_cabled(wire, arrivals):
    second = f"set port 2 qp q1 {up('q1')} flow f1 q1 {c.MAC} {c.WHOLE} post q1 4 1024"
    outcome = run(f"{START} {POST} {second} {SEND} {FINISH} send q1 {frame(70)} {FINISH} "
                  f"inject {frame(80)} {FINISH}", nic="cx3,ports=2", wire=wire)
    assert outcome.values("rx", "queue", "data") == [
        *zip(arrivals, [frame(), frame(70)]), ("q1", frame(80))]
