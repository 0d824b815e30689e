# SPDX-License-Identifier: BSD-3-Clause
"""Tests of times and rates, on a model whose clock moves only when it is told to."""

from support.frames import udp

US, MS, SECOND = 10**3, 10**6, 10**9


def stop_clock(app):
    """Returns the time at which the clock now stands. The port must have Rx timestamps.

    net_mlx5 reads the real-time clock only in the BAR itself, so this asks a frame for the time.
    """
    app.advance_clock()
    app.inject([udp()])
    return app.receive()[0].timestamp


def after(app, ns):
    """Moves the clock on, and returns the frames that have come back over the looped cable."""
    app.advance_clock(ns=ns)
    return app.frames()


def numbered(count, length=64):
    return [udp(length, seed) for seed in range(count)]
