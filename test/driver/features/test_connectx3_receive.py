# SPDX-License-Identifier: BSD-3-Clause
"""What a ConnectX-3 delivers and counts with SR-IOV, with rx-all, and when its ring is full."""

import errno

import pytest
from scapy.layers.inet import IP, TCP

from support.frames import V4, ether, udp
from support.ports import OURS, on
from support.puppet import MAC, Puppet
from support.steering import RSS_IP, RSS_UDP

RSS_TCP4 = 1 << 4
BROADCAST, SECOND = "ff:ff:ff:ff:ff:ff", "02:00:00:00:00:77"

each_path = pytest.mark.parametrize("devargs, offloads", [
    ("", []), ("rx_vec_en=0", []), ("", ["UDP_CKSUM"]), ("srq=list", [])])


def sent_by(source, frame):
    return frame[:6] + bytes.fromhex(source.replace(":", "")) + frame[12:]


@on("cx3,vf", "cx3pro,vf")
def test_a_virtual_function_reports_no_tunnel_in_plain_frames(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rss_types=RSS_TCP4)
        app.inject([bytes(ether() / IP(**V4) / TCP() / bytes(20))])
        (packet,) = app.receive()
        assert packet.type == {"L2_ETHER", "L3_IPV4_EXT_UNKNOWN", "L4_TCP"}
        assert "RSS_HASH" in packet.flags


@each_path
def test_frames_with_a_bad_fcs_are_dropped_and_counted(devargs, offloads):
    """They come first, last and in a row in a burst, for several laps of the ring."""
    frames = [udp(64 + seed, seed) for seed in range(12)]
    bad = {0, 3, 4, 9, 11}
    good = [frame for index, frame in enumerate(frames) if index not in bad]
    with Puppet(OURS, "cx3,rx-all", devargs=devargs) as app:
        app.run(rx_offloads=offloads, rx={"descs": 32})
        for _ in range(8):
            for index, frame in enumerate(frames):
                app.inject([frame], bad_fcs=index in bad)
            assert app.frames() == good
        stats = app.stats()
        assert (stats["ipackets"], stats["ierrors"]) == (8 * len(good), 8 * len(bad))
        assert stats["ibytes"] == 8 * sum(map(len, good))
        assert 1 <= app.log.count("dropped a frame with a bad FCS") < 8


def test_a_physical_function_with_virtual_ones_lets_the_switch_see_each_destination():
    """The model fails the run for a WQE without the address."""
    frames = [udp(64 + seed, seed) for seed in range(8)]
    with Puppet(OURS, "cx3,sriov") as app:
        app.run()
        assert app.send(frames) == len(frames) and app.frames() == frames


@each_path
def test_with_sriov_a_port_does_not_receive_its_own_multicast(devargs, offloads):
    others, own_unicast = udp(dst=BROADCAST), sent_by(MAC, udp())
    nobodys = sent_by("00:00:00:00:00:00", others)
    frames = [sent_by(MAC, others), others, sent_by(SECOND, others), sent_by(MAC, others),
              own_unicast, nobodys]
    with Puppet(OURS, "cx3,sriov", devargs=devargs) as app:
        app.run(rx_offloads=offloads, rx={"descs": 32})
        app.add_mac(mac=SECOND)
        for _ in range(12):
            app.inject(frames)
            assert app.frames() == [others, own_unicast, nobodys]
        assert (app.stats()["ipackets"], app.stats()["ierrors"]) == (36, 0)


@pytest.mark.parametrize("nic, back", [("cx3", 1), ("cx3,vf", 0)])
def test_only_sriov_makes_a_frame_an_echo(nic, back):
    with Puppet(OURS, nic) as app:
        app.run()
        app.inject([sent_by(MAC, udp(dst=BROADCAST))])
        assert len(app.frames()) == back


def test_frames_that_meet_an_empty_ring_count_for_the_physical_port():
    with Puppet(OURS, "cx3") as app:
        app.run(rx={"descs": 64})
        app.inject([udp()] * 100)
        assert app.xstats()["rx_port_dropped_packets"] == 100 - len(app.frames()) == 36
        app.reset_xstats()
        assert app.xstats()["rx_port_dropped_packets"] == 0


def test_a_refused_udp_hash_is_explained():
    """Linux advertises UDP RSS even where the adapter lacks it."""
    with Puppet(OURS, "cx3,no-udp-rss") as app:
        app.prepare(rx_queues=2, rss_types=RSS_IP | RSS_UDP)
        assert app.refusal("start") == errno.ENOTSUP
        assert "leave UDP out of the RSS types" in app.log
        app.run(rx_queues=2, rss_types=RSS_IP)
