# SPDX-License-Identifier: BSD-3-Clause
"""Scenarios with a secondary process, which test/stress runs under sanitizers too."""

import concurrent.futures
import errno
import os
from pathlib import Path

import pytest

from support.frames import udp
from support.ports import OURS, STOCK
from support.secondary import die, killed

FRAMES = [udp(64 + 50 * seed, seed) for seed in range(20)]


def assert_loops(primary, app, port=0, **request):
    assert app.send(FRAMES, port=port, **request) == len(FRAMES)
    primary.step()
    assert app.frames(port=port) == FRAMES


def holdings(app):
    """How many descriptors and mappings of the model's device a process has."""
    proc = Path(f"/proc/{app.process.pid}")
    descriptors = [os.readlink(path) for path in (proc / "fd").iterdir()]
    return tuple(sum("memfd:" in name and "mlxring_keys" not in name for name in names)
                 for names in (descriptors, (proc / "maps").read_text().splitlines()))


def held_for(ports, nic):
    """The holdings() of so many ports: a descriptor, a doorbell page and, on mlx5, the clock's."""
    return ports, ports * (1 if nic.startswith("cx3") else 2)


def a_secondary_moves_packets(processes, driver, nic):
    with processes.primary(driver, nic) as primary:
        primary.run()
        with processes.secondary() as app:
            for _ in range(15):  # more than a lap of the rings
                assert_loops(primary, app)
            assert app.stats()["ipackets"] == primary.stats()["opackets"] == 15 * len(FRAMES)
            assert app.stats()["ibytes"] == 15 * sum(map(len, FRAMES))
            if driver is STOCK:
                return
        assert_loops(primary, primary)


def a_secondary_follows_the_life_of_a_port(processes, driver, nic):
    with processes.primary(driver, nic, devices=[]) as primary, processes.secondary() as app:
        primary.make_pool()
        assert app.port_count() == 0
        for prober in (primary, app):
            prober.probe(device=driver.device())
            assert app.port_count() == 1
            assert app.frames() == [] and app.send(FRAMES) == 0
            for queues in (1, 2):
                primary.run(tx_queues=queues, rx={"descs": 64 * queues})
                assert_loops(primary, app, queue=queues - 1)
                assert holdings(app) == held_for(1, nic)
                primary.stop()
                assert app.frames() == [] and app.send(FRAMES) == 0
                assert primary.mbufs_in_use() == 0
            primary.remove()
            assert app.port_count() == primary.model_objects() == 0
            assert holdings(app) == (0, 0)


def statistics_can_be_read_while_the_primary_reconfigures(processes):
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        def churn():
            for lap in range(30):
                primary.run(rx_queues=1 + lap % 4, rx={"share_group": lap % 2})
                primary.stop()

        with concurrent.futures.ThreadPoolExecutor() as pool:
            churning = pool.submit(churn)
            while not churning.done():
                assert app.stats()["ipackets"] == 0
            churning.result()
        assert "does not answer" not in primary.log


def the_primary_outlives_a_killed_secondary(processes):
    with processes.primary(OURS, "cx5") as primary:
        primary.run()
        with killed(processes.secondary()) as app:
            assert_loops(primary, app)
            die(app)
        assert_loops(primary, primary)
        primary.stop()
        primary.start()
        assert "does not answer" not in primary.log
        with processes.secondary() as app:
            assert_loops(primary, app)


def a_secondary_outlives_a_killed_primary(processes):
    with killed(processes.primary(OURS, "cx5")) as primary:
        primary.make_pool(pool="unregistered", size=63)
        primary.run()
        with processes.secondary() as app:
            assert_loops(primary, app)
            die(primary)
            with pytest.raises(OSError) as caught:
                while app.stats():  # mlxsim has ended, and its child is about to.
                    pass
            assert caught.value.errno in (errno.ENOTCONN, errno.ETIMEDOUT)
            assert app.refusal("stats") == errno.ENOTCONN
            assert app.send(FRAMES, pool="unregistered") == len(FRAMES)
            assert app.frames() == []
            assert app.log.count("the primary process is gone") == 1
