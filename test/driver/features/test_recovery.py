# SPDX-License-Identifier: BSD-3-Clause
"""A queue that the adapter puts in error returns to service by itself."""

import time

import pytest

from support import harness, logs
from support.frames import udp
from support.ports import OURS, RX_PATHS, ours_on
from support.puppet import Puppet, mbuf

FRAMES = [udp(64, seed) for seed in range(20)]
STRIDING = ("cx5", "mprq_en=1,rxqs_min_mprq=1", {"descs": 1024})


def poll(app, **request):
    """What arrives in as many polls as a recovery takes."""
    return [frame for _ in range(3) for frame in app.frames(**request)]


def check_all_back(app):
    app.stop()
    assert app.mbufs_in_use() == 0
    app.remove()
    assert app.model_objects() == 0


@pytest.mark.parametrize("nic, devargs, queue", [*RX_PATHS, STRIDING])
def test_rx_errors_cost_one_frame_each_and_one_line_in_all(nic, devargs, queue):
    with Puppet(OURS, nic, devargs=devargs, compress="mixed") as app:
        app.run(rx={"descs": 64, **queue})
        for at in range(1, len(FRAMES) + 1):
            app.fault(spec=f"rx-error,at={at}")
            app.inject(FRAMES[:at])
            assert poll(app) == FRAMES[:at - 1]
            app.inject(FRAMES)
            assert poll(app) == FRAMES
        assert app.stats()["ierrors"] == app.fault_counters()["rx_failed"] == len(FRAMES)
        line, = logs.messages(app.log)
        assert line.endswith("rxq 0 stopped on a buffer outside registered memory (syndrome 0x4); "
                             "restarting it")
        check_all_back(app)


@ours_on("cx5", "cx3")
def test_rx_recovers_from_a_flush_with_a_dry_pool(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(mtu=4000, rx_offloads=["SCATTER"])
        app.fault(spec="rx-queue-error")
        app.step()
        app.step()
        assert app.frames() == []
        app.hoard(leave=0)
        assert poll(app) == []
        app.inject(FRAMES[:5])
        assert poll(app) == FRAMES[:5]
        app.hoard()
        assert poll(app) == []
        app.inject([udp(4000)] * 100)
        assert poll(app) == [udp(4000)] * 100
        assert app.stats()["ierrors"] == 0
        check_all_back(app)


@ours_on("cx5", "cx3")
def test_a_failed_queue_does_not_sleep_for_ever(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx={"descs": 16}, rx_interrupts=True)
        app.rx_listen()
        app.fault(spec="rx-error")
        app.inject(FRAMES[:1])
        app.step()
        assert app.frames() == []
        app.monitor()
        assert app.monitor_fires()
        app.rx_arm()
        app.inject(FRAMES[:1])
        assert app.rx_wait(milliseconds=60000) == [0] and app.frames() == FRAMES[:1]


@pytest.mark.parametrize("devargs", ["", "srq=list"])
def test_the_other_members_receive_while_one_recovers(devargs):
    devices = harness.mlxring_members(2, devargs=devargs)
    other = udp(dst="02:00:00:ff:5e:01")
    with Puppet(OURS, "cx5", devices=devices) as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1})
        app.fault(spec="rx-error")
        app.inject([udp(), other, other])
        app.fault(spec="command,only=modify,count=all")
        assert poll(app, port=1) == [other] * 2
        app.inject([udp(), other])
        assert poll(app) == [other]
        app.clear_faults()
        deadline = time.monotonic() + harness.TIMEOUT
        while udp() not in poll(app, port=1):
            assert time.monotonic() < deadline
            app.inject([udp()])
        assert [app.stats(port=port)["ierrors"] for port in range(2)] == [1, 0]


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", "srq=list"), ("cx3", "srq=list")])
def test_a_member_that_fails_silently_restarts_unpolled(nic, devargs):
    other = udp(dst="02:00:00:ff:5e:01")
    with Puppet(OURS, nic, devices=harness.mlxring_members(2, devargs=devargs)) as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1})
        for _ in range(3):
            app.fault(spec="rx-queue-error,queue=0")
            app.step()
            deadline = time.monotonic() + harness.TIMEOUT
            while app.rx_count() == 0:
                assert time.monotonic() < deadline
                app.inject([udp()])
            app.inject([other, *FRAMES])
            assert app.frames() == [udp(), other, *FRAMES]
        assert app.fault_counters()["injected"] == 3
        assert logs.messages(app.log) == ["port 0 rxq 0 stopped on an error event; restarting it"]


@pytest.mark.parametrize("devargs, fault, lost", [
    ("", "field=count,value=100000", len(FRAMES)), ("srq=list", "field=format,value=3", 1)])
def test_a_shared_ring_passes_over_a_false_block(devargs, fault, lost):
    devices = harness.mlxring_members(2, devargs=devargs)
    frames = [*FRAMES, udp(dst="02:00:00:ff:5e:01")]
    with Puppet(OURS, "cx5", devices=devices, compress="full") as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1, "descs": 64, "free_thresh": 1})
        for _ in range(10):
            app.fault(spec=f"corrupt,side=rx,{fault}")
            app.inject(FRAMES)
            assert poll(app) == FRAMES[lost:]
            # A ring that had lost a WQE would not hold these.
            app.inject(frames * 3)
            assert poll(app, port=1) == frames * 3
        assert app.stats()["ierrors"] <= 10 * lost and len(logs.messages(app.log)) <= 1
        app.stop(port=1)
        app.stop()
        assert app.mbufs_in_use() == 0


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx5", "txqs_min_inline=0"), ("cx4lx", ""),
                                          ("cx3", "")])
def test_tx_errors_count_exactly_the_packets_that_were_lost(nic, devargs):
    packets = [mbuf(frame, [30] * (index % 7 == 6)) for index, frame in enumerate(FRAMES)]
    with Puppet(OURS, nic, devargs=devargs) as app:
        app.run(tx_offloads=["MULTI_SEGS"], tx={"descs": 128})
        offered = delivered = 0
        for at in [*range(1, 9)] * 2:
            app.fault(spec=f"tx-error,at={at}")
            offered += sum(app.send(packets, step=False) for _ in range(3))
            app.step()
            app.step()
            frames = app.frames()
            assert frames == (FRAMES * 3)[:len(frames)] and len(frames) < 60
            assert app.send(packets) == 0
            assert app.send(packets) == len(packets)
            assert app.frames() == FRAMES
            offered, delivered = offered + len(packets), delivered + len(frames) + len(packets)
            assert app.stats()["oerrors"] == offered - delivered
        assert len(logs.messages(app.log)) == 1
        check_all_back(app)


@ours_on("cx5", "cx3")
def test_tx_recovers_from_a_flush(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="tx-queue-error")
        app.step()
        taken = []
        frames = harness.wait_for(lambda: taken.append(app.send(FRAMES)) or app.frames(),
                                  "the queue to recover")
        assert frames == FRAMES and app.stats()["opackets"] == len(FRAMES)
        assert app.stats()["oerrors"] == sum(taken) - len(FRAMES)
        check_all_back(app)


@ours_on("cx5", "cx3")
def test_a_refused_reset_is_tried_again_less_and_less_often(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="tx-error")
        app.send(FRAMES)
        app.fault(spec="command,only=modify,count=all")
        assert [app.send(FRAMES) for _ in range(200)] == [0] * 200
        assert 1 < len(logs.messages(app.log)) < 50
        app.clear_faults()
        harness.wait_for(lambda: app.send(FRAMES), "the queue to take frames")
        assert app.frames() == FRAMES
        check_all_back(app)


@ours_on("cx5", "cx3")
def test_a_queue_in_error_stops_and_starts_unpolled(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.fault(spec="rx-queue-error")
        app.fault(spec="tx-queue-error")
        app.step()
        for action in "rx_stop", "tx_stop", "rx_start", "tx_start":
            app.call(action)
        app.send(FRAMES)
        assert app.frames() == FRAMES and logs.messages(app.log) == []


@pytest.mark.parametrize("devargs, queue", [("", {}), STRIDING[1:]])
def test_a_false_block_is_passed_over(devargs, queue):
    with Puppet(OURS, "cx5", devargs=devargs, compress="full") as app:
        app.run(rx=queue)
        app.fault(spec="corrupt,side=rx,field=count,value=100000")
        app.inject(FRAMES)
        assert poll(app) == []
        for _ in range(30):
            app.inject(FRAMES)
            assert poll(app) == FRAMES
        assert app.stats()["ierrors"] == len(FRAMES)
        check_all_back(app)


@pytest.mark.parametrize("nic, devargs, queue", RX_PATHS)
def test_a_false_length_stays_inside_its_buffer(nic, devargs, queue):
    """Only the low 16 bits of a byte count are the length."""
    with Puppet(OURS, nic, devargs=devargs, compress="off") as app:
        app.run(rx=queue)
        for count, length in (2049, 2048), (0xffff, 2048), (0x1ffff, 2048), (0x10040, 64):
            app.fault(spec=f"corrupt,side=rx,field=length,value={count}")
            app.inject(FRAMES[:2])
            false, good = app.receive()
            assert (len(false.data), false.vlan_tci, good.data) == (length, 0, FRAMES[1])
