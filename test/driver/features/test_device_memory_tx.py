# SPDX-License-Identifier: BSD-3-Clause
"""Sending from memory that the CPU cannot touch, and net_mlx5's flag against inlining."""

import errno
import random

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.l2 import Dot1Q

from driver.features.device_memory import GPU, HOST, INLINING, inlined, with_gpu
from support import offloads, tunnels
from support.frames import payload, udp, with_tag
from support.ports import OURS, on
from support.puppet import Puppet, mbuf

FLAGGED = {**HOST, "no_inline": True}
ALL_OFFLOADS = [*tunnels.CHECKSUMS, "MULTI_SEGS", "TCP_TSO"]
PTYPE_L2_ETHER_QINQ = 7


def placed(packet, host_bytes):
    """The same packet, with only that many of its bytes in the CPU's memory."""
    data = b"".join(packet["segments"])
    cuts = sorted({host_bytes, *range(2000, len(data), 2000)} - {0})
    places = [HOST] * (host_bytes > 0) + [GPU] * (len(cuts) + 1)
    return {**packet, **mbuf(data, cuts), "places": places}


def assert_sent(app, packet, frames):
    assert app.send([packet], prepare=True) == 1 and app.frames() == frames
    assert app.send([packet] * 5) == 5 and app.frames() == frames * 5


def assert_refused(app, packet):
    before = app.stats()["oerrors"]
    assert app.refusal("send", packets=[packet], prepare=True) == errno.ENOTSUP
    assert app.send([udp(), packet, packet, udp(61)]) == 4 and app.frames() == [udp(), udp(61)]
    assert app.stats()["oerrors"] == before + 2
    assert "would have to read its device memory" in app.log


@on("cx5")
def test_the_flag_keeps_a_buffer_from_being_inlined(driver, nic):
    frames = [udp(64, seed) for seed in range(12)]
    with Puppet(driver, nic) as app:
        app.register_no_inline()
        app.run(tx_queues=8, tx_offloads=["MULTI_SEGS"])
        app.send([mbuf(frame, places=[FLAGGED if i % 3 else HOST])
                  for i, frame in enumerate(frames)])
        assert app.frames() == frames and inlined(app) == 4
        app.gpu_alloc()
        app.make_gpu_pool()
        app.gpu_map()
        app.send([mbuf(frames[0], places=[{**GPU, "no_inline": True}])])
        app.send([mbuf(frames[1], [42], places=[FLAGGED, {**GPU, "no_inline": True}])])
        assert app.frames() == frames[:2] and inlined(app) == 4


def test_the_flag_yields_to_what_the_adapter_needs():
    with Puppet(OURS, "cx4lx", devargs=INLINING) as app:
        app.register_no_inline()
        app.run(tx_offloads=["MULTI_SEGS"])
        for places, reads in ([HOST], 0), ([FLAGGED], 1), ([HOST, FLAGGED], 2):
            packet = mbuf(udp(), [42][:len(places) - 1], places=places)
            app.send([udp()])
            before = app.model_counters()["dma_reads"]
            app.send([udp()])
            usual = app.model_counters()["dma_reads"] - before
            app.send([packet])
            assert app.model_counters()["dma_reads"] == before + 2 * usual + reads
            assert app.frames() == [udp()] * 3


@pytest.mark.parametrize("order", [
    ["make_gpu_pool", "start"], ["start", "make_gpu_pool"], ["start", "gpu_map", "make_gpu_pool"],
    ["start", "tx_stop", "make_gpu_pool", "tx_start"]], ids="-".join)
def test_the_driver_needs_neither_the_flag_nor_a_mapping(order):
    with Puppet(OURS, "cx5") as app:
        app.gpu_alloc()
        app.prepare(tx_queues=8)
        for step in order:
            app.call(step)
        assert app.send([udp(), mbuf(udp(61), places=[GPU]), udp(62)]) == 3
        assert app.frames() == [udp(), udp(61), udp(62)] and inlined(app) == 2


@pytest.mark.parametrize("kind", ["peer", "dmabuf"])
def test_a_mapping_warns_the_running_queues_of_every_adapter(kind):
    with Puppet(OURS, "cx5", "cx5", devargs=INLINING) as app:
        app.run(port=0)
        app.run(port=1)
        app.gpu_alloc(kind=kind)
        app.gpu_map(port=0)
        for port in 0, 1:
            assert app.send_from_gpu(port=port, frame=udp()) == 1
        app.step()
        assert app.frames() == [udp()] and app.stats(port=1)["oerrors"] == 1


@pytest.mark.parametrize("nic, devargs, least", [
    ("cx5", INLINING, 0), ("cx5", f"{INLINING},txq_mpw_en=0", 0), ("cx5", "txq_inline_min=34", 34),
    ("cx4lx", INLINING, 18), ("cx3", "", 0), ("cx3,vf", "", 6)])
def test_random_bursts_lose_just_the_packets_that_would_be_read(nic, devargs, least):
    rng = random.Random(2)
    tags = nic.startswith("cx5") or nic == "cx4lx"
    with with_gpu(Puppet(OURS, nic, devargs=devargs)) as app:
        app.run(tx_offloads=["MULTI_SEGS"] + ["VLAN_INSERT"] * tags, tx={"descs": 64})
        refused = 0
        for _ in range(60):
            burst, expected = [], []
            choices = rng.sample([None, 0, 0, 5, 14, 18, 42], rng.randrange(1, 4))
            for _ in range(rng.choice([1, 2, 9, 24])):
                frame, cut = udp(rng.choice([60, 64, 200, 1514])), rng.choice(choices)
                tagged = tags and rng.random() < 0.2
                packet = mbuf(frame, flags=["VLAN"] * tagged, vlan_tci=9)
                burst.append(packet if cut is None else placed(packet, cut))
                if cut is None or cut >= least:
                    expected.append(with_tag(frame, 9) if tagged else frame)
            assert app.send(burst) == len(burst) and app.frames() == expected
            refused += len(burst) - len(expected)
        assert app.stats()["oerrors"] == refused and (refused > 0) == (least > 0)
        app.stop()
        assert app.mbufs_in_use() == app.mbufs_in_use(**GPU) == 0


def test_mlx4_cannot_pad_a_frame_in_device_memory():
    with with_gpu(Puppet(OURS, "cx3")) as app:
        app.run(tx_offloads=["MULTI_SEGS"])
        assert_refused(app, placed(mbuf(udp()[:16]), 14))


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", INLINING), ("cx3pro", "")])
def test_offloads_need_only_the_headers(nic, devargs):
    body = payload(100)
    with with_gpu(Puppet(OURS, nic, devargs=devargs)) as app:
        app.run(tx_offloads=ALL_OFFLOADS)
        assert_sent(app, placed(offloads.request(4, UDP(), body), 0),
                    [offloads.build(4, UDP(), body)])
        large, frames = offloads.large_send(4, 3000, 1400)
        assert_sent(app, placed(large, 54), frames)
        assert_refused(app, placed(large, 53))
        assert_refused(app, placed(large, 0))
        tunnelled = offloads.request(4, TCP(), body, "VXLAN")
        assert_sent(app, placed(tunnelled, 65), [offloads.build(4, TCP(), body, "VXLAN")])
        assert_refused(app, placed(tunnelled, 64))
        assert_refused(app, placed(tunnelled, 0))


def test_a_checksum_in_software_is_refused():
    frame = tunnels.Frame(tunnels.GTP)
    with with_gpu(Puppet(OURS, "cx5,no-swp")) as app:
        app.run(tx_offloads=ALL_OFFLOADS)
        assert_sent(app, frame.request("GTP"), [frame.build()])
        assert_refused(app, placed(frame.request("GTP"), 128))


def test_tags_in_device_memory_are_trusted_only_if_they_can_be_nothing_else():
    one, two = (tunnels.Frame(tunnels.NO_TUNNEL, link=link)
                for link in (Dot1Q(vlan=1), Dot1Q(vlan=1) / Dot1Q(vlan=2)))
    with with_gpu(Puppet(OURS, "cx5")) as app:
        app.run(tx_offloads=ALL_OFFLOADS)
        app.promiscuous()
        assert_sent(app, placed(one.request_by_l2_len(), 0), [one.build()])
        assert_refused(app, placed(two.request_by_l2_len(), 0))
        assert_sent(app, placed(two.request_by_l2_len(), 22), [two.build()])
        assert_sent(app, {**placed(two.request_by_l2_len(), 0), "packet_type": PTYPE_L2_ETHER_QINQ},
                    [two.build()])


def test_a_queue_stays_wary_through_a_recovery():
    with with_gpu(Puppet(OURS, "cx5", devargs=INLINING)) as app:
        app.run()
        app.fault(spec="tx-error")
        app.send([udp()], **GPU)
        while app.send([udp(61)], **GPU) == 0:
            pass
        assert app.frames() == [udp(61)] and app.stats()["oerrors"] == 1 and inlined(app) == 0


def test_scheduled_packets_are_not_read_either():
    with with_gpu(Puppet(OURS, "cx7", devargs=INLINING), "dmabuf") as app:
        app.run(tx_offloads=["SEND_ON_TIMESTAMP", "MULTI_SEGS"])
        app.advance_clock(ns=1)
        frames = [udp(64), udp(1514), udp(65), udp(1500)]
        now = app.read_clock()
        assert app.send([placed(mbuf(frame, send_at=now + 10**6), cut)
                         for frame, cut in zip(frames, [0, 0, 42, 42])]) == 4
        assert app.frames() == []
        app.advance_clock(ns=2 * 10**6)
        app.step()
        assert app.frames() == frames
