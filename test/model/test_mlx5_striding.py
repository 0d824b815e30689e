# SPDX-License-Identifier: BSD-3-Clause
"""The striding RQ: under net_mlx5, and CQE by CQE."""

import random

import pytest

from model import devx_script as d
from model.devx_script import BUFFER, CREATE, FINISH, START, TWO_BYTE_SHIFT, payload, run, striding
from support import harness
from support.puppet import MAC, Puppet

FILLER = 1 << 31


def inject(length, count=1):
    return f"inject {count} {payload(length)}"


def cqes(outcome):
    return outcome.values("rx_cq", "wqe_id", "wqe", "byte_count")


@pytest.mark.parametrize("nic, devargs, compress", [
    *[("cx5", f"rx_vec_en={vector},mprq_log_stride_size={size}", compress)
      for vector in (0, 1) for size, compress in
      [(8, "off"), (8, "mixed"), (8, "full"), (11, "mixed")]],
    ("cx4lx", "rx_vec_en=0,mprq_log_stride_size=8", "mixed"),
    ("cx5", "rx_vec_en=0,mprq_log_stride_size=8,dv_flow_en=0", "mixed")])
def test_net_mlx5_receives_every_byte(nic, devargs, compress):
    rng = random.Random(1)
    header = bytes.fromhex(MAC.replace(":", "") + "02000000009988b5")
    with Puppet(harness.STOCK, nic, devargs=f"mprq_en=1,rxqs_min_mprq=1,{devargs}",
                compress=compress) as app:
        app.run(rx={"descs": 1024})
        assert "MPRQ" in app.rx_info()["mode"] or "Multi-Packet" in app.rx_info()["mode"]
        for _ in range(20):
            frames = [header + rng.randbytes(rng.choice([60, 255, 256, 257, 600, 1514]) - 14)
                      for _ in range(64)]
            app.inject(frames)
            # The vector code returns nothing from a burst that meets only a filler.
            packets = app.receive() + app.receive()
            assert [packet.data for packet in packets] == frames
        counters = app.model_counters()
        assert counters["rx_frames"] == 20 * 64
        assert (counters["rx_compressed"] > 0) == (compress != "off")


@pytest.mark.parametrize("shift, counts", [(0, [1, 1, 1, 2]), (2, [1, 2, 2, 2])])
def test_a_frame_takes_whole_strides(shift, counts):
    lengths = [1022, 1023, 1024, 1025]
    starts = [sum(counts[:index]) for index in range(len(counts))]
    peeks = [f"peek {start * 1024 + shift} {length}" for start, length in zip(starts, lengths)]
    outcome = run(f"{striding()} patch rq0 {TWO_BYTE_SHIFT} {shift // 2} {START} "
                  f"strides rq0 1 {BUFFER} {' '.join(map(inject, lengths))} {FINISH} "
                  f"{' '.join(peeks)} counters")
    assert cqes(outcome) == [(0, start, count << 16 | length)
                             for start, count, length in zip(starts, counts, lengths)]
    assert outcome.values("peek", "data") == [payload(length) for length in lengths]
    assert (outcome.one("counters").dma_reads, outcome.one("counters").dma_read_bytes) == (1, 32)


@pytest.mark.parametrize("wqes, after", [(2, [(1, 0, 2 << 16 | 1500)]), (1, [])])
def test_a_filler_ends_a_wqe(wqes, after):
    outcome = run(f"{striding()} {START} strides rq0 {wqes} {BUFFER} {inject(60, 15)} "
                  f"{inject(1500)} {FINISH} counters")
    assert cqes(outcome)[15:] == [(0, 15, FILLER | 1 << 16), *after]
    counters = outcome.one("counters")
    assert (counters.rx_frames, counters.rx_no_buffer) == (15 + len(after), 1 - len(after))


def test_a_block_ends_with_its_wqe():
    outcome = run(f"{striding()} patch rx_cq {d.CQ_COMPRESSION} 1 {START} strides rq0 2 {BUFFER} "
                  f"{inject(60, 20)} {FINISH}", compress="full")
    assert outcome.values("rx_cq", "wqe_id", "count") == [(0, 16), (1, 4)]


def test_a_reset_forgets_the_strides_and_an_error_flushes_them():
    once = f"strides rq0 2 {BUFFER} {inject(60)} {FINISH}"
    outcome = run(f"{striding()} {START} {once} state rq0 1 0 state rq0 0 1 {once} "
                  f"state rq0 1 3 {FINISH}")
    assert outcome.values("rx_cq", "wqe_id", "wqe", "syndrome") == [
        (0, 0, 0), (0, 0, 0), (0, 1, d.FLUSHED), (1, 0, d.FLUSHED)]


@pytest.mark.parametrize("patch, length, rule, syndrome", [
    ("", BUFFER - 1, "malformed-wqe", d.OPERATION),
    (f"add post {d.POST_KEY} 1", BUFFER, "wrong-key", d.PROTECTION)])
def test_a_bad_wqe(patch, length, rule, syndrome):
    outcome = run(f"{striding()} {patch} {START} strides rq0 1 {length} {inject(60)} {FINISH}",
                  breaks=rule)
    assert outcome.values("rx_cq", "syndrome") == [syndrome]


@pytest.mark.parametrize("nic, wrong, right", [
    ("cx5", striding(2, 13), striding(3, 13)), ("cx5", striding(4, 9), striding(4, 10)),
    ("cx4lx", striding(8, 11), striding(9, 11)),
    ("cx5", f"{striding()} patch rq0 {d.WQ_LOG_STRIDE} 4", striding()),
    ("cx4lx", "patch rx_cq 0x92 2 2", "patch rx_cq 0x92 2 3")],  # the mini CQE format
    ids=["count", "buffer", "cx4lx", "wqe", "format"])
def test_limits(nic, wrong, right):
    assert run(f"{wrong} {CREATE}", nic=nic, breaks="unadvertised-capability").all("refused")
    assert not run(f"{right} {CREATE}", nic=nic).all("refused")
