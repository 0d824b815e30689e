# SPDX-License-Identifier: BSD-3-Clause
"""A port's module, FEC, loopback mode and reset. No test changes the host's FEC."""

import errno

import pytest

from driver.features.test_physical import NOFEC, BASER, RS, LLRS, check_module
from hardware.cable import wait_for
from support import harness
from support.frames import udp
from support.puppet import Puppet, Refused

only_ours, mlx5 = pytest.mark.only_ours, pytest.mark.family("mlx5")


def skip_on(error, app, call):
    try:
        return app.call(call)
    except Refused as refusal:
        assert refusal.errno == error
        return pytest.skip(f"the kernel refuses {call} on this port")


@only_ours
def test_the_module(cable, ends):
    with cable() as app:
        skip_on(errno.EIO, app, "module_info")
        check_module(app, ends[0].name)


@only_ours
@mlx5
def test_fec(cable, ends):
    with cable() as app:
        app.run()
        speeds = dict(skip_on(errno.ENOTSUP, app, "fec_capability"))
        shown = harness.run(["/usr/sbin/ethtool", "--show-fec", ends[0].name]).stdout
        active = {"Off": NOFEC, "None": NOFEC, "BaseR": BASER, "RS": RS, "LLRS": LLRS}
        assert app.fec() == active[shown.split()[-1]]
        assert app.fec() & speeds.get(app.link()["speed"], NOFEC)


@only_ours
@mlx5
def test_loopback_mode(cable):
    """The port's address is not its interface's, and the kernel tells the adapter a bit later."""
    with cable() as app:
        app.run(loopback=True)
        wait_for(lambda: Puppet.send(app, [udp()]) and udp() in app.frames(), "a looped frame")
        Puppet.send(app, [udp(seed=1)])
        wait_for(lambda: udp(seed=1) in app.frames(), "the second looped frame")
        assert udp(seed=1) not in app.frames(port=app.far)


@only_ours
def test_reset(cable):
    with cable() as app:
        for _ in range(2):
            app.run()
            assert app.send([udp()]) == 1 and app.frames() == [udp()]
            app.reset()
            assert app.mbufs_in_use() == 0
