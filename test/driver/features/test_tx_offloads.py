# SPDX-License-Identifier: BSD-3-Clause
"""Checksums, TSO and VLAN insertion. What comes back over the loop must be scapy's frame."""

import errno
import random

import pytest
from scapy.layers.inet import TCP, UDP

from support.frames import payload, udp, with_tag
from support.offloads import CHECKSUMS, build, large_send, request, segments
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import Puppet, mbuf

TUNNELS = ["OUTER_IPV4_CKSUM", "VXLAN_TNL_TSO", "GRE_TNL_TSO"]
NICS = ["cx5", "cx5,no-empw", "cx4lx", "cx3", "cx3,vf"]


@on(*NICS)
def test_checksums(driver, nic):
    cases = [(version, l4, payload(length), cuts) for version in (4, 6) for l4 in (UDP(), TCP())
             for length, cuts in ((20, ()), (20, ()), (999, ()), (101, (30, 77)))]
    untouched = build(4, UDP(), payload(20), unfinished=True)
    with Puppet(driver, nic) as app:
        app.run(tx_offloads=CHECKSUMS)
        packets = [request(version, l4, body, cuts=cuts) for version, l4, body, cuts in cases]
        assert app.send([untouched, *packets, untouched]) == len(cases) + 2
        assert app.frames() == [untouched, *(build(*case[:3]) for case in cases), untouched]


@ours_on("cx5", "cx3")
def test_flags_are_ignored_without_the_offloads(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.send([request(4, UDP(), payload(20), vlan_tci=5)])
        assert app.frames() == [build(4, UDP(), payload(20), unfinished=True)]


@on(*NICS)
def test_tso(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(tx_offloads=[*CHECKSUMS, "TCP_TSO"])
        count = size = 0
        for version, length, mss in (4, 5000, 1460), (6, 2880, 1440), (4, 10, 500), (4, 30000, 999):
            packet, expected = large_send(version, length, mss)
            assert app.send([packet]) == 1
            assert app.frames() == expected
            count, size = count + len(expected), size + sum(map(len, expected))
        if driver is OURS:
            assert (app.stats()["opackets"], app.stats()["obytes"]) == (count, size)


@on("cx5", "cx4lx", "cx3pro")
def test_inner_checksums_and_tso(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(tx_offloads=[*CHECKSUMS, "TCP_TSO", *TUNNELS])
        app.promiscuous()
        for tunnel in "VXLAN", "GRE":
            for version in 4, 6:
                app.send([request(version, l4, payload(50), tunnel) for l4 in (UDP(), TCP())])
                assert app.frames() == [build(version, l4, payload(50), tunnel)
                                        for l4 in (UDP(), TCP())]
                packet, expected = large_send(version, 4500, 1200, tunnel)
                app.send([packet])
                assert app.frames() == expected


@on("cx5", "cx5,inline-l2", "cx4lx")
def test_vlan_insert(driver, nic):
    tags = [1, 0xe123, 0xe123, 0]
    with Puppet(driver, nic) as app:
        app.run(tx_offloads=["VLAN_INSERT", "MULTI_SEGS"])
        packets = [mbuf(udp(100, tci), flags=["VLAN"], vlan_tci=tci) for tci in tags]
        chain = mbuf(udp(200), [20, 90], flags=["VLAN"], vlan_tci=77)
        app.send([*packets, udp(), chain])
        expected = [*(with_tag(udp(100, tci), tci) for tci in tags), udp(), with_tag(udp(200), 77)]
        assert app.frames() == expected
        assert driver is STOCK or app.stats()["obytes"] == sum(map(len, expected))


@ours_on(*NICS, "cx3pro")
def test_a_random_mix_over_many_laps_of_a_small_ring(driver, nic):
    """Every kind of WQE meets the end of the ring, and headers are cut anywhere."""
    rng = random.Random(2)
    with Puppet(driver, nic) as app:
        offered = app.info()["tx_offloads"]
        app.run(tx_offloads=[name for name in offered if name != "MBUF_FAST_FREE"],
                tx={"descs": 64})
        kinds = []
        for _ in range(24):
            version, body = rng.choice([4, 6]), payload(rng.randrange(30, 600))
            tunnel = rng.choice([None, None, "VXLAN"]) if "VXLAN_TNL_TSO" in offered else None
            fields = {"vlan_tci": 9} if "VLAN_INSERT" in offered and rng.random() < 0.4 else {}
            cuts = sorted(rng.sample(range(1, 70), rng.choice([0, 0, 1, 4])))
            if rng.random() < 0.3:
                fields["tso_segsz"] = 256
            packet = request(version, TCP(seq=1000, flags="PA"), body, tunnel, cuts, **fields)
            frames = segments(version, body, fields.get("tso_segsz", len(body)), tunnel)
            kinds.append((packet, [with_tag(frame, 9) if "vlan_tci" in fields else frame
                                   for frame in frames]))
        for _ in range(60):
            burst = rng.choices(kinds, k=rng.randrange(1, 6))
            assert app.send([packet for packet, _ in burst], prepare=True) == len(burst)
            assert app.frames() == [frame for _, frames in burst for frame in frames]
        app.stop()
        assert app.mbufs_in_use() == 0


@ours_on("cx5", "cx4lx", "cx3")
def test_prepare_names_what_a_burst_would_drop(driver, nic):
    def chain(count):
        return mbuf(udp(1400), range(20, 20 * count, 20))

    tso, _ = large_send(4, 3000, 1000)
    bad = [(mbuf(udp()[:13]), errno.EINVAL), (chain(64), errno.EINVAL),
           (mbuf(udp(10001), range(2000, 10001, 2000)), errno.EINVAL),
           ({**tso, "tso_segsz": 0}, errno.EINVAL), ({**tso, "l3_len": 200}, errno.EINVAL),
           ({**tso, "l2_len": 0}, errno.EINVAL),
           (mbuf(udp(), flags=["IPV4", "SCTP_CKSUM"]), errno.ENOTSUP),
           (mbuf(udp(), flags=["IPV4", "UDP_CKSUM", "TUNNEL_GTP"]), errno.EINVAL)]
    with Puppet(driver, nic) as app:
        app.run(tx_offloads=[*CHECKSUMS, "TCP_TSO"])
        for packet, error in bad:
            assert app.refusal("send", packets=[mbuf(udp()), packet], prepare=True) == error
            assert app.send([packet, udp()]) == 2
            assert app.frames() == [udp()]
        assert app.stats()["oerrors"] == len(bad)
        for flag in "VLAN", "QINQ", "OUTER_UDP_CKSUM":
            packet = mbuf(udp(), flags=[flag])
            assert app.refusal("send", packets=[packet], prepare=True) == errno.ENOTSUP


@pytest.mark.parametrize("nic", ["cx5", "cx4lx", "cx3pro"])
def test_the_advertised_segments_fit_behind_the_longest_header(nic):
    l4 = TCP(seq=1000, flags="PA", options=[("NOP", None)] * 40)
    with Puppet(OURS, nic) as app:
        app.run(tx_offloads=[*CHECKSUMS, "TCP_TSO", *TUNNELS])
        app.promiscuous()
        count = app.info()["tx_segments"]
        cuts = range(200, 200 + 10 * (count - 1), 10)
        packet = request(6, l4, payload(1000), "VXLAN", cuts, tso_segsz=1000)
        assert app.send([packet], prepare=True) == 1
        assert app.frames() == [build(6, l4, payload(1000), "VXLAN")]


@ours_on("cx5", "cx3")
def test_fast_free(driver, nic):
    with Puppet(driver, nic) as app:
        app.make_pool(pool="sent", size=200)
        app.run(tx_offloads=["MBUF_FAST_FREE", *CHECKSUMS], tx={"descs": 64})
        for lap in range(20):
            # A chain ends fast free, which would put it back whole.
            packets = [mbuf(udp(90, seed), [30] * (lap == 15)) for seed in range(20)]
            assert app.send(packets, pool="sent") == 20
            assert app.frames() == [udp(90, seed) for seed in range(20)]
        app.stop()
        assert app.mbufs_in_use(pool="sent") == 0
