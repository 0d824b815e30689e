# SPDX-License-Identifier: BSD-3-Clause
"""MTU, jumbo frames, scattered Rx, buffer split and multi-segment Tx."""

import errno
import random
import zlib

import pytest

from support.frames import udp
from support.ports import OURS, RX_PATHS, STRIDING, on, ours_on
from support.puppet import Puppet, mbuf

ROOM, HEADROOM = 2048, 128


def sizes(packet):
    return [len(segment["data"]) for segment in packet.segments]


@on("cx5", "cx4lx", "cx3")
def test_frames_around_the_mbuf_size(driver, nic):
    lengths = [60, ROOM - 1, ROOM, ROOM + 1, ROOM + 4, ROOM + 5, 2 * ROOM + HEADROOM + 1, 9014]
    frames = [udp(length, length) for length in lengths]
    with Puppet(driver, nic) as app:
        app.run(mtu=9000, rx_offloads=["SCATTER"], tx_offloads=["MULTI_SEGS"])
        app.set_mtu(mtu=9000)
        assert driver is not OURS or app.rx_info()["scattered"]
        assert app.send([mbuf(frame, range(ROOM, len(frame), ROOM)) for frame in frames]) == 8
        packets = app.receive()
        assert [packet.data for packet in packets] == frames
        assert [len(packet.segments) for packet in packets] == [1, 1, 1, 2, 2, 2, 3, 5]


@pytest.mark.parametrize("nic, devargs, queue", RX_PATHS)
def test_random_lengths_over_many_laps_and_a_dry_pool(nic, devargs, queue):
    rng = random.Random(1)
    with Puppet(OURS, nic, devargs=devargs, compress="mixed", srq_order="random") as app:
        app.make_pool(pool="small", room=256, size=511)
        app.run(mtu=1500, rx_offloads=["SCATTER"], rx={**queue, "pool": "small", "descs": 128})
        total = 0
        for lap in range(24):
            frames = [udp(rng.randrange(60, 1515), seed) for seed in range(rng.randrange(1, 11))]
            app.inject(frames)
            if lap % 3 == 0:
                app.hoard(pool="small", leave=rng.randrange(4))
            assert app.frames(burst=rng.randrange(1, 12)) == frames
            app.hoard(pool="small")
            assert app.frames() == []
            total += sum(map(len, frames))
        stats = app.stats()
        assert stats["ibytes"] == total and stats["rx_nombuf"] > 0
        app.stop()
        assert app.mbufs_in_use(pool="small") == 0


@ours_on("cx5", "cx3")
def test_the_mtu_bounds_what_is_received(driver, nic):
    with Puppet(driver, nic) as app:
        app.make_pool(pool="jumbo", room=9216, size=511)
        app.run(rx={"pool": "jumbo"})
        app.inject([udp(1514), udp(9014)])
        assert app.frames() == [udp(1514)]
        app.set_mtu(mtu=9000)
        app.inject([udp(9014), udp(9100)])
        assert app.frames() == [udp(9014)]


@ours_on("cx5", "cx3")
def test_scatter_costs_nothing_until_the_mtu_needs_it(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=["SCATTER"])
        assert not app.rx_info()["scattered"]
        assert app.refusal("set_mtu", mtu=9000) == errno.EBUSY
        assert "stop the port to set MTU 9000" in app.log
        app.stop()
        mtu = app.info()["max_mtu"]
        app.set_mtu(mtu=mtu)
        app.start()
        app.inject([udp(mtu + 14)])
        assert app.frames() == [udp(mtu + 14)]


@ours_on("cx5", "cx3")
def test_limits_of_scatter_are_named(driver, nic):
    with Puppet(driver, nic) as app:
        app.make_pool(pool="tiny", room=64)
        app.configure(mtu=9000, rx_offloads=["SCATTER"])
        assert app.refusal("rx_setup", pool="tiny") == errno.EINVAL
        assert "needs 48 mbufs for a packet, but the adapter fills at most 32" in app.log
        app.run(mtu=5900, rx_offloads=["SCATTER"], rx={"pool": "tiny"})
        app.inject([udp(5914)])
        packet, = app.receive()
        assert packet.data == udp(5914) and len(packet.segments) == 32
        app.stop()
        assert app.refusal("rx_setup", pool="tiny", descs=32) == errno.EINVAL
        assert "give it at least 64 descriptors" in app.log


@on("cx5")
def test_buffer_split(driver, nic):
    split = [{"pool": "headers", "length": 42, "offset": 2},
             {"pool": "default", "length": 500, "offset": 10}]
    with Puppet(driver, nic) as app:
        app.make_pool(pool="headers", room=128)
        app.run(rx_offloads=["BUFFER_SPLIT", "SCATTER"], rx={"split": split})
        frames = [udp(length, length) for length in (42, 43, 542, 543, 1514)]
        for _ in range(30):
            app.inject(frames)
            packets = app.receive()
            assert [packet.data for packet in packets] == frames
        assert [sizes(packet) for packet in packets] == [
            [42], [42, 1], [42, 500], [42, 500, 1], [42, 500, 972]]
        assert [(segment["pool"], segment["offset"]) for segment in packets[-1].segments] == [
            ("headers", HEADROOM + 2), ("default", 10), ("default", 0)]
        app.stop()
        app.remove()
        assert app.mbufs_in_use(pool="headers") == app.mbufs_in_use() == 0


def test_buffer_split_names_what_is_too_small():
    with Puppet(OURS, "cx5") as app:
        app.make_pool(pool="few", size=10)
        app.configure(rx_offloads=["BUFFER_SPLIT"])
        assert app.refusal("rx_setup", split=[{"length": 64}, {"length": 64}]) == errno.EINVAL
        assert "the split buffers have 128" in app.log
        app.make_pool(pool="bare", room=-HEADROOM)
        assert app.refusal("rx_setup", split=[{"length": 64}, {"pool": "bare"}]) == errno.EINVAL
        assert "pool bare has no room for segment 1" in app.log
        app.rx_setup(split=[{"length": 64}, {"pool": "few"}])
        app.tx_setup()
        assert app.refusal("start") == errno.ENOMEM
        assert "needs 128 mbufs, but pool few has 10 free" in app.log
        assert app.mbufs_in_use(pool="few") == app.mbufs_in_use() == 0


SPLIT = [{"length": 64}, {"length": 2}, {"length": ROOM + HEADROOM}]


@pytest.mark.parametrize("nic, devargs, split", [
    ("cx5", "", None), ("cx3", "", None), ("cx5", "srq=list", None), ("cx5", "", SPLIT),
    ("cx5", f"{STRIDING},mprq_log_stride_size=11", None),
    ("cx5", f"{STRIDING},mprq_log_stride_size=11,mprq_max_memcpy_len=65535", None)])
def test_the_kept_crc_follows_the_last_segment_wherever_the_frame_ends(nic, devargs, split):
    ends = [64, 66, ROOM - HEADROOM, ROOM, ROOM + HEADROOM + 66, 2 * ROOM - HEADROOM,
            2 * ROOM + HEADROOM]
    frames = [udp(end + step, step + 5) for end in ends for step in range(-4, 2)]
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(mtu=5000, rx_offloads=["SCATTER", "KEEP_CRC"] + ["BUFFER_SPLIT"] * bool(split),
                rx={"descs": 512, **({"split": split} if split else {})})
        for _ in range(3):
            app.inject(frames)
            packets = app.receive()
            assert [packet.data for packet in packets] == frames
            assert [packet.trailer for packet in packets] == [
                zlib.crc32(frame).to_bytes(4, "little") for frame in frames]
            assert all(0 not in sizes(packet) for packet in packets)
        app.stop()
        assert app.mbufs_in_use() == app.dirty_mbufs() == 0
