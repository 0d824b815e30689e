# SPDX-License-Identifier: BSD-3-Clause
"""What a received mbuf says about its packet. scapy builds the frames and their checksums."""

import errno
import zlib

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrFragment
from scapy.layers.l2 import ARP, Dot1Q

from support.frames import V4, V6, ether, payload, udp, vxlan, with_tag
from support.ports import IP_CHECKSUMS, OURS, RX_PATHS, on, ours_on
from support.puppet import Puppet, mbuf

GOOD = {"IP_CKSUM_GOOD", "L4_CKSUM_GOOD"}
STRIPPED = {"VLAN", "VLAN_STRIPPED"}
STRIP_OFFLOAD = 1  # RTE_ETH_VLAN_STRIP_OFFLOAD


def through(app, frames):
    app.inject(frames)
    packets = app.receive()
    assert len(packets) == len(frames)
    return packets


def tagged(tci, seed=0):
    return with_tag(udp(82, seed), tci)


def check_checksums(app):
    body = payload(30)
    cases = [(IP(**V4) / UDP() / body, GOOD), (IP(**V4) / TCP() / body, GOOD),
             (IP(**V4) / TCP(chksum=1) / body, {"IP_CKSUM_GOOD"}),
             (IP(**V4) / UDP(chksum=1) / body, {"IP_CKSUM_GOOD"}), (ARP(psrc="10.0.0.1"), set())]
    # Runs of equal frames get compressed completions.
    cases = [case for case in cases for _ in range(3)]
    frames = [bytes(ether() / frame) for frame, _ in cases]
    for packet, frame, (_, flags) in zip(through(app, frames), frames, cases):
        assert (packet.data, packet.flags & GOOD) == (frame, flags)
    bad_ip, v6_good, v6_bad = through(app, [ether() / IP(**V4, chksum=1) / UDP() / body,
                                            ether() / IPv6(**V6) / TCP() / body,
                                            ether() / IPv6(**V6) / UDP(chksum=1) / body])
    assert "IP_CKSUM_GOOD" not in bad_ip.flags
    assert "L4_CKSUM_GOOD" in v6_good.flags and "L4_CKSUM_GOOD" not in v6_bad.flags


@on("cx5", "cx4lx", "cx3")
def test_checksums(driver, nic):
    with Puppet(driver, nic, compress="full") as app:
        app.run(rx_offloads=IP_CHECKSUMS)
        check_checksums(app)


@pytest.mark.parametrize("nic, devargs, queue", RX_PATHS)
def test_checksums_on_every_path_and_only_when_asked_for(nic, devargs, queue):
    with Puppet(OURS, nic, devargs=devargs, compress="full") as app:
        app.run(rx={**queue, "offloads": IP_CHECKSUMS})
        check_checksums(app)
        app.stop()
        app.run(rx=queue)
        assert not through(app, [udp()])[0].flags


@ours_on("cx3pro")
def test_inner_checksums_and_types(driver, nic):
    """mlx5 looks inside only what a flow rule has matched as a tunnel; see test_rss.py."""
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=IP_CHECKSUMS)
        good, bad, v6 = through(app, [vxlan(IP(**V4) / TCP()), vxlan(IP(**V4) / TCP(chksum=1)),
                                      vxlan(IPv6(**V6) / UDP())])
        assert good.flags == GOOD and bad.flags == {"IP_CKSUM_GOOD"}
        outer = {"L2_ETHER", "L3_IPV4_EXT_UNKNOWN"}
        assert good.type == outer | {"INNER_L3_IPV4_EXT_UNKNOWN", "INNER_L4_TCP"}
        assert v6.type == outer | {"INNER_L3_IPV6_EXT_UNKNOWN", "INNER_L4_UDP"}


@on("cx5", "cx3", "cx7,typed-fragments")
def test_packet_types(driver, nic):
    v4, v6 = "L3_IPV4_EXT_UNKNOWN", "L3_IPV6_EXT_UNKNOWN"
    cases = [(ARP(psrc="10.0.0.1"), set()), (IP(**V4) / UDP(), {v4, "L4_UDP"}),
             (IP(**V4) / TCP(), {v4, "L4_TCP"}), (IP(**V4) / ICMP(), {v4, "L4_NONFRAG"}),
             (IP(**V4, flags="MF") / UDP(), {v4, "L4_FRAG"}), (IPv6(**V6) / TCP(), {v6, "L4_TCP"}),
             (IPv6(**V6) / IPv6ExtHdrFragment(m=1) / UDP(), {v6, "L4_FRAG"}),
             (Dot1Q(vlan=5) / IP(**V4) / UDP(), {v4, "L4_UDP"})]
    with Puppet(driver, nic) as app:
        app.run()
        packets = through(app, [ether() / frame / payload(32) for frame, _ in cases])
        assert [packet.type for packet in packets] == [{"L2_ETHER"} | types for _, types in cases]


@on("cx5", "cx4lx")
def test_vlan_strip(driver, nic):
    tags = [7, 7, 7, 0xa123, 0, 4095]
    with Puppet(driver, nic, compress="full") as app:
        app.run(rx_offloads=["VLAN_STRIP"])
        frames = [tagged(tci, seed) for seed, tci in enumerate(tags)]
        *packets, plain = through(app, [*frames, udp()])
        for packet, frame, tci in zip(packets, frames, tags):
            assert packet.data == frame[:12] + frame[16:]
            assert packet.flags >= STRIPPED and packet.vlan_tci == tci
        assert plain.data == udp() and not plain.flags & STRIPPED


@on("cx5")
def test_of_two_tags_the_outer_is_stripped_and_inserted(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=["VLAN_STRIP"], tx_offloads=["VLAN_INSERT"])
        app.send([mbuf(tagged(7), flags=["VLAN"], vlan_tci=100)])
        packet, = app.receive()
        assert (packet.data, packet.vlan_tci) == (tagged(7), 100)


@pytest.mark.parametrize("queue", [{}, {"share_group": 1}])
def test_vlan_strip_is_switched_at_any_time_and_survives_a_restart(queue):
    def strips():
        packet, = through(app, [tagged(9)])
        assert (packet.data == tagged(9)) != (packet.flags == STRIPPED and packet.vlan_tci == 9)
        return packet.data != tagged(9)

    with Puppet(OURS, "cx5") as app:
        app.run(rx=queue)
        assert not strips()
        app.set_vlan_offload(mask=STRIP_OFFLOAD)
        assert strips()
        app.inject([tagged(9)])
        app.strip_on_queue(on=False)
        assert app.receive()[0].flags == STRIPPED
        assert not strips()
        app.stop()
        app.start()
        assert not strips()
        app.rx_stop()
        app.strip_on_queue(on=True)
        app.rx_start()
        assert strips()
        app.set_vlan_offload(mask=0)
        assert not strips()


def test_connectx3_offers_only_what_it_has():
    with Puppet(OURS, "cx3") as app:
        info = app.info()
        assert not {"VLAN_STRIP", "TIMESTAMP", "BUFFER_SPLIT"} & set(info["rx_offloads"])
        assert not {"VLAN_INSERT", "VXLAN_TNL_TSO", "OUTER_IPV4_CKSUM"} & set(info["tx_offloads"])
        assert app.refusal("read_clock") == errno.ENOTSUP


@on("cx5", "cx3")
def test_the_kept_crc_follows_the_data(driver, nic):
    frames = [udp(length, length) for length in (60, 61, 61, 1514)]
    with Puppet(driver, nic, compress="full") as app:
        app.run(rx_offloads=["KEEP_CRC"])
        for packet, frame in zip(through(app, frames), frames):
            assert packet.data == frame
            assert packet.trailer == zlib.crc32(frame).to_bytes(4, "little")
        if driver is OURS:
            assert app.stats()["ibytes"] == sum(map(len, frames))


@on("cx5", "cx4lx")
def test_timestamps_are_readings_of_the_clock(driver, nic):
    with Puppet(driver, nic, compress="full") as app:
        app.run(rx_offloads=["TIMESTAMP"])
        app.step()
        before = app.read_clock()
        stamps = [packet.timestamp for _ in range(2) for packet in through(app, [udp()] * 4)]
        app.step()
        assert before < stamps[0] < stamps[4] < app.read_clock()
        assert stamps == sorted(stamps)
        assert app.model_counters()["rx_compressed"] == 0
