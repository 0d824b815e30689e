# SPDX-License-Identifier: BSD-3-Clause
"""No process runs another's callbacks, and a secondary finds keys without the primary."""

import os
import signal

import pytest

from driver.features.secondary_scenarios import FRAMES, assert_loops
from support import harness
from support.frames import udp
from support.kernel_view import needs_admin
from support.ports import OURS, ours_on
from support.secondary import die, killed

pytestmark = [pytest.mark.hugepages, needs_admin]

BUFFERS = 30


def await_frees(app, count):
    harness.wait_for(lambda: app.buffers_freed() >= count, "the buffers to come back")
    assert app.buffers_freed() == count


@ours_on("cx5", "cx3")
def test_a_secondary_frees_the_buffers_of_its_failed_queue(processes, driver, nic):
    with processes.primary(driver, nic) as primary, processes.secondary() as app:
        primary.run()
        primary.fault(spec="tx-error")
        assert app.send_buffers(frame=udp(), count=BUFFERS) == BUFFERS
        primary.step()
        harness.wait_for(lambda: app.send(FRAMES[:1]), "the queue to take frames")
        assert (app.buffers_freed(), primary.buffers_freed()) == (BUFFERS, 0)


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("call", ["stop", "tx_stop", "send"])
def test_buffers_go_back_to_the_secondary_that_sent_them(processes, driver, nic, call):
    with processes.primary(driver, nic) as primary, processes.secondary() as app:
        primary.run()
        assert app.send_buffers(frame=udp(), count=BUFFERS) == BUFFERS
        for _ in range(6 if call == "send" else 1):
            primary.send(FRAMES) if call == "send" else primary.call(call)
        await_frees(app, BUFFERS)
        primary.stop()
        assert primary.buffers_freed() == 0 and primary.mbufs_in_use() == 0
        assert primary.dirty_mbufs() == 0


@pytest.mark.parametrize("laps", [0, 2])
def test_buffers_go_back_to_the_primary_that_sent_them(processes, laps):
    """Also from places in the ring that the secondary has used before."""
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        primary.run(tx={"descs": 128})
        for _ in range(laps * 128 // len(FRAMES)):
            assert app.send(FRAMES) == len(FRAMES)
            primary.step()
        assert primary.send_buffers(frame=udp(), count=BUFFERS) == BUFFERS
        for _ in range(6):
            app.send(FRAMES)
            primary.step()
        await_frees(primary, BUFFERS)
        assert app.buffers_freed() == 0


def test_the_primary_outlives_the_buffers_of_a_killed_secondary(processes):
    with processes.primary(OURS, "cx5") as primary:
        primary.run()
        with killed(processes.secondary()) as app:
            app.send_buffers(frame=udp(), count=BUFFERS)
            die(app)
        primary.stop()
        assert primary.mbufs_in_use() == 0 and primary.dirty_mbufs() == 0


def test_a_secondary_frees_a_pool_that_a_queue_still_holds(processes):
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        primary.run()
        app.make_pool(pool="own", size=64)
        assert_loops(primary, app, pool="own")
        app.free_pool(pool="own")
        app.make_pool(pool="next", size=64)
        for _ in range(4):
            assert_loops(primary, app)
        assert app.mbufs_in_use(pool="next") == 0


def test_a_secondary_sends_from_many_pools_while_the_primary_sleeps(processes):
    pools = [f"pool{index}" for index in range(20)]
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        primary.run()
        for pool in pools:
            app.make_pool(pool=pool, size=8)
            primary.send([udp()], pool=pool)
        primary.frames()
        os.kill(processes.pid, signal.SIGSTOP)
        try:
            assert [app.send([udp()], pool=pool) for pool in pools] == [1] * len(pools)
        finally:
            os.kill(processes.pid, signal.SIGCONT)
        primary.step()
        assert primary.frames() == [udp()] * len(pools)


def test_jumbo_strides_arrive_whoever_has_looked(processes):
    devargs = "mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_size=11"
    with processes.primary(OURS, "cx5", devargs=devargs) as primary:
        primary.run(mtu=9000, rx={"descs": 512})
        with processes.secondary() as app:
            app.stats()
            for receiver in primary, app, primary:
                primary.inject([udp(9000)] * 30)
                assert receiver.frames() == [udp(9000)] * 30
        primary.inject([udp(9000), udp(1000)])
        primary.hold()
        assert [packet["external"] for packet in primary.held()] == [True, True]
        primary.release()


def test_a_secondary_can_free_memory_when_a_port_goes(processes):
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        app.free_on_destroy()
        primary.close()
        assert app.buffers_freed() == 1 and "does not answer" not in primary.log
