# SPDX-License-Identifier: BSD-3-Clause
"""One port with LRO, hairpin queues, send times, a rate, device memory and loopback at once."""

import contextlib
import errno
import itertools

import pytest

from driver.features.device_memory import GPU, HOST, INLINING, with_gpu
from support import harness
from support.actions import rewrite
from support.frames import udp
from support.hairpin import TURNING, turning
from support.ports import OURS
from support.puppet import Puppet, Refused, mbuf
from support.steering import OTHER, item, to_queue
from support.streams import MSS, check_merges, stream
from support.timing import MS, SECOND, after, numbered

FAR_END = 1
HAIRPIN = 1
SEGMENTS = stream([MSS] * 3)
# At 8 Mb/s, each of these frames takes 1 ms.
PACED = numbered(3, 1000)


@contextlib.contextmanager
def cabled():
    with with_gpu(Puppet(OURS, "cx7", "cx7", devargs=INLINING, wire="pair"), "dmabuf") as app:
        app.register_send_time()
        app.run(FAR_END)
        app.promiscuous(port=FAR_END)
        app.advance_clock()
        yield app


def set_up(app):
    app.configure(rx_queues=2, tx_queues=2, rx_offloads=["TCP_LRO", "SCATTER", "BUFFER_SPLIT"],
                  max_lro=8192, tx_offloads=["SEND_ON_TIMESTAMP"], loopback=True)
    app.rx_setup(split=[{**HOST, "length": 122}, GPU])
    app.tx_setup()
    app.hairpin_setup(queue=HAIRPIN)
    app.hairpin_setup(queue=HAIRPIN, tx=True, host=True)
    app.link()
    app.set_rate(mbps=8)
    # With the port's own address, a frame would turn around again and again.
    for pattern in TURNING, [item("ETH"), item("IPV4"), item("TCP", sport=7)]:
        app.flow_create(pattern=pattern, actions=[rewrite("MAC_DST", OTHER), to_queue(HAIRPIN)])


def for_other(frames):
    return [bytes.fromhex(OTHER.replace(":", "")) + bytes(frame)[6:] for frame in frames]


def assert_all_work(app):
    app.inject(SEGMENTS)
    assert check_merges(app.receive(), SEGMENTS) == [3]
    passing = stream([MSS] * 3, port=7)
    app.inject(passing)
    assert app.frames(port=FAR_END) == for_other(passing)
    app.advance_clock(ns=SECOND)
    due = app.read_clock() + 5 * MS
    assert app.send([mbuf(frame, send_at=due, places=[GPU])
                     for frame in [*PACED, *turning(1)]]) == 4
    assert [after(app, ns) for ns in (4 * MS, MS, MS, MS, MS)] == [
        [], PACED[:1], PACED[1:2], PACED[2:], []]
    app.step()  # The last frame has looped back, and now takes the hairpin queue.
    assert app.frames(port=FAR_END) == for_other(turning(1))


def hold_packets(app, count=3):
    due = app.read_clock() + SECOND
    assert app.send([mbuf(udp(), send_at=due, places=[GPU])] * count) == count
    return count


def test_they_all_outlast_a_recovery_and_a_restart():
    with cabled() as app:
        set_up(app)
        app.start()
        assert_all_work(app)
        held = hold_packets(app)
        app.fault(spec="tx-queue-error")
        app.fault(spec="rx-queue-error")
        app.step()
        app.clear_faults()
        harness.wait_for(lambda: app.send([]) == 0 and app.stats()["oerrors"] == held, "a recovery")
        assert [app.receive() for _ in range(3)] == [[]] * 3
        assert_all_work(app)
        app.stop()
        app.start()
        assert_all_work(app)


def test_a_reset_ends_them_all():
    with cabled() as app:
        set_up(app)
        app.start()
        hold_packets(app)
        app.reset()
        app.run(rx_queues=2, tx_queues=2)
        for queue, frame in itertools.product(range(2), PACED):
            assert app.send([frame], queue=queue) == 1 and app.frames(port=FAR_END) == [frame]
        app.inject([*SEGMENTS, *turning()])
        assert app.frames() == [*map(bytes, SEGMENTS), *turning()]


@pytest.mark.parametrize("call", ["start", "reset"])
def test_no_failing_command_leaves_anything_behind(call):
    def strikes():
        return app.fault_counters()["failed_commands"]

    with cabled() as app:
        app.flow_isolate()
        set_up(app)
        app.start()
        app.reset()
        idle = app.model_objects(), app.mbufs_in_use()
        for nth in itertools.count(1):
            before = strikes()
            app.flow_isolate()
            set_up(app)
            if call == "reset":
                app.start()
            app.fault(spec=f"command,errno=EBUSY,at={nth}")
            with contextlib.suppress(Refused):
                app.call(call)
            app.clear_faults()
            app.reset()
            # Ring memory that the adapter would not deregister stays until it is used again.
            app.run()
            app.reset()
            assert (app.model_objects(), app.mbufs_in_use()) == idle
            assert app.mbufs_in_use(**GPU) == 0
            if strikes() == before:
                break
        assert nth > 10
        set_up(app)
        app.start()
        assert_all_work(app)


def test_a_removed_adapter_gives_back_what_waits_in_it():
    with cabled() as app:
        set_up(app)
        app.start()
        hold_packets(app)
        app.unplug()
        assert app.refusal("reset") == errno.EIO
        for port in 0, FAR_END:
            app.stop(port=port)
            app.close(port=port)
        assert app.model_objects() == app.mbufs_in_use() == app.mbufs_in_use(**GPU) == 0
