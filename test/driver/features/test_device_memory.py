# SPDX-License-Identifier: BSD-3-Clause
"""Packet buffers that the CPU cannot touch. The model ends a program that touches one."""

import contextlib

import pytest

from support.frames import udp
from support.ports import STOCK, on
from support.puppet import Puppet, mbuf

HOST, GPU = {"pool": "default"}, {"pool": "gpu"}
SPLIT = [{**HOST, "length": 42}, GPU]
LENGTHS = [60, 64, 128, 268, 291, 1514]


@contextlib.contextmanager
def with_gpu(driver, nic, kind="peer", **keywords):
    """A port with the pool "gpu", in a block of that kind which is mapped for it."""
    with Puppet(driver, nic, **keywords) as app:
        app.gpu_alloc(kind=kind)
        app.make_gpu_pool()
        app.gpu_map()
        yield app


def inlined(app):
    return app.model_counters()["tx_inlined"]


@pytest.mark.parametrize("driver, nic, kind", [
    (STOCK, "cx5", "peer"), (STOCK, "cx4lx", "peer")])
def test_split_packets_are_forwarded(driver, nic, kind):
    frames = [udp(length, seed) for seed, length in enumerate([42, 43, 1000, 1514] * 10)]
    with with_gpu(driver, nic, kind) as app:
        app.run(rx_offloads=["BUFFER_SPLIT", "SCATTER"], tx_offloads=["MULTI_SEGS"],
                rx={"split": SPLIT})
        frames = frames if driver is not STOCK else frames[2::4]  # It would inline the others.
        for _ in range(15):
            app.inject(frames)
            assert app.hold() == len(frames) and app.forward() == len(frames)
            packets = app.receive()
            assert [packet.data for packet in packets] == frames
        assert [(segment["pool"], len(segment["data"])) for segment in packets[-2].segments] == [
            ("default", 42), ("gpu", 958)]
        app.stop()
        app.gpu_unmap()
        app.remove()
        assert app.mbufs_in_use() == app.mbufs_in_use(pool="gpu") == 0


@on("cx5", drivers=[STOCK])
def test_the_flag_keeps_a_buffer_from_being_inlined(driver, nic):
    frames = [udp(64, seed) for seed in range(12)]
    flagged = {**HOST, "no_inline": True}
    with with_gpu(driver, nic) as app:
        app.register_no_inline()
        app.run(tx_queues=8, tx_offloads=["MULTI_SEGS"])
        app.send([mbuf(frame, places=[flagged if i % 3 else HOST])
                  for i, frame in enumerate(frames)])
        assert app.frames() == frames and inlined(app) == 4
        app.send([mbuf(frames[0], places=[{**GPU, "no_inline": True}])])
        app.send([mbuf(frames[1], [42], places=[flagged, {**GPU, "no_inline": True}])])
        assert app.frames() == frames[:2] and inlined(app) == 4
