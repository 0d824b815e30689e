# SPDX-License-Identifier: BSD-3-Clause
"""rte_eth_set_queue_rate_limit()."""

import errno

import pytest

from support import recordings, releases
from support.hairpin import Card
from support.ports import OURS, STOCK, on, ours_on
from support.puppet import Puppet
from support.timing import MS, SECOND, after, numbered

DRIVERS = [STOCK, OURS] if releases.STOCK_LIMITS_RATES else [OURS]
# At 8 Mb/s, each of these frames takes 1 ms.
FRAMES = numbered(12, 1000)


def start(app, **conf):
    app.run(**conf)
    app.advance_clock()


def pace(app, queue=0):
    """How many frames leave at once, and in each of the next two milliseconds."""
    app.advance_clock(ns=SECOND)
    for frame in FRAMES:  # The model limits whole WQEs, so each frame gets its own.
        assert app.send([frame], queue=queue) == 1
    batches = [after(app, ns) for ns in (0, MS, MS, SECOND)]
    assert sum(batches, []) == FRAMES
    return [len(batch) for batch in batches[:3]]


UNLIMITED = [len(FRAMES), 0, 0]


@on("cx5", "cx7", drivers=DRIVERS)
def test_a_running_queue_follows_each_new_rate(driver, nic):
    with Puppet(driver, nic) as app:
        start(app, tx_queues=2)
        objects = app.model_objects()
        app.set_rate(mbps=8)
        assert (pace(app), pace(app, queue=1)) == ([1, 1, 1], UNLIMITED)
        app.set_rate(mbps=32)
        app.set_rate(mbps=32, queue=1)
        assert pace(app) == pace(app, queue=1) == [1, 4, 4]
        app.set_rate(mbps=0)
        assert (pace(app), pace(app, queue=1)) == (UNLIMITED, [1, 4, 4])
        app.set_rate(mbps=0, queue=1)
        assert app.model_objects() <= objects + 1  # The packets' pool may have got a key.


@on("cx5", drivers=DRIVERS)
def test_devargs_set_the_burst_and_the_typical_size(driver, nic, tmp_path):
    with Puppet(driver, nic, devargs="tx_burst_bound=3000,tx_typical_pkt_sz=1000",
                record=tmp_path / "calls") as app:
        start(app)
        app.set_rate(mbps=8)
        assert pace(app) == [4, 1, 1]
    (call,) = recordings.named(recordings.read(tmp_path / "calls"), "PP_OBJ_ALLOC")
    assert call["in"] == {"ctx.rate_limit": 8000, "ctx.burst_upper_bound": 3000,
                          "ctx.typical_packet_size": 1000, "flags": 0}


@on("cx4lx", drivers=DRIVERS)
def test_an_adapter_without_pacing_refuses_a_rate(driver, nic):
    with Puppet(driver, nic, devargs="tx_burst_bound=3000") as app:
        start(app)
        assert app.refusal("set_rate", mbps=8) == errno.ENOTSUP


@ours_on("cx3")
def test_a_connectx3_refuses_a_rate(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        assert app.refusal("set_rate", mbps=8) == errno.ENOTSUP


def test_a_rate_lasts_until_the_queue_is_set_up_again():
    with Puppet(OURS, "cx5") as app:
        app.prepare(tx={"deferred": True})
        app.link()  # ethdev refuses a rate above the speed that it has last seen.
        app.set_rate(mbps=16)
        app.start()
        app.set_rate(mbps=8)
        app.tx_start()
        assert pace(app) == [1, 1, 1]
        app.tx_stop()
        app.tx_start()
        assert pace(app) == [1, 1, 1]
        app.stop()
        app.start()
        app.tx_start()
        assert pace(app) == [1, 1, 1]
        app.stop()
        app.tx_setup()
        app.start()
        assert pace(app) == UNLIMITED


@pytest.mark.parametrize("mbps, expected", [(None, [1, 1, 1]), (32, [1, 4, 4]), (0, UNLIMITED)])
def test_a_queue_recovers_with_its_latest_rate(mbps, expected):
    with Puppet(OURS, "cx5") as app:
        start(app)
        app.set_rate(mbps=8)
        app.fault(spec="tx-error,at=1")
        app.send(FRAMES[:1])
        if mbps is not None:
            app.set_rate(mbps=mbps)
        app.send([])
        assert pace(app) == expected and app.stats()["oerrors"] == 1


def test_a_refused_rate_leaves_the_old_one_and_no_object():
    with Puppet(OURS, "cx7") as app:
        start(app)
        app.set_rate(mbps=8)
        assert pace(app) == [1, 1, 1]
        objects = app.model_objects()
        assert app.refusal("set_rate", mbps=8, queue=1) == errno.EINVAL
        assert "Tx queue 1 is not set up" in app.log
        assert app.refusal("set_rate", mbps=200001) == errno.ERANGE
        assert "from 1 to 200000 Mb/s" in app.log
        for command in range(1, 4):
            app.fault(spec=f"command,at={command}")
            app.refusal("set_rate", mbps=32)
            app.clear_faults()
            assert app.model_objects() == objects and pace(app) == [1, 1, 1]


def test_a_hairpin_queue_takes_no_rate():
    with Card() as app:
        app.set_up()
        app.start()
        assert app.refusal("set_rate", queue=1, mbps=8) == errno.EINVAL
        assert "is a hairpin queue" in app.log


def test_a_full_table_of_rates_is_explained():
    with Puppet(OURS, "cx5") as app:
        start(app, tx_queues=128, tx={"descs": 64})
        for queue in range(127):
            app.set_rate(queue=queue, mbps=8 + queue)
        assert app.refusal("set_rate", queue=127, mbps=1) == errno.ENOSPC
        assert "give some queues the same rate" in app.log
        app.set_rate(queue=127, mbps=8)
        assert pace(app, queue=127) == [1, 1, 1]


def test_a_stop_counts_and_frees_what_the_rate_has_held_back():
    with Puppet(OURS, "cx5") as app:
        start(app)
        app.set_rate(mbps=1)
        for frame in FRAMES:
            app.send([frame])
        app.stop()
        assert (app.stats()["opackets"], app.stats()["oerrors"]) == (1, len(FRAMES) - 1)
        app.remove()
        assert app.mbufs_in_use() == app.model_objects() == 0
