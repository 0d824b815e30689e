# SPDX-License-Identifier: BSD-3-Clause
"""Scatter with rx_mbuf_strides=1, where a frame takes only the mbufs that it fills."""

import contextlib
import random

import pytest

from driver.features.striding_scenarios import echo, frames_of
from support.ports import OURS, ours_on
from support.puppet import Puppet, mbuf

KEY = "rx_mbuf_strides=1"
JUMBO = {"mtu": 9000, "rx_offloads": ["SCATTER"]}


@contextlib.contextmanager
def jumbo(devargs=KEY, descs=1024, compress="mixed", **conf):
    with Puppet(OURS, "cx5", devargs=devargs, compress=compress) as app:
        app.run(rx={"descs": descs}, **{**JUMBO, **conf})
        yield app


@pytest.mark.parametrize("devargs, length, capacity", [
    ("", 60, 128), ("", 9000, 128), (KEY, 60, 1024), (KEY, 9000, 192)])
def test_the_capacity_of_1024_descriptors(devargs, length, capacity):
    frames = frames_of([length] * (capacity + 8))
    with jumbo(devargs) as app:
        for start in range(0, len(frames), 8):
            app.inject(frames[start:start + 8])
        assert app.frames() == frames[:capacity]
        assert (app.stats()["imissed"], app.stats()["ierrors"]) == (8, 0)


@pytest.mark.parametrize("vector, compress", [(0, "mixed"), (1, "off"), (1, "full")])
def test_lengths_around_each_mbuf_for_many_laps(vector, compress):
    edges = [mbufs * 2048 + step for mbufs in (1, 2, 4) for step in (-1, 0, 1)]
    rng = random.Random(3)
    with jumbo(f"{KEY},rx_vec_en={vector}", 256, compress) as app:
        assert app.rx_info()["mode"] == "Striding RQ"
        total = 0
        for _ in range(20):
            frames = frames_of(rng.choices([60, 60, 60, 9014, *edges], k=25))
            echo(app, frames)
            total += sum(map(len, frames))
        stats = app.stats()
        assert (stats["ipackets"], stats["ibytes"], stats["ierrors"]) == (500, total, 0)


@ours_on("cx5")
def test_long_and_short_frames_come_back(driver, nic):
    frames = frames_of([9014, 60, 2049, 9014, 9014, 2048, 4097] * 4)
    with Puppet(driver, nic, devargs=KEY) as app:
        app.run(**JUMBO, tx_offloads=["MULTI_SEGS"], rx={"descs": 256})
        app.set_mtu(mtu=9000)
        for _ in range(5):
            assert app.send([mbuf(frame, range(2048, len(frame), 2048)) for frame in frames]) == 28
            packets = app.receive()
            assert [packet.data for packet in packets] == frames
            assert [len(packet.segments) for packet in packets] == [5, 1, 2, 5, 5, 1, 3] * 4


@pytest.mark.parametrize("syndrome", [1, 4], ids=["queue-goes-on", "queue-restarts"])
def test_an_error_costs_one_frame(syndrome):
    frames = frames_of([5000, 60, 9000])
    with jumbo(descs=64) as app:
        for errors in range(1, 6):
            app.fault(spec=f"rx-error,syndrome={syndrome}")
            app.inject(frames[:1])
            assert [app.frames() for _ in range(3)] == [[]] * 3
            echo(app, frames)
            assert app.stats()["ierrors"] == errors
        app.stop()
        assert app.mbufs_in_use() == 0


@pytest.mark.parametrize("nic, conf, cause", [
    ("cx4lx", {}, "the adapter cannot"),
    ("cx3", {}, "the adapter cannot"),
    ("cx5", {"rx": {"descs": 16}}, "under 32 descriptors"),
    ("cx5", {"rx": {"share_group": 1}}, "it is shared"),
    ("cx5", {"rx_offloads": ["SCATTER", "KEEP_CRC"]}, "it keeps the FCS")])
def test_a_queue_that_cannot_warns_once_and_scatters(nic, conf, cause):
    with Puppet(OURS, nic, devargs=KEY) as app:
        app.run(**{**JUMBO, **conf})
        assert app.rx_info()["mode"] != "Striding RQ"
        echo(app, frames_of([9000]))
        assert app.log.count(cause) == 1
