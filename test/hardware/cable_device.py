# SPDX-License-Identifier: BSD-3-Clause
"""What the model's tests can show only by stepping it, shown by waiting."""

import json

import pytest

from hardware.cable import wait_for
from support import harness
from support.frames import udp
from support.kernel_view import needs_admin
from support.puppet import Puppet
from support.steering import GROUP, OTHER, RSS_ALL, Frame, deliver, queues_of

only_ours, mlx5 = pytest.mark.only_ours, pytest.mark.family("mlx5")
FRAMES = [udp(64, seed) for seed in range(40)]


def test_a_second_address(cable):
    frames = [Frame(), Frame(mac=OTHER), Frame(mac=GROUP)]
    with cable() as app:
        app.run()
        assert queues_of(app, frames) == [0, None, None]
        app.add_mac(mac=OTHER)
        app.set_multicast(macs=[GROUP])
        assert queues_of(app, frames) == [0, 0, 0]
        app.remove_mac(mac=OTHER)


@only_ours
@pytest.mark.family("mlx4")
def test_vlan_0_is_not_untagged(cable):
    frames = [Frame(), Frame(vlan=0), Frame(vlan=5)]
    with cable() as app:
        app.run(rx_offloads=["VLAN_FILTER"])
        assert queues_of(app, frames) == [0, 0, 0]
        app.vlan_filter(id=0)
        assert queues_of(app, frames) == [None, 0, None]


@only_ours
def test_overlapping_multicast_rules(cable):
    frames = [Frame(mac=GROUP, l4=l4, src=src, dst=dst) for l4 in ("udp", "tcp", None)
              for src, dst in (("10.0.0.1", "224.0.0.7"), ("fd00::1", "ff02::7"))]
    with cable() as app:
        app.run(rx_queues=2, rss_types=RSS_ALL)
        app.all_multicast()
        assert [packet.hash for _, packet in deliver(app, frames, 2)] == [
            frame.hash(RSS_ALL) for frame in frames]


def test_timestamps(cable):
    with cable() as app:
        app.run(rx_offloads=["TIMESTAMP"])
        before = app.read_clock()
        app.inject(FRAMES)
        stamps = [before, *(packet.timestamp for packet in app.receive())]
        assert len(stamps) == 1 + len(FRAMES) and stamps == sorted(stamps)
        wait_for(lambda: app.read_clock() >= stamps[-1], "the clock to pass the last timestamp")


def test_buffer_split(cable):
    with cable() as app:
        app.make_pool(pool="headers", room=128)
        app.run(rx_offloads=["BUFFER_SPLIT", "SCATTER"],
                rx={"split": [{"pool": "headers", "length": 42}, {"pool": "default"}]})
        app.inject([udp(1000)])
        packet, = app.receive()
        assert [segment["data"] for segment in packet.segments] == [udp(1000)[:42], udp(1000)[42:]]


@only_ours
def test_an_oversize_frame_costs_one_buffer(cable, ends):
    ends[0].prepare()  # net_mlx5 lowers the interface's MTU, which has to let the frame in.
    with cable() as app:
        app.run()
        app.inject([*FRAMES, udp(3000), udp(3000), *FRAMES])
        assert app.frames() == FRAMES * 2 and app.stats()["ierrors"] == 2


@only_ours
def test_the_kernel_allows_the_largest_mtu(cable, ends):
    (link,) = json.loads(harness.run(["ip", "-d", "-j", "link", "show", ends[0].name]).stdout)
    with cable() as app:
        assert app.info()["max_mtu"] == link["max_mtu"]


def test_short_frames(cable):
    """Only an adapter that wants 18 bytes inlined may cost a shorter frame, which is counted."""
    with cable() as app:
        app.run()
        for length in range(14, 20):
            short = (udp()[:12] + b"\x88\xb5" + bytes(range(1, 6)))[:length]
            errors = app.stats()["oerrors"]
            assert Puppet.send(app, [short, udp(60)]) == 2
            app.fence(0)
            dropped = app.stats()["oerrors"] - errors
            assert not dropped or length < 18
            *arrived, last = app.frames(port=app.far)
            assert [frame[:length] for frame in arrived] == [short][dropped:] and last == udp(60)


@mlx5
def test_an_empty_ring_counts_misses(cable):
    with cable() as app:
        app.run(rx={"descs": 64})
        app.put(FRAMES * 4)
        wait_for(lambda: app.stats()["imissed"] >= 4 * len(FRAMES) - 64, "imissed")
        app.inject([])
        assert 0 < len(app.frames()) <= 64


@only_ours
def test_tx_done_cleanup(cable):
    with cable() as app:
        app.make_pool(pool="sent", size=127)
        app.run(tx={"descs": 64})
        for count in [1, 5, 31, 33, 40] * 2:
            assert Puppet.send(app, FRAMES[:count], pool="sent") == count
            wait_for(lambda: app.tx_cleanup() >= 0 and app.mbufs_in_use(pool="sent") == 0,
                     "the sent mbufs")
            app.fence(0)
            assert app.frames(port=app.far) == FRAMES[:count]


def test_rx_interrupts(cable):
    with cable() as app:
        app.run(rx_interrupts=True)
        app.rx_listen()
        for frame in FRAMES[:5]:
            app.rx_arm()
            app.put([frame])
            assert app.rx_wait(milliseconds=20000) == [0]
            app.rx_disarm()
            app.inject([])
            assert app.frames() == [frame] and app.rx_wait() == []
        app.stop()


@only_ours
@pytest.mark.parametrize("ring", [pytest.param("cyclic", marks=mlx5), "list"])
def test_a_member_leaves_a_busy_ring(cable, ring):
    with cable(f"srq={ring}", members=2) as app:
        for port in 0, 1:
            app.run(port=port, rx={"share_group": 1, "descs": 64, "free_thresh": 1})
        app.flood(port=app.far, pool="far", polled=0,
                  frame=bytes.fromhex(app.address(port=1)) + udp()[6:])
        for _ in range(20):
            seen = app.flooded()
            wait_for(lambda: app.flooded() > seen + 100, "the member's frames")
            app.stop(port=1)
            app.start(port=1)
        app.end_flood()
        app.inject([])
        app.receive()
        # A ring that has lost a WQE no longer holds this many.
        frames = (FRAMES * 2)[:64 - (ring == "list")]
        app.put(frames)
        wait_for(lambda: app.rx_count() >= len(frames), "a full ring")
        assert app.frames()[:40] == FRAMES


@only_ours
@needs_admin
@pytest.mark.hugepages
def test_a_secondary_sends(cable, processes):
    """The primary sends no fence, since its doorbell would make up for a lost one."""
    app = cable(eal=[*harness.eal_args(memory=[]), *harness.MLXRING.load_args])
    app.command = [*processes.mounting, *app.command]
    with app:
        app.run()
        app.fence(app.far)
        processes.pid = app.process.pid
        with processes.secondary() as secondary:
            for _ in range(8):  # more than a lap of the ring
                assert secondary.send(FRAMES) == len(FRAMES)
                arrived = []
                wait_for(lambda: arrived.extend(app.frames(port=app.far))
                         or len(arrived) >= len(FRAMES), "the secondary's frames")
                assert arrived == FRAMES


def test_link_events(cable):
    """It ends when frames cross again, which may take seconds."""
    with cable() as app:
        app.run(lsc=True)
        app.watch_events()
        for up, event in (False, "0 down"), (True, "0 up"):
            app.set_link(up=up)
            assert app.event() == event
        app.fence(app.far)
        app.fence(0)
