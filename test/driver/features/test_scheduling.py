# SPDX-License-Identifier: BSD-3-Clause
"""Clocks, Rx timestamps in either format, and packets that wait for their time to be sent."""

import errno
import time

import pytest
from scapy.layers.inet import UDP

from support import harness, offloads
from support.frames import payload, udp, with_tag
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import Puppet, mbuf
from support.timing import MS, SECOND, US, after, numbered, stop_clock

SCHEDULING = "SEND_ON_TIMESTAMP"
FRAME = udp()
# How many ticks each clock makes in 32 ns
TICKS = {"cx7": 32, "cx7,real-time-only": 32, "cx7,free-running": 5}
HORIZON = 3999 * MS


def start(app, *more, descs=256):
    """Returns the time at which the clock stands."""
    app.register_send_time()
    app.run(rx_offloads=["TIMESTAMP"], tx_offloads=[SCHEDULING, *more], rx={"descs": 512},
            tx={"descs": descs})
    return stop_clock(app)


def mistimed(app):
    xstats = app.xstats()
    counts = {kind: xstats[f"tx_pp_timestamp_{kind}_errors"]
              for kind in ("past", "future", "order")}
    return {kind: count for kind, count in counts.items() if count}


@on("cx6dx", "cx7", "cx7,real-time-only")
def test_a_real_time_clock_stamps_nanoseconds_since_1970(driver, nic):
    began = time.time_ns()
    with Puppet(driver, nic) as app:
        app.run(rx_offloads=["TIMESTAMP"])
        first = stop_clock(app)
        assert began < first < time.time_ns()
        for steps in range(1, 4):  # At least one of these carries into the seconds.
            app.advance_clock(ns=400 * MS + 1)
            assert stop_clock(app) == first + steps * (400 * MS + 1)


@ours_on("cx5", "cx6dx", *TICKS)
@pytest.mark.parametrize("devargs", ["", "mprq_en=1,rxqs_min_mprq=1"])
def test_the_clock_is_read_in_the_unit_of_the_timestamps(driver, nic, devargs):
    with Puppet(driver, nic, devargs=devargs) as app:
        app.run(rx_offloads=["TIMESTAMP"])
        for _ in range(2):
            assert stop_clock(app) == app.read_clock()
            app.advance_clock(ns=30 * SECOND + 1)


def test_a_removed_adapter_has_no_time():
    with Puppet(OURS, "cx7") as app:
        app.run()
        app.unplug()
        harness.wait_for(app.is_removed, "the removal")
        assert app.refusal("read_clock") == errno.EIO


@on("cx6dx", "cx7")
def test_only_an_adapter_that_can_wait_offers_scheduling(driver, nic):
    with Puppet(driver, nic) as app:
        assert (SCHEDULING in app.info()["tx_offloads"]) == (nic == "cx7")


@on(*TICKS)
def test_each_packet_leaves_at_its_time(driver, nic):
    """The gaps are long enough for the times to wrap around the adapter's mask."""
    frames, gap = numbered(12), 32 * 30 * MS
    with Puppet(driver, nic) as app:
        now = start(app)
        times = [now + (1 + index) * gap * TICKS[nic] // 32 for index in range(len(frames))]
        assert app.send(mbuf(frame, send_at=at) for frame, at in zip(frames, times)) == len(frames)
        for frame, at in zip(frames, times):
            assert after(app, gap - 32) == []
            app.advance_clock(ns=32)
            assert [(packet.data, packet.timestamp) for packet in app.receive()] == [(frame, at)]
        assert app.model_waits() == len(frames)
        assert driver is STOCK or mistimed(app) == {}


@on("cx7")
def test_packets_without_a_time_follow_the_one_before(driver, nic):
    frames = numbered(40)
    with Puppet(driver, nic) as app:
        now = start(app)
        app.send([*frames[:3], mbuf(frames[3], send_at=now + US), *frames[4:38],
                  mbuf(frames[38], send_at=now + 2 * US), frames[39]])
        assert [after(app, ns) for ns in (0, US, US)] == [frames[:3], frames[3:38], frames[38:]]


@on("cx7")
def test_a_queue_without_the_offload_ignores_times(driver, nic):
    with Puppet(driver, nic) as app:
        app.register_send_time()
        app.run(rx_offloads=["TIMESTAMP"])
        app.send([mbuf(FRAME, send_at=stop_clock(app) + MS)])
        assert app.frames() == [FRAME]


def requests():
    """Packets of every kind, each with the frames that it becomes."""
    summed = (4, UDP(), payload(200))
    return [(mbuf(udp(300)), [udp(300)]), (mbuf(udp(900), [100, 500]), [udp(900)]),
            (offloads.request(*summed), [offloads.build(*summed)]),
            (offloads.request(*summed, "VXLAN"), [offloads.build(*summed, "VXLAN")]),
            (mbuf(FRAME, flags=["VLAN"], vlan_tci=7), [with_tag(FRAME, 7)]),
            offloads.large_send(4, 3000, 1000), (mbuf(FRAME), [FRAME])]


@pytest.mark.parametrize("driver, devargs", [
    (STOCK, ""), *((OURS, devargs) for devargs in (
        "", "txq_mpw_en=0", "txqs_min_inline=0", "txq_inline_min=18", "txq_inline_min=100"))])
def test_every_kind_of_packet_can_wait_from_every_slot(driver, devargs):
    kinds = requests()
    with Puppet(driver, "cx7", devargs=devargs) as app:
        now = start(app, *offloads.CHECKSUMS, "OUTER_IPV4_CKSUM", "TCP_TSO", "VLAN_INSERT",
                    descs=64 if driver is OURS else 256)
        for turn in range(20):
            burst = [kinds[(turn + index // 2) % len(kinds)] for index in range(5 + turn % 4)]
            assert app.send({**packet, "send_at": now + (1 + index) * US}
                            for index, (packet, _) in enumerate(burst)) == len(burst)
            assert app.frames() == []
            assert [after(app, US) for _ in burst] == [frames for _, frames in burst]
            now += len(burst) * US


@pytest.mark.parametrize("devargs", ["", "txqs_min_inline=0", "txq_inline_min=18"])
def test_each_descriptor_can_hold_a_waiting_packet(devargs):
    frames = numbered(70, 400)
    with Puppet(OURS, "cx7", devargs=devargs) as app:
        now = start(app, descs=64)
        for _ in range(3):
            now += MS
            assert app.send([mbuf(frame, send_at=now) for frame in frames]) == 64
            assert app.send([mbuf(FRAME, send_at=0)]) == 0
            assert after(app, MS) == frames[:64]
        assert app.model_waits() == 3 * 64 and mistimed(app) == {}


def test_a_packet_that_finds_no_room_leaves_no_wait_behind():
    frame = udp(400)
    with Puppet(OURS, "cx7") as app:
        now = start(app, "MULTI_SEGS", descs=64)
        taken = app.send([mbuf(frame, range(20, 400, 10), send_at=now + US * index)
                          for index in range(1, 30)])
        assert 0 < taken < 29 and after(app, MS) == [frame] * taken
        assert app.model_waits() == taken
        app.send([mbuf(frame, send_at=app.read_clock() + US)])
        assert after(app, US) == [frame] and mistimed(app) == {}


def test_a_packet_that_is_dropped_still_holds_back_its_followers():
    with Puppet(OURS, "cx7") as app:
        now = start(app)
        assert app.send([mbuf(FRAME[:10], send_at=now + US), FRAME]) == 2
        assert [after(app, 0), after(app, US)] == [[], [FRAME]]
        assert app.stats()["oerrors"] == 1


@pytest.mark.parametrize("late", [1, 5 * SECOND, 3600 * SECOND + 7 * SECOND])
def test_a_late_packet_leaves_at_once_and_is_counted(late):
    """The adapter would take a time that is 5 s past for one that is 3 s ahead."""
    with Puppet(OURS, "cx7") as app:
        now = start(app)
        app.send([mbuf(FRAME, send_at=now - late)] * 3 + [mbuf(FRAME, send_at=now)])
        assert app.frames() == [FRAME] * 4 and mistimed(app) == {"past": 3}
        app.stop()
        app.tx_setup()
        assert mistimed(app) == {"past": 3}
        app.reset_xstats()
        assert mistimed(app) == {}


@pytest.mark.parametrize("ahead, counts", [
    (HORIZON, {}), (HORIZON + 1, {"future": 1}), (5 * SECOND, {"future": 1}),
    (10**6 * SECOND, {"future": 1})])
def test_a_far_away_time_is_capped_and_counted(ahead, counts):
    with Puppet(OURS, "cx7") as app:
        app.send([mbuf(FRAME, send_at=start(app) + ahead)])
        assert [after(app, HORIZON - 1), after(app, 1)] == [[], [FRAME]]
        assert mistimed(app) == counts


def test_a_time_out_of_order_is_counted_and_delays_nothing():
    """When the last packet's turn comes, the adapter would take its time for one yet to come."""
    frames = numbered(3)
    with Puppet(OURS, "cx7") as app:
        now = start(app)
        app.send([mbuf(frame, send_at=now + seconds * SECOND)
                  for frame, seconds in zip(frames, (3, 6, 1))])
        assert [after(app, 3 * SECOND) for _ in range(2)] == [frames[:1], frames[1:]]
        assert mistimed(app) == {"order": 1}


@pytest.mark.parametrize("nic, skew", [("cx7", 320), ("cx7", -320), ("cx7,free-running", 320)])
def test_tx_skew_sends_earlier_by_so_many_nanoseconds(nic, skew):
    with Puppet(OURS, nic, devargs=f"tx_pp=500,tx_skew={skew}") as app:
        app.send([mbuf(FRAME, send_at=start(app) + 100 * TICKS[nic])])
        assert [after(app, 3200 - skew - 32), after(app, 32)] == [[], [FRAME]]


@pytest.mark.parametrize("nic, cause", [("cx6dx", "the adapter cannot wait on time"),
                                        ("cx3", "the adapter cannot wait on time"),
                                        ("cx7,no-clock", "the kernel hides the adapter's clock")])
def test_tx_pp_is_refused_where_only_a_clock_queue_would_do(nic, cause):
    with Puppet(OURS, nic, devices=[]) as app:
        app.refusal("probe", device=OURS.device(0, "tx_pp=500"))
        assert f"devarg tx_pp needs a clock queue, since {cause}" in app.log
        assert app.model_objects() == 0


def test_tx_skew_alone_only_warns_on_an_adapter_that_cannot_wait():
    with Puppet(OURS, "cx6dx", devargs="tx_skew=5") as app:
        assert "the adapter has no use for devarg tx_skew" in app.log


def test_packets_wait_even_if_the_clock_is_hidden():
    with Puppet(OURS, "cx7,no-clock") as app:
        app.send([mbuf(FRAME, send_at=start(app) + MS)])
        assert [after(app, MS - 1), after(app, 1)] == [[], [FRAME]]
        assert app.refusal("read_clock") == errno.ENOTSUP and mistimed(app) == {}


def fail_queue(app):
    app.fault(spec="tx-queue-error")
    app.step()
    app.clear_faults()
    # The driver hears of the error on another thread.
    harness.wait_for(lambda: app.send([]) == 0 and app.stats()["oerrors"] > 0, "a recovery")


def restart_queue(app):
    app.tx_stop()
    app.tx_start()


def restart_port(app):
    app.stop()
    app.start()


@pytest.mark.parametrize("interrupt", [restart_port, restart_queue, fail_queue])
def test_packets_that_wait_are_freed_and_counted_when_their_queue_ends(interrupt):
    frames = numbered(5)
    with Puppet(OURS, "cx7") as app:
        now = start(app)
        in_use = app.mbufs_in_use()
        app.send([mbuf(frame, send_at=now + index * 3 * SECOND)
                  for index, frame in enumerate(frames)])
        assert app.frames() == frames[:1]
        interrupt(app)
        stats = app.stats()
        assert (stats["opackets"], stats["obytes"], stats["oerrors"]) == (1, 64, 4)
        # The new SQ owes nothing to the old one's times.
        app.send([mbuf(FRAME, send_at=now + MS)])
        assert [after(app, 0), after(app, MS), after(app, 20 * SECOND)] == [[], [FRAME], []]
        assert mistimed(app) == {}
        app.send([mbuf(FRAME, send_at=app.read_clock() + SECOND)])
        assert app.mbufs_in_use() <= in_use + 64
        app.stop()
        app.close()
        assert app.mbufs_in_use() == 0
