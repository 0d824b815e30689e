# SPDX-License-Identifier: BSD-3-Clause
"""Starting, stopping and replacing single queues; looking into them; waiting on them."""

import errno
import random

import pytest

from support.frames import udp
from support.ports import OURS, RX_PATHS, STOCK, on, ours_on
from support.puppet import Puppet

RSS_UDP = 1 << 5
AVAILABLE, DONE, UNAVAILABLE = 0, 1, 2
FULL = 0
FLOWS = [udp(64, seed) for seed in range(64)]


def spread(app, queues):
    """Injects every flow, and returns what each queue received."""
    app.inject(FLOWS)
    return [app.frames(queue=queue) for queue in queues]


def test_the_stock_driver_stops_and_starts_queues():
    with Puppet(STOCK, "cx5", devargs="rx_vec_en=0") as app:
        app.run()
        app.rx_stop()
        app.tx_stop()
        app.inject([udp(60)])
        app.rx_start()
        app.tx_start()
        app.send([udp(70)])
        assert app.frames() == [udp(70)]


@pytest.mark.parametrize("nic, devargs, queue", RX_PATHS)
@pytest.mark.parametrize("mtu", [1500, 5000])
def test_queues_stop_and_start_anywhere_in_their_rings(nic, devargs, queue, mtu):
    rng = random.Random(3)
    shared = bool(queue) or "srq" in devargs
    with Puppet(OURS, nic, devargs=devargs, compress="mixed") as app:
        app.run(mtu=mtu, rx_offloads=["SCATTER"], rx={**queue, "descs": 128}, tx={"descs": 64})
        received = 0
        for _ in range(16):
            frames = FLOWS[:rng.randrange(2, 20)]
            assert app.send(frames) == len(frames)
            taken = len(frames) if shared else rng.randrange(1, len(frames))
            assert app.frames(count=taken) == frames[:taken]
            received += taken
            app.rx_stop()
            app.tx_stop()
            assert not app.rx_info()["started"] and not app.tx_info()["started"]
            assert shared or app.mbufs_in_use() == 0
            app.inject([udp(99)])
            assert app.send([udp()]) == 0 and app.frames() == []
            app.rx_start()
            app.tx_start()
            assert app.frames() == []
        assert app.stats()["ipackets"] == received
        app.stop()
        assert app.mbufs_in_use() == 0


@ours_on("cx5", "cx3")
def test_deferred_and_stopped_queues_leave_the_others_alone(driver, nic):
    with Puppet(driver, nic) as app:
        app.prepare(rx_queues=4, tx_queues=2, rss_types=RSS_UDP)
        app.rx_setup(queue=2, deferred=True)
        app.tx_setup(queue=1, deferred=True)
        for _ in range(2):
            app.start()
            assert app.rx_info(queue=2)["deferred"] and not app.rx_info(queue=2)["started"]
            assert app.mbufs_in_use() == 3 * 256
            assert app.send([udp()], queue=1) == 0
            before = spread(app, range(4))
            app.rx_start(queue=2)
            app.tx_start(queue=1)
            everything = spread(app, range(4))
            assert all(everything) and sum(map(len, everything)) == len(FLOWS)
            assert before == [*everything[:2], [], everything[3]]
            app.rx_stop(queue=0)
            assert spread(app, range(4)) == [[], *everything[1:]]
            assert app.send(everything[2], queue=1) == len(everything[2])
            assert app.frames(queue=2) == everything[2]
            app.stop()
            assert app.mbufs_in_use() == 0


@ours_on("cx5", "cx3")
def test_a_queue_that_lacks_mbufs_starts_later(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx={"deferred": True})
        app.hoard(leave=100)
        assert app.refusal("rx_start") == errno.ENOMEM
        assert "needs 256 mbufs, but pool default has 100 free" in app.log
        app.hoard()
        app.rx_start()
        assert spread(app, [0]) == [FLOWS]


def test_connectx3_sets_up_only_tx_queues_while_running():
    with Puppet(OURS, "cx3") as app:
        app.run()
        app.tx_stop()
        app.tx_setup(descs=64)
        app.tx_start()
        app.send(FLOWS)
        assert app.frames() == FLOWS and app.tx_info()["descs"] == 64
        app.rx_stop()
        assert app.refusal("rx_setup") == errno.EBUSY


@ours_on("cx5", "cx4lx")
def test_queues_are_set_up_while_the_others_run(driver, nic):
    with Puppet(driver, nic) as app:
        app.make_pool(pool="other")
        app.make_pool(pool="short", room=500)
        app.run(rx_queues=4, tx_queues=2, rss_types=RSS_UDP)
        expected, objects = spread(app, range(4)), app.model_objects()
        assert app.refusal("rx_setup", queue=1) == errno.EBUSY
        app.inject(FLOWS)
        app.rx_stop(queue=1)
        app.tx_stop(queue=1)
        assert app.refusal("rx_setup", queue=1, pool="short") == errno.EINVAL
        app.rx_setup(queue=1, descs=64, offloads=["UDP_CKSUM"])
        app.rx_setup(queue=1, descs=512, offloads=["UDP_CKSUM"])
        app.tx_setup(queue=1, descs=1024)
        app.rx_start(queue=1)
        app.tx_start(queue=1)
        assert [app.frames(queue=queue) for queue in range(4)] == [expected[0], [], *expected[2:]]
        assert (app.rx_info(queue=1)["descs"], app.tx_info(queue=1)["descs"]) == (512, 1024)
        assert spread(app, range(4)) == expected
        app.send(expected[1], queue=1)
        assert all("L4_CKSUM_GOOD" in packet.flags for packet in app.receive(queue=1))
        assert app.model_objects() == objects
        # A set-up that fails leaves no queue, and the port can still stop.
        app.rx_stop(queue=3)
        assert app.refusal("rx_setup", queue=3, pool="short") == errno.EINVAL
        app.stop()
        assert app.mbufs_in_use() == 0
        app.remove()
        assert app.model_objects() == 0


@pytest.mark.parametrize("driver, nic", [(STOCK, "cx5"), (OURS, "cx5"), (OURS, "cx3")],
                         ids=["stock", "cx5", "cx3"])
def test_rx_count_and_descriptor_status(driver, nic):
    devargs = "rx_vec_en=0" if driver is STOCK else ""
    with Puppet(driver, nic, devargs=devargs, compress="mixed") as app:
        app.run()
        assert (app.rx_count(), app.rx_status(offset=0)) == (0, AVAILABLE)
        app.inject(FLOWS)
        for left in range(len(FLOWS), 0, -8):
            assert app.rx_count() == left
            assert [app.rx_status(offset=left - 1), app.rx_status(offset=left)] == [DONE, AVAILABLE]
            assert len(app.frames(count=8)) == 8
        assert app.refusal("rx_status", offset=4096) == errno.EINVAL
        if driver is OURS:
            app.inject(FLOWS[:1])
            app.frames()
            assert app.rx_status(offset=255) == UNAVAILABLE


@pytest.mark.parametrize("driver, nic", [(STOCK, "cx5"), (OURS, "cx5"), (OURS, "cx3")],
                         ids=["stock", "cx5", "cx3"])
def test_tx_descriptor_status(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(tx={"descs": 128})
        assert app.tx_status(offset=0) == DONE
        app.send(FLOWS, step=False)
        # ethdev counts from the place of the next packet, and net_mlx5 from the oldest packet.
        offsets = list(range(128))[::1 if driver is STOCK else -1]
        assert [app.tx_status(offset=offsets[i]) for i in (0, 63, 64)] == [FULL, FULL, DONE]
        app.step()
        # Up to 31 packets can have gone without a completion.
        assert app.tx_status(offset=offsets[31]) == DONE


@ours_on("cx5", "cx4lx", "cx3")
def test_cleanup_returns_every_sent_mbuf(driver, nic):
    with Puppet(driver, nic) as app:
        app.make_pool(pool="sent")
        app.run(tx={"descs": 64})
        assert app.tx_cleanup() == 0
        for count in [1, 5, 31, 33, 40] * 8:
            assert app.send(FLOWS[:count], pool="sent") == count
            assert app.frames() == FLOWS[:count]
            freed = app.tx_cleanup(count=3)
            # The stepped device answers the request only after the call.
            app.step()
            freed += app.tx_cleanup(count=2)
            assert 0 < freed <= 5 and app.mbufs_in_use(pool="sent") == count - freed
            freed += app.tx_cleanup()
            app.step()
            assert freed + app.tx_cleanup() == count
            assert app.mbufs_in_use(pool="sent") == 0
        assert app.frames() == [] and app.stats()["oerrors"] == 0


@on("cx5", "cx3")
def test_rx_interrupts(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=2, rss_types=RSS_UDP, rx_interrupts=True)
        frames = [received[0] for received in spread(app, range(2))]
        for queue in range(2):
            app.rx_listen(queue=queue)
        for queue in [0, 1, 1, 0, 0, 0, 0]:
            app.rx_arm(queue=queue)
            app.step()
            assert app.rx_wait() == []
            app.inject([frames[queue]])
            assert app.rx_wait(milliseconds=60000) == [queue]
            app.rx_disarm(queue=queue)
            app.inject([frames[queue]])
            assert app.rx_wait() == []
            assert app.frames(queue=queue) == [frames[queue]] * 2
        app.stop()


@pytest.mark.parametrize("nic, devargs, queue", RX_PATHS)
def test_a_packet_from_before_arming_interrupts_also_after_a_restart(nic, devargs, queue):
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(rx=queue)
        assert app.refusal("rx_arm") == errno.EINVAL
        app.stop()
        app.prepare(rx=queue, rx_interrupts=True)
        for _ in range(2):
            app.start()
            app.rx_listen()
            for _ in range(2):
                app.inject([udp()])
                app.rx_arm()
                app.step()
                assert app.rx_wait(milliseconds=60000) == [0]
                assert app.frames() == [udp()]
            app.stop()
        app.remove()
        assert app.model_objects() == 0


@ours_on("cx5", "cx6dx", "cx3")
def test_the_monitor_address_changes_with_the_next_packet(driver, nic):
    with Puppet(driver, nic, compress="full") as app:
        app.run(rx={"descs": 16})
        for count in [1, 5, 3, 8] * 4:
            app.monitor()
            assert not app.monitor_fires()
            app.inject(FLOWS[:count])
            assert app.monitor_fires()
            assert len(app.frames(count=1)) == 1
            app.monitor()
            assert app.monitor_fires() == (count > 1)
            app.frames()


@pytest.mark.parametrize("nic, mode", [("cx5", "Enhanced MPW"), ("cx4lx", "SEND"), ("cx3", "SEND")])
def test_burst_modes(nic, mode):
    with Puppet(OURS, nic, devargs="rx_vec_en=0") as app:
        app.run()
        app.send(FLOWS)
        assert app.frames() == FLOWS
        assert (app.rx_info()["mode"], app.tx_info()["mode"]) == ("Scalar", mode)
        counters = app.model_counters()
        assert (counters["tx_empw_wqes"] > 0) == (mode != "SEND")
        assert counters["tx_inlined"] == (len(FLOWS) if nic == "cx4lx" else 0)
