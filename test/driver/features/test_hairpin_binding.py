# SPDX-License-Identifier: BSD-3-Clause
"""Pairs of hairpin queues that cannot be bound, that lose a port, or whose commands fail."""

import errno
import itertools

import pytest

from support import harness, logs
from support.frames import udp
from support.hairpin import BETWEEN_PORTS, NICS, Card, turning
from support.ports import OURS, STOCK
from support.puppet import Puppet, Refused
from support.steering import RSS_ALL

FRAMES = turning()
BOTH_WAYS = [([], FRAMES), (FRAMES, [])]
REFUSAL = "command,errno=EBUSY"


def traffic(app):
    return [app.leaving(FRAMES, port) for port in (0, 1)]


def assert_refused(app, code, words, op, **request):
    assert app.refusal(op, **request) == code
    assert words in logs.messages(app.log)[-1]


def test_set_ups_that_could_never_be_bound():
    with Card() as app:
        app.configure()
        assert_refused(app, errno.EINVAL, "Tx queue 1, which", "hairpin_setup", peer_queue=1)
        for half in BETWEEN_PORTS:
            assert_refused(app, errno.EINVAL, "set both", "hairpin_setup", peer=1, **{half: True})
        assert_refused(app, errno.ENODEV, "port 999", "hairpin_setup", peer=999, **BETWEEN_PORTS)
        for tx, rx, words in [({"explicit": True}, {}, "set them up alike"),
                              ({"manual": True}, {}, "set them up alike"),
                              ({}, {"manual": True}, "set them up alike"),
                              ({"peer_queue": 1}, {}, "do not name each other"),
                              ({}, {"peer_queue": 0}, "no hairpin queue")]:
            app.set_up(pairs=2, tx=tx, rx=rx)
            assert_refused(app, errno.EINVAL, words, "start")
        app.set_up()
        app.start()
        app.turn()
        app.hairpin_unbind()
        assert app.leaving(FRAMES) == (FRAMES, [])


@pytest.mark.parametrize("second, devargs, words", [
    ("", "", "different cards"), (",same-card", "hp_buf_log_sz=15", "the same hp_buf_log_sz")])
def test_ports_that_cannot_be_peers(second, devargs, words):
    with Puppet(OURS, "cx5", "cx5" + second,
                devices=[OURS.device(0), OURS.device(1, devargs)]) as app:
        for port in (0, 1):
            app.configure(port=port)
            for tx in (False, True):
                app.hairpin_setup(port=port, tx=tx, peer=1 - port, **BETWEEN_PORTS)
        app.start()
        assert_refused(app, errno.EBUSY, "start both ports", "hairpin_bind")
        app.start(port=1)
        assert_refused(app, errno.EINVAL, words, "hairpin_bind")


def test_another_drivers_port_is_no_peer():
    with Puppet(OURS, "cx5", "cx5,same-card", devices=[OURS.device(0)],
                eal=[*harness.eal_args(), *harness.LOAD_MLXRING, *STOCK.load_args]) as app:
        app.configure()
        for tx in (False, True):
            app.hairpin_setup(tx=tx, peer=1, **BETWEEN_PORTS)
        assert app.probe(device=STOCK.device(1)) == 1
        app.configure(port=1)
        for tx in (False, True):
            app.hairpin_setup(port=1, tx=tx, peer=0, **BETWEEN_PORTS)
        for port in (0, 1):
            app.start(port=port)
        for peers in ({}, {"peer": 1}):
            assert_refused(app, errno.ENODEV, "not a port of this driver", "hairpin_bind", **peers)
        assert app.refusal("hairpin_bind", port=1, peer=0) == errno.ENODEV
        app.stop()
        assert_refused(app, errno.ENODEV, "not a port of this driver", "hairpin_setup", peer=1,
                       **BETWEEN_PORTS)


def restart(app, port):
    app.stop(port=port)
    yield
    app.start(port=port)


def reconfigure(app, port):
    app.stop(port=port)
    app.run(port)
    assert_refused(app, errno.EINVAL, "no hairpin queue", "hairpin_bind", port=1 - port)
    yield
    app.stop(port=port)
    app.set_up(port, peer=1 - port, **BETWEEN_PORTS)
    app.start(port=port)


def begin_anew(app, port):
    app.set_up(port, peer=1 - port, **BETWEEN_PORTS)
    app.start(port=port)
    app.turn(port)


def reset(app, port):
    app.reset(port=port)
    assert app.hairpin_peers(port=port) == []
    app.run(port, rx_queues=2, tx_queues=2, rss_types=RSS_ALL)
    assert app.get_reta(port=port) == [0, 1]
    assert_refused(app, errno.EINVAL, "no hairpin queue", "hairpin_bind", port=1 - port)
    app.reset(port=port)
    yield
    begin_anew(app, port)


def remove_while_started(app, port):
    app.remove_device(port=port)
    yield
    assert app.probe(device=OURS.device(NICS[port])) == port
    begin_anew(app, port)


@pytest.mark.parametrize("interruption", [restart, reconfigure, reset, remove_while_started])
def test_either_port_can_go_and_come_back_without_an_unbind(interruption):
    with Card() as app:
        app.join()
        objects = app.model_objects()
        for port in (0, 1):
            for _ in interruption(app, port):
                assert app.leaving([udp(dst=harness.mac_address(NICS[1 - port])), *FRAMES],
                                   1 - port) == ([], [])
                assert len(app.frames(port=1 - port)) == 1
                app.hairpin_unbind(port=1 - port, peer=port)
            for each in (port, 1 - port):
                app.hairpin_bind(port=each)
            assert traffic(app) == BOTH_WAYS
            assert app.model_objects() == objects


@pytest.mark.parametrize("gone, first", itertools.product((0, 1), repeat=2))
def test_a_port_outlives_the_removal_of_its_peers_adapter(gone, first):
    with Card(nic="cx6dx") as app:
        app.join(tx={"host": True})
        app.fault(spec=f"remove,nic={NICS[gone]},at=1")
        app.step()
        assert app.leaving(FRAMES, 1 - gone) == ([], [])
        app.hairpin_unbind(port=1 - gone)
        assert_refused(app, errno.EINVAL, "has been removed", "hairpin_bind", port=1 - gone)
        assert app.send([udp()], port=1 - gone) == 1 and app.frames(port=3 - gone) == [udp()]
        for port in (first, 1 - first, 2, 3):
            app.stop(port=port)
            app.close(port=port)
        assert app.model_objects() == app.mbufs_in_use() == 0


def attempts(app, port, call):
    """Makes each command of the port's adapter fail in turn. Yields whether the call succeeded."""
    def strikes():
        return app.fault_counters(nic=NICS[port])["failed_commands"]

    for nth in itertools.count(1):
        before, succeeded = strikes(), True
        app.fault(spec=f"{REFUSAL},nic={NICS[port]},at={nth}")
        try:
            call()
        except Refused:
            succeeded = False
        app.clear_faults()
        yield succeeded
        if strikes() == before:
            assert nth > 1
            return


@pytest.mark.parametrize("failing", [0, 1])
def test_a_bind_is_whole_or_nothing_and_an_unbind_can_be_repeated(failing):
    with Card() as app:
        app.join(pairs=2)
        app.hairpin_unbind(port=1)
        for succeeded in attempts(app, failing, lambda: app.hairpin_bind(port=1)):
            assert app.leaving(FRAMES) == ([], FRAMES * succeeded)
            app.hairpin_unbind(port=1)
        app.hairpin_bind(port=1)
        for succeeded in attempts(app, failing, lambda: app.hairpin_unbind(port=1)):
            assert not succeeded or app.leaving(FRAMES) == ([], [])
            app.leaving(FRAMES)
            app.hairpin_bind(port=1)
            assert traffic(app) == BOTH_WAYS


@pytest.mark.parametrize("failing", [0, 1])
def test_no_refusal_during_a_stop_keeps_a_pair_from_being_bound_again(failing):
    with Card(nic="cx6dx") as app:
        app.flow_isolate()
        app.join(tx={"host": True})
        objects = app.model_objects()
        for _ in attempts(app, failing, app.stop):
            app.set_up(peer=1, tx={"host": True}, **BETWEEN_PORTS)
            app.start()
            for port in (0, 1):
                app.hairpin_bind(port=port)
            assert traffic(app) == BOTH_WAYS
            assert app.model_objects() == objects


def test_no_refusal_during_a_start_leaks():
    with Card(nic="cx6dx") as app:
        app.flow_isolate()
        app.set_up(tx={"host": True}, rx={"locked": True})
        app.turn()
        app.start()
        app.leaving(FRAMES)  # The first packet allocates from EAL.
        app.stop()
        objects, heap = app.model_objects(), app.heap_in_use()
        for succeeded in attempts(app, 0, app.start):
            if succeeded:
                assert app.leaving(FRAMES) == (FRAMES, [])
                app.stop()
            assert (app.model_objects(), app.heap_in_use()) == (objects, heap)


def test_what_a_closed_port_leaves_goes_with_the_next_stop_of_another():
    with Puppet(OURS, "cx5") as app:
        app.probe(device="net_mlxring_second,pci=0000:5e:00.0,mac=02:00:00:00:00:42")
        app.run(1)
        app.configure()
        app.hairpin_setup()
        app.hairpin_setup(tx=True)
        app.start()
        app.fault(spec=f"{REFUSAL},only=destroy,every=1")
        assert app.refusal("stop") == errno.EBUSY
        app.configure(rx_queues=0, tx_queues=0)
        assert app.refusal("close") == errno.EBUSY
        app.clear_faults()
        objects = app.model_objects()
        app.stop(port=1)
        app.start(port=1)
        assert app.model_objects() == objects - 2
