# SPDX-License-Identifier: BSD-3-Clause
"""Queues that fail, and an adapter that goes. run.py runs this file last."""

import time

import pytest

from hardware.cable import wait_for
from hardware.cable_device import FRAMES, mlx5
from support.frames import udp
from support.ports import STRIDING
from support.puppet import Puppet

pytestmark = pytest.mark.only_ours
provokes = pytest.mark.option("provoke")

DESCS = 256
PROTECTION_ERROR = "{} 0 stopped on a buffer outside registered memory"
COMPRESSION_ROUNDS = 50
OPERATOR_PATIENCE = 300  # seconds
LATE_DMA = 0.5  # seconds for which it is looked out for


def assert_in_service(app):
    """Two laps of each ring lose nothing, and a stop then returns every mbuf."""
    app.inject([])
    app.receive()
    before, rounds = app.stats(), 2 * DESCS // len(FRAMES) + 1
    for _ in range(rounds):
        assert app.send(FRAMES) == len(FRAMES) and app.frames() == FRAMES
    after, count = app.stats(), rounds * len(FRAMES)
    assert [after[name] - before[name] for name in ("ipackets", "opackets", "ierrors", "oerrors")
            ] == [count, count, 0, 0]
    app.stop()
    assert app.mbufs_in_use() == 0


def flood(app, polled):
    app.flood(port=app.far, pool="far", polled=polled, frame=udp())


@mlx5
def test_a_queue_that_lost_track_counts_its_blocks(cable):
    """The ring is full, so that no stray frame can change the count."""
    with cable() as app:
        app.run(rx={"descs": DESCS, "free_thresh": 1})
        for _ in range(COMPRESSION_ROUNDS):
            app.inject([])
            app.receive()
            flood(app, polled=app.far)
            wait_for(lambda: app.rx_count() == DESCS, "a full ring")
            app.end_flood()
            if app.block_waits():
                break
        else:
            pytest.skip("the adapter compressed nothing; set CQE_COMPRESSION=1 with mlxconfig")
        app.lose_track()
        app.receive()
        assert app.stats()["ierrors"] == DESCS
        assert_in_service(app)


@provokes
@pytest.mark.parametrize("devargs", [
    pytest.param("", id="plain"), pytest.param(STRIDING, id="striding", marks=mlx5)])
def test_a_wrong_rx_key(cable, devargs):
    with cable(devargs) as app:
        app.run(rx={"descs": DESCS})
        assert ("striding" in app.rx_info()["mode"].lower()) == bool(devargs)
        app.fence(app.far)
        app.spoil_rx_key()
        delivered = 0

        def has_failed():
            nonlocal delivered
            app.inject(FRAMES)
            arrived, errors = app.frames(), app.stats()["ierrors"]
            delivered += len(arrived)
            # Frames are lost from the bad WQE until the restart.
            assert arrived == [frame for frame in FRAMES if frame in arrived]
            assert errors or arrived == FRAMES
            return errors

        wait_for(has_failed, "an error completion")
        app.mend_rx_keys()
        assert (app.stats()["ipackets"], app.stats()["ierrors"]) == (delivered, 1)
        assert PROTECTION_ERROR.format("rxq") in app.log
        assert_in_service(app)


@provokes
@mlx5
def test_an_error_counts_its_strides(cable):
    """The driver reads the count only after an error that leaves the queue ready. No frame is long
    enough to cause one, so this looks at the completion itself."""
    with cable(f"{STRIDING},rxq_cqe_comp_en=0") as app:
        app.run(rx={"descs": DESCS})
        app.spoil_rx_key()
        flood(app, polled=app.far)
        count, left = wait_for(app.error_strides, "an error completion")
        app.end_flood()
        assert 1 <= count <= left
        assert_in_service(app)


@provokes
def test_a_wrong_tx_key(cable):
    """The frames before the bad one ask for no completion, yet must not count as errors."""
    good, bad = FRAMES[:5], udp(1000)
    with cable() as app:
        app.run(tx={"descs": DESCS})
        assert Puppet.send(app, good) == len(good)
        app.spoil_tx_key()
        assert Puppet.send(app, [bad]) == 1
        app.spoil_tx_key()
        wait_for(lambda: Puppet.send(app, []) == 0 and app.stats()["oerrors"],
                 "an error completion")
        app.fence(0)
        assert app.frames(port=app.far) == good
        assert (app.stats()["opackets"], app.stats()["oerrors"]) == (len(good), 1)
        assert PROTECTION_ERROR.format("txq") in app.log
        assert_in_service(app)


@pytest.mark.option("removal")
def test_removal_under_traffic(cable, ends, tell):
    pci, folder = ends[0].pci, f"/sys/bus/pci/drivers/{ends[0].kernel_driver}"
    with cable() as app:
        app.run(rx={"descs": DESCS})
        app.fence(app.far)
        flood(app, polled=0)
        wait_for(app.flooded, "traffic")
        tell(f"Within {OPERATOR_PATIENCE} s, unbind the adapter from another terminal:\n"
             f"    echo {pci} > {folder}/unbind\n"
             f"After the run, this brings it back:\n    echo {pci} > {folder}/bind")
        wait_for(app.query_fails_with_eio, "the adapter to be unbound", OPERATOR_PATIENCE)
        # Linux answers with EIO before it destroys any queue, and removes the interface after that.
        wait_for(lambda: not ends[0].exists, "the unbinding to end", OPERATOR_PATIENCE)
        # The ring is still polled and refilled, but may yield only what it held.
        seen = app.flooded()
        time.sleep(LATE_DMA)
        app.end_flood()
        assert app.flooded() - seen <= DESCS and app.is_removed()
        app.stop()
        app.remove()
        assert app.mbufs_in_use() == 0 and app.port_count() == 1
        assert app.poison() > DESCS
        flood(app, polled=app.far)
        time.sleep(LATE_DMA)
        app.end_flood()
        assert app.written_mbufs() == 0
        assert "cannot destroy" not in app.log and "keeping ring memory" not in app.log
