# SPDX-License-Identifier: BSD-3-Clause
"""Hairpin queues on a cable."""

import errno

import pytest

from hardware import interfaces
from hardware.cable import wait_for
from support.actions import rewrite
from support.hairpin import BETWEEN_PORTS, TURNING, turning
from support.puppet import Refused
from support.steering import Frame, to_queue

pytestmark = pytest.mark.family("mlx5")


def set_up(app, rx, tx, **conf):
    """Gives port 0 an ordinary pair of queues, and a hairpin pair after it."""
    try:
        offered = app.hairpin_caps()
    except Refused:
        pytest.skip("the adapter has no hairpin queues")
    if "locked" in rx and not offered["locked_rx"] or "host" in tx and not offered["host_tx"]:
        pytest.skip("the adapter does not offer this memory")
    app.configure(rx_queues=2, tx_queues=2, **conf)
    app.queues[0] = 1
    app.rx_setup(pool="far")
    app.tx_setup()
    app.hairpin_setup(queue=1, explicit=True, **rx)
    app.hairpin_setup(queue=1, explicit=True, tx=True, **tx)


def arrivals(app, port, count):
    """A fence does not wait for frames that take another way through the adapter."""
    frames = []
    wait_for(lambda: frames.extend(app.frames(port=port)) or len(frames) >= count,
             "the frames of the hairpin queue")
    return frames


@pytest.mark.parametrize("memory", ["common", "locked", "host"])
def test_hairpin_in_one_port(cable, memory):
    frames = [*turning(), bytes(Frame(dport=7, vlan=5)),
              turning(1)[0].ljust(interfaces.MTU + 14, b"\0")]
    wish = {memory: True, "force": True}
    with cable() as app:
        set_up(app, wish if memory == "locked" else {}, wish if memory == "host" else {},
               mtu=interfaces.MTU)
        for _ in range(2):
            app.start()
            app.flow_create(pattern=TURNING, actions=[to_queue(1)])
            app.inject(frames)
            assert arrivals(app, app.far, len(frames)) == frames
            app.flow_flush()
            app.stop()


@pytest.mark.only_ours
def test_hairpin_between_ports(cable):
    """The far port sends the frames over the cable again, and stops once without an unbind."""
    with cable() as app:
        set_up(app, {"peer": app.far, "manual": True}, {"peer": app.far, "manual": True})
        app.start()
        app.flow_create(pattern=TURNING, actions=[rewrite("TP_DST", 8), to_queue(1)])
        for _ in range(2):
            app.stop(port=app.far)
            app.configure(port=app.far, tx_queues=2)
            app.hairpin_setup(port=app.far, queue=1, tx=True, peer=0, **BETWEEN_PORTS)
            app.start(port=app.far)
            try:
                app.hairpin_bind(port=app.far)
            except Refused as refusal:
                if refusal.errno == errno.EINVAL and "different cards" in app.log:
                    pytest.skip("needs two ports of one card")
                raise
            app.inject([Frame(dport=7)])
            assert arrivals(app, 0, 1) == [bytes(Frame(dport=8))]
