# SPDX-License-Identifier: BSD-3-Clause
"""What the kernel tells of a port's physical layer: speeds, the largest MTU, FEC and the module."""

import errno
import json

import pytest

from support import harness, releases
from support.frames import udp
from support.kernel_view import needs_admin
from support.ports import OURS, STOCK
from support.puppet import Puppet

NOFEC, AUTO, BASER, RS = (1 << mode for mode in range(4))  # RTE_ETH_FEC_MODE_CAPA_MASK()
SFF_8472, SFF_8636, SFF_8436 = 2, 3, 4  # RTE_ETH_MODULE_*
LLRS = 1 << 4 if releases.HAS_LLRS else RS
FAST_SPEEDS = {200: 1 << 15, 400: 1 << 16, 800: 1 << 17}  # RTE_ETH_LINK_SPEED_*


@pytest.mark.parametrize("nic, gigabits", [("cx6dx", 200), ("cx7,vf", 400),
                                           ("cx7,max-speed=800", 800)])
def test_the_speeds_above_100_gigabits(nic, gigabits):
    with Puppet(OURS, nic) as app:
        assert app.link()["speed"] == gigabits * 1000
        assert app.info()["speed_capa"] >> 15 << 15 == sum(
            flag for speed, flag in FAST_SPEEDS.items()
            if speed <= min(gigabits, releases.MOST_GIGABITS))


@pytest.mark.parametrize("nic, largest", [("cx7", 9978), ("cx5,max-mtu=9100", 9100),
                                          ("cx3,max-mtu=12000", 12000)])
def test_the_largest_mtu_is_the_kernels(nic, largest):
    with Puppet(OURS, nic) as app:
        (link,) = json.loads(app.shell(command="ip -details -json link show sim0"))
        assert app.info()["max_mtu"] == link["max_mtu"] == largest
        app.run(mtu=largest, rx_offloads=["SCATTER"])
        assert app.refusal("set_mtu", mtu=largest + 1) == errno.EINVAL
        app.inject([udp(largest + 14)])
        assert app.frames() == [udp(largest + 14)]


def eeprom(app, **request):
    return bytes.fromhex(app.module_eeprom(**request))


def check_module(app, interface):
    """Compares the port's readings with ethtool's, and returns the module's bytes."""
    size = app.module_info()["size"]
    raw = app.shell(command=f"PATH=$PATH:/usr/sbin ethtool -m {interface} raw on | od -An -vtx1")
    whole = eeprom(app, length=size)
    assert len(whole) == size and whole[128:256] == bytes.fromhex(raw)[128:256]
    return whole


@pytest.mark.parametrize("driver, nic, kind, size, part_at", [
    (STOCK, "cx6dx", SFF_8636, 640, 168), (OURS, "cx6dx", SFF_8636, 640, 168),
    (OURS, "cx4lx", SFF_8472, 512, 40), (OURS, "cx3", SFF_8436, 640, 168)],
    ids=lambda each: getattr(each, "name", each))
def test_the_module_is_read_whole_and_in_parts(driver, nic, kind, size, part_at):
    with Puppet(driver, nic) as app:
        assert app.module_info() == {"type": kind, "size": size}
        whole = check_module(app, "sim0")
        assert whole[part_at:].startswith(b"CABLE-") and whole[384:504] == bytes(range(1, 121))
        for offset, length in (0, 1), (100, 128), (127, 300), (size - 1, 1):
            assert eeprom(app, offset=offset, length=length) == whole[offset:offset + length]
        assert app.refusal("module_eeprom", offset=size - 1, length=2) == errno.EINVAL


def test_a_read_that_cannot_work_names_its_cause():
    with Puppet(OURS, "cx5", "cx5,vf", "cx7") as app:
        for offset, length in (0, (1 << 32) - 1), ((1 << 32) - 1, 2):
            assert app.refusal("module_eeprom", offset=offset, length=length) == errno.EINVAL
        assert "the module has 640 bytes" in app.log
        app.cable(plugged=False)
        for port in range(3):
            assert app.refusal("module_info", port=port) == errno.EIO
            assert app.refusal("module_eeprom", port=port, length=1) == errno.EIO
        assert app.log.count("there is none, or this is a virtual function, or it follows") == 6


def test_the_module_and_a_change_of_fec_need_cap_net_admin():
    app = Puppet(OURS, "cx5")
    start = app.command.index("--") + 1
    app.command[start:start] = harness.without("net_admin")
    with app:
        assert app.refusal("module_info") == app.refusal("set_fec", modes=RS) == errno.EPERM
        assert app.log.count("grant CAP_NET_ADMIN") == 2 and app.fec() == RS


def test_each_speed_has_the_codes_of_its_lanes():
    slow, fast = AUTO | NOFEC | BASER, AUTO | RS | LLRS
    with Puppet(OURS, "cx5", "cx7") as app:
        assert app.fec_capability() == [[10000, slow], [25000, slow | RS], [40000, slow],
                                        [50000, slow | RS], [100000, AUTO | NOFEC | RS]]
        assert app.fec_capability(port=1)[3:] == [[50000, slow | fast], [100000, NOFEC | fast],
                                                  [200000, fast], [400000, AUTO | RS]]
        assert app.fec_capability(room=0) == app.fec_capability(room=4) == 5


def test_fec_is_set_for_the_host_too_and_outlasts_a_restart():
    with Puppet(OURS, "cx4lx") as app:
        app.run()
        for modes, active, name in [
                (NOFEC, NOFEC, "Off"), (AUTO | BASER, BASER, "BaseR"), (AUTO, RS, "Auto"),
                (RS, RS, "RS"), (AUTO | NOFEC | BASER | RS, RS, "Auto"), (BASER, BASER, "BaseR")]:
            app.set_fec(modes=modes)
            assert app.fec() == active
            assert f"encodings: {name}\n" in app.shell(command="/usr/sbin/ethtool --show-fec sim0")
        app.stop()
        app.start()
        assert app.fec() == BASER
        assert app.send([udp()]) == 1 and app.frames() == [udp()]


def test_without_a_link_the_chosen_fec_is_reported():
    with Puppet(OURS, "cx6dx") as app:
        app.shell(command="/usr/sbin/ethtool --set-fec sim0 encoding llrs")
        assert app.fec() == LLRS
        for modes in NOFEC, AUTO:
            app.set_fec(modes=modes)
            app.cable(plugged=True)
            assert app.fec() == RS  # Lanes of 50 Gb/s cannot do without a code.
            app.cable(plugged=False)
            assert app.fec() == modes


def test_a_refused_fec_changes_nothing():
    with Puppet(OURS, "cx5", "cx5,vf", "cx3") as app:
        app.set_fec(modes=NOFEC)
        assert app.refusal("set_fec", modes=1 << 4) == errno.EINVAL
        assert app.refusal("set_fec", modes=AUTO | BASER | RS) == errno.ENOTSUP
        assert "lacks the FEC modes 0x10" in app.log and "give one, or RTE_ETH_FEC_AUTO" in app.log
        assert app.fec() == NOFEC
        for port in 1, 2:
            for call in "fec", "fec_capability", "set_fec":
                assert app.refusal(call, port=port, modes=AUTO) == errno.ENOTSUP
        assert app.log.count("the kernel offers no FEC on this port") == 6


@pytest.mark.hugepages
@needs_admin
def test_a_secondary_reads_through_the_primary(processes):
    with processes.primary(OURS, "cx6dx") as primary, processes.secondary() as app:
        for query in "module_info", "module_eeprom", "fec", "fec_capability":
            assert app.call(query, length=640) == primary.call(query, length=640)
        assert app.refusal("set_fec", modes=RS) == app.refusal("reset") == errno.ENOTSUP
