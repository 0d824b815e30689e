# SPDX-License-Identifier: BSD-3-Clause
"""The striding RQ (mprq_en), beside net_mlx5's where that has the feature."""

import zlib

import pytest
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.l2 import Dot1Q

from driver.features import striding_scenarios as scenarios
from driver.features.striding_scenarios import (HEADROOM, SMALL, echo, frames_of, held, hold,
                                                striding)
from support import harness
from support.frames import V4, ether, payload, udp
from support.ports import OURS, STOCK, STRIDING, on
from support.puppet import Puppet
from support.steering import RSS_UDP, mark, to_queue, udp_to


@pytest.mark.parametrize("driver, nic, compress", [
    (STOCK, "cx5", "mixed"), (OURS, "cx4lx", "mixed"),
    *[(OURS, "cx5", compress) for compress in ("off", "mixed", "full")]],
    ids=lambda value: getattr(value, "name", value))
@pytest.mark.parametrize("offloads", [[], ["SCATTER"]])
def test_lengths_around_a_stride_for_many_laps(driver, nic, compress, offloads):
    scenarios.lengths_around_a_stride_for_many_laps(driver, nic, compress, offloads)


@on("cx5")
def test_long_frames_are_attached_with_room_of_their_own(driver, nic):
    lengths = [60, 200, 201, 1514, 1514, 383, 384, 385, 512, 384, 300]
    frames = frames_of(lengths)
    with striding("mprq_max_memcpy_len=200,mprq_log_stride_size=9", driver) as app:
        hold(app, frames)
        assert held(app, "external") == [
            length > 200 and -length % 512 >= HEADROOM for length in lengths]
        assert set(held(app, "headroom")) == {HEADROOM} and all(held(app, "true_iova"))
        app.scribble()
        assert held(app) == frames
        app.release()


@pytest.mark.parametrize("devargs, offloads", [
    ("", []), ("", ["SCATTER"]), (",mprq_max_memcpy_len=65535", ["SCATTER"]),
    ("", ["SCATTER", "KEEP_CRC"]), ("", ["KEEP_CRC"])])
def test_jumbo_frames(devargs, offloads):
    frames = frames_of([2044, 2045, 2048, 2049, 3964, 3965, 3968, 3969, 4095, 4096, 4097, 9014])
    with striding(f"mprq_log_stride_size=11{devargs}", mtu=9000, rx_offloads=offloads) as app:
        for _ in range(4):
            hold(app, frames)
        app.scribble()
        assert held(app) == frames * 4
        assert any(held(app, "external")) == (not devargs)
        app.release()
        app.inject(frames)
        assert (max(len(each.segments) for each in app.receive()) > 1) == ("SCATTER" in offloads)
        app.stop()
        assert app.mbufs_in_use() == 0


def test_frames_are_copied_while_no_buffer_is_spare():
    frames = frames_of([1000] * 80)
    with striding(SMALL, descs=16, mtu=1900) as app:
        for first in range(0, len(frames), 16):
            hold(app, frames[first:first + 16])
        assert held(app) == frames
        assert held(app, "external") == [True] * 48 + [False] * 32
        app.release()
        hold(app, frames[:8])
        assert held(app, "external") == [True] * 8
        app.release()


@on("cx5")
def test_restarts_anywhere_in_the_ring(driver, nic):
    with striding(SMALL, driver, compress="full", descs=32) as app:
        for count in [1, 7, 8, 9, 20, 3]:
            echo(app, frames_of([700] * count))
            if driver is OURS:
                app.inject(frames_of([700] * 12))
                assert len(app.receive(count=3)) == 3
                app.rx_stop()
                assert app.mbufs_in_use() == 0 and app.receive() == []
                app.rx_start()
                echo(app, frames_of([700] * 32))
            app.stop()
            app.start()
        echo(app, frames_of([700] * 32))


@pytest.mark.parametrize("huge", [pytest.param(True, marks=pytest.mark.hugepages), False])
def test_mbufs_outlive_their_queue_and_port(huge):
    scenarios.mbufs_outlive_their_queue_and_port(huge)


@pytest.mark.parametrize("driver, nic", [(OURS, "cx5"), (OURS, "cx3"), (STOCK, "cx5")],
                         ids=["ours-cx5", "ours-cx3", "stock-cx5"])
def test_another_port_sends_them_also_after_the_close(driver, nic):
    eal = [*harness.eal_args(), *STOCK.load_args, *harness.LOAD_MLXRING]
    devices = [OURS.device(0, STRIDING), driver.device(1)]
    with Puppet(OURS, "cx5", nic, devices=devices, eal=eal) as app:
        assert "MBUF_FAST_FREE" not in app.info()["tx_offloads"]
        app.run()
        # The stock driver cannot know that fast free would be wrong.
        app.run(port=1, tx_offloads=["MBUF_FAST_FREE"] * (driver is OURS))
        app.promiscuous(port=1)
        for lap in range(6):
            frames = frames_of([60, 1514, 700] * 40)
            hold(app, frames)
            if lap == 5:
                app.stop()
                app.remove()
            assert app.forward(port=1) == len(frames)
            assert app.frames(port=1) == frames
        if (driver, nic) == (OURS, "cx5"):
            assert app.model_counters(nic=1)["tx_send_wqes"] == 2  # to find each pool's key
        before = app.heap_in_use()
        app.stop(port=1)
        assert app.mbufs_in_use() == 0
        assert before - app.heap_in_use() > 4 * 256 * 2048


@pytest.mark.parametrize("offloads", [[], ["IPV4_CKSUM", "VLAN_STRIP", "KEEP_CRC"], ["TIMESTAMP"]])
def test_mbufs_say_what_those_of_an_ordinary_queue_do(offloads):
    headers = [IP(**V4) / UDP(sport=5, dport=1), IP(**V4) / UDP(sport=6, dport=1),
               IP(**V4) / TCP(chksum=1), Dot1Q(vlan=9) / IP(**V4) / UDP()]
    frames = [bytes(ether() / header / payload(size)) for header in headers for size in (30, 900)]

    def run(devargs):
        with Puppet(OURS, "cx5", devargs=devargs, compress="full") as app:
            app.run(rx_offloads=offloads, rss_types=RSS_UDP)
            app.inject(frames)
            packets = app.receive()
            app.flow_create(pattern=udp_to(1), actions=[mark(77), to_queue(0)])
            app.inject(frames)
            return packets + app.receive()

    def summary(packet):
        return (packet.data, packet.flags, packet.type, packet.port, packet.vlan_tci, packet.hash,
                "FDIR_ID" in packet.flags and packet.mark, bool(packet.timestamp),
                "KEEP_CRC" in offloads and packet.trailer)

    packets = run(STRIDING)
    assert list(map(summary, packets)) == list(map(summary, run("")))
    assert packets[0].hash != packets[2].hash and packets[8].mark == 77
    assert "KEEP_CRC" not in offloads or (
        packets[1].trailer == zlib.crc32(frames[1]).to_bytes(4, "little"))


def test_count_overflow_and_interrupts():
    frames = frames_of([500] * 40)
    with striding(SMALL, descs=32, rx_interrupts=True) as app:
        app.rx_listen()
        for _ in range(2):
            app.rx_arm()
            app.step()
            assert app.rx_wait() == []
            app.inject(frames)
            assert app.rx_wait(milliseconds=60000) == [0]
            assert app.rx_count() == 32
            assert app.frames(count=5) == frames[:5]
            assert app.rx_count() == 27
            assert [app.rx_status(offset=offset) for offset in (26, 27)] == [1, 2]
            assert app.frames() == frames[5:32]
            assert (app.rx_count(), app.rx_status(offset=31)) == (0, 0)
        assert app.stats()["imissed"] == 16
        app.stop()


def test_a_dry_pool_only_delays_frames():
    frames = frames_of([60, 900, 8190] * 4)
    with striding("mprq_log_stride_size=11", mtu=9000, rx_offloads=["SCATTER"]) as app:
        app.hoard(leave=3)
        hold(app, frames)
        assert held(app) == frames[:2] and app.stats()["rx_nombuf"] > 0
        app.release()
        app.hoard()
        assert app.frames() == frames[2:]
        app.stop()
        assert app.mbufs_in_use() == 0


def test_impossible_completions_deliver_nothing():
    scenarios.impossible_completions_deliver_nothing()


@pytest.mark.parametrize("nic, devargs, conf, words", [
    ("cx5", "mprq_en=1", {}, "rxqs_min_mprq"),
    ("cx5", STRIDING, {"rx": {"descs": 64}}, "more descriptors"),
    ("cx4lx", STRIDING, {"rx": {"descs": 512}}, "more descriptors"),
    ("cx5", STRIDING, {"rx": {"share_group": 1}}, "shared"),
    ("cx5", STRIDING, {"rx": {"split": [{"length": 64}, {}]},
                       "rx_offloads": ["BUFFER_SPLIT", "SCATTER"]}, "splits"),
    ("cx5", STRIDING, {"mtu": 9000, "rx_offloads": ["SCATTER"]}, "mprq_log_stride_size"),
    ("cx3", STRIDING, {}, None)])
def test_a_queue_that_cannot_stride_says_why_and_works(nic, devargs, conf, words):
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(**conf)
        assert app.rx_info()["mode"] != "Striding RQ"
        echo(app, [udp(1000)])
        warnings = [line for line in app.log.splitlines() if "does not stride" in line]
        assert [words in line for line in warnings] == [True] * (words is not None)


def test_a_queue_warns_whenever_it_stops_striding():
    with Puppet(OURS, "cx5", devargs=STRIDING) as app:
        app.run(rx={"descs": 1024}, rx_offloads=["SCATTER"])
        for mtu, warnings in (9000, 1), (9000, 1), (1500, 1), (9000, 2):
            app.stop()
            app.set_mtu(mtu=mtu)
            app.start()
            assert (app.rx_info()["mode"] == "Striding RQ") == (mtu == 1500)
            assert app.log.count("does not stride, since no stride holds") == warnings


def test_a_geometry_that_a_later_mtu_makes_impossible_is_corrected_with_a_warning():
    with Puppet(OURS, "cx5", devargs=f"{STRIDING},mprq_log_stride_num=3") as app:
        app.run(rx={"descs": 1024})
        app.stop()
        assert "default strides" not in app.log
        app.set_mtu(mtu=100)
        for _ in range(2):
            app.start()
            app.stop()
        assert app.log.count("default strides") == 1


@pytest.mark.parametrize("devargs, words", [
    ("mprq_log_stride_num=17", "mprq_log_stride_num=6"),
    ("mprq_log_stride_size=14", "mprq_log_stride_size=11"),
    ("mprq_log_stride_size=6,mprq_log_stride_num=7", "mprq_log_stride_size=7"),
    ("mprq_log_stride_size=8,mprq_log_stride_num=3", "default strides")])
def test_an_impossible_geometry_is_corrected(devargs, words):
    with striding(devargs) as app:
        echo(app, frames_of([60, 128, 129, 1514] * 5))
        assert words in app.log
