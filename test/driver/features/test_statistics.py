# SPDX-License-Identifier: BSD-3-Clause
"""Basic, per-queue and extended statistics."""

import pytest

from support import releases
from support.frames import udp
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import Puppet
from support.steering import BROADCAST

RSS_UDP4 = 1 << 5


def counted(stats):
    return {key: value for key, value in stats.items() if not key.startswith("mlxring_") and value}


def per_queue(xstats, side, name):
    return [xstats[f"{side}_q{queue}_{name}"] for queue in range(4)]


@on("cx5", "cx3")
def test_each_queue_counts_and_resets(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=4, tx_queues=4, rss_types=RSS_UDP4)
        sent = [[udp(64 + seed, seed + 16 * queue) for seed in range(8 + queue)]
                for queue in range(4)]
        for queue, frames in enumerate(sent):
            assert app.send(frames, queue=queue) == len(frames)
        received = [app.frames(queue=queue) for queue in range(4)]
        assert all(received) and sorted(sum(received, [])) == sorted(sum(sent, []))
        stats, xstats = app.stats(), app.xstats()
        for way, side, queues in (("i", "rx", received), ("o", "tx", sent)):
            packets = [len(frames) for frames in queues]
            sizes = [sum(map(len, frames)) for frames in queues]
            assert per_queue(xstats, side, "packets") == packets
            assert per_queue(xstats, side, "bytes") == sizes
            assert (stats[f"{way}packets"], stats[f"{way}bytes"]) == (sum(packets), sum(sizes))
        app.reset_stats()
        assert counted(app.stats()) == {}
        assert per_queue(app.xstats(), "rx", "packets") == [0, 0, 0, 0]
        app.send([udp(100)], queue=3)
        assert per_queue(app.xstats(), "tx", "bytes") == [0, 0, 0, 100]


@ours_on("cx5", "cx3")
def test_counts_and_settings_survive_a_restart(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(mtu=2000)
        app.promiscuous(on=True)
        stranger = udp(2014, dst="02:00:00:00:00:77")
        for lap in (1, 2, 3):
            app.send([stranger])
            assert app.frames() == [stranger]
            app.stop()
            assert app.stats()["ibytes"] == app.stats()["obytes"] == lap * 2014
            app.start()


@on("cx5")
def test_frames_that_meet_an_empty_ring_are_missed(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx={"descs": 64})
        app.inject([udp()] * 100)
        missed = 100 - len(app.frames())
        assert app.stats()["imissed"] == app.model_counters()["rx_no_buffer"] == missed > 0
        if driver is OURS:
            assert app.xstats()["rx_out_of_buffer"] == missed
        app.reset_stats()
        assert app.stats()["imissed"] == 0
        if driver is OURS:
            assert app.xstats()["rx_out_of_buffer"] == missed
            app.reset_xstats()
            assert counted(app.xstats()) == {}


@on("cx5", "cx5,vf")
def test_port_counters(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.send([udp(500)])
        app.reset_xstats()
        app.send([udp(100), udp(200), udp(64, dst=BROADCAST)])
        app.inject([udp(70)])
        expected = {"tx_unicast_packets": 2, "tx_unicast_bytes": 300, "tx_broadcast_packets": 1,
                    "tx_broadcast_bytes": 64, "rx_unicast_packets": 3, "rx_unicast_bytes": 370,
                    "rx_broadcast_packets": 1, "rx_broadcast_bytes": 64, "rx_multicast_bytes": 0}
        if nic == "cx5":
            expected |= {"tx_phy_packets": 3, "tx_phy_bytes": 376, "rx_phy_packets": 4,
                         "rx_phy_bytes": 450}
        xstats = app.xstats()
        assert {name: xstats[name] for name in expected} == expected
        app.reset_xstats()
        left = counted(app.xstats())
        # net_mlx5 does not reset the basic statistics with the extended ones.
        assert left == {} if driver is OURS else not left.keys() & expected.keys()


@pytest.mark.parametrize("nic", ["cx5", "cx5,vf", "cx3"])
def test_names_are_the_stock_drivers_after_our_own(nic):
    names = {}
    for driver in (STOCK, OURS):
        with Puppet(driver, nic) as app:
            app.run()
            names[driver] = list(app.xstats())
    last_own = names[OURS].index("mlxring_packet_registered_bytes")
    assert names[OURS][last_own - 13] == "tx_q0_bytes"
    # net_mlx5 also counts for packet pacing, and reads one counter from a file that may be absent.
    stock = {name for name in names[STOCK] if not name.startswith("tx_pp_")}
    if nic != "cx3" and releases.STOCK_COUNTS_HAIRPIN_DROPS_APART:
        stock.remove("hairpin_out_of_buffer")
    more = {"rx_out_of_buffer"} if nic != "cx3" else {
        "rx_phy_packets", "rx_phy_bytes", "tx_phy_packets", "tx_phy_bytes",
        "rx_port_dropped_packets"}
    assert {name for name in names[OURS] if not name.startswith("mlxring_")} == {
        *stock, *more, "rx_stop_dropped_packets"}
