# SPDX-License-Identifier: BSD-3-Clause
"""Send scheduling and rate limits, measured on the adapter's own clock."""

import errno
import time

import pytest

from support.frames import udp
from support.puppet import Puppet, Refused, mbuf

pytestmark = [pytest.mark.only_ours, pytest.mark.family("mlx5")]
FRAME = udp(1000)


def ticks_per_second(app):
    start, ticks = time.monotonic(), app.read_clock()
    time.sleep(0.05)
    return int((app.read_clock() - ticks) / (time.monotonic() - start))


def test_packets_wait_for_their_times(cable):
    with cable() as app:
        app.run(tx_offloads=["SEND_ON_TIMESTAMP"], rx_offloads=["TIMESTAMP"])
        second = ticks_per_second(app)
        for _ in range(3):
            due = app.read_clock() + second // 10
            app.send([mbuf(FRAME, send_at=due)])
            (echo,) = app.receive()
            assert echo.data == FRAME and due <= echo.timestamp < due + 3 * second


def test_a_stop_does_not_wait_for_far_times(cable):
    with cable() as app:
        app.run(tx_offloads=["SEND_ON_TIMESTAMP"])
        second, now = ticks_per_second(app), app.read_clock()
        assert Puppet.send(app, [mbuf(FRAME, send_at=now + 3 * second * index)
                                 for index in range(1, 21)]) == 20
        app.stop()
        assert app.stats()["oerrors"] >= 18


def test_a_rate_limit(cable):
    """At 4 Mb/s these frames take 0.2 s, less whatever burst the adapter allows."""
    with cable() as app:
        app.run(rx_offloads=["TIMESTAMP"])
        second = ticks_per_second(app)
        try:
            app.set_rate(mbps=4)
        except Refused as error:
            if error.errno != errno.ENOTSUP:
                raise
            pytest.skip("not offered: rate limits")
        for _ in range(2):
            app.inject([udp()])
            start = app.receive()[0].timestamp
            assert app.send([FRAME] * 100) == 100
            echoes = app.receive()
            assert len(echoes) == 100 and echoes[0].timestamp - start > second // 10
            app.stop()
            app.start()
