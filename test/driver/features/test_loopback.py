# SPDX-License-Identifier: BSD-3-Clause
"""Loopback mode. The cable leads to a second adapter, so no frame can come back over it."""

import errno
import re

import pytest

from support import harness
from support.frames import udp
from support.ports import OURS, STOCK, on
from support.puppet import MAC, Puppet
from support.steering import BROADCAST, OTHER, RSS_ALL, mark, to_queue, udp_to

OWN = [udp(64 + 100 * seed, seed) for seed in range(12)]
FOREIGN = [udp(dst=OTHER), udp(dst=BROADCAST)]
# The frames of DPDK's pmd_perf_autotest go to this address.
AUTOTEST_ADDRESS = "00:aa:ff:aa:ff:aa"


def cabled(driver, nic, **options):
    return Puppet(driver, nic, nic, wire="pair", **options)


def listen_at_far_end(app, port=1):
    app.run(port)
    app.promiscuous(port=port)


@on("cx5", "cx7,vf")
def test_only_frames_for_its_own_address_come_back_and_only_in_that_mode(driver, nic):
    with cabled(driver, nic) as app:
        listen_at_far_end(app)
        for loopback in True, False, True:
            app.run(rx_queues=2, rss_types=RSS_ALL, loopback=loopback)
            assert app.send(OWN + FOREIGN) == len(OWN + FOREIGN)
            spread = [app.frames(queue=queue) for queue in range(2)]
            assert sorted(sum(spread, [])) == sorted(OWN * loopback) and all(spread) == loopback
            assert app.frames(port=1) == OWN * (not loopback) + FOREIGN
            app.stop()


def test_net_mlx5_loops_back_through_verbs_queues_too():
    with cabled(STOCK, "cx5", devargs="dv_flow_en=0") as app:
        app.run(loopback=True)
        assert app.send(OWN) == len(OWN) and app.frames() == OWN


def test_looped_frames_need_no_link_and_meet_the_rules():
    with cabled(OURS, "cx6dx", devargs=f"mac={OTHER}") as app:
        app.run(rx_queues=2, loopback=True)
        app.add_mac(mac=MAC)
        app.flow_create(pattern=udp_to(9), actions=[mark(7), to_queue(1)])
        app.cable(plugged=False)
        assert app.send([udp(dst=OTHER), udp()]) == 2
        assert app.frames() == [udp(dst=OTHER)]
        assert [(packet.data, packet.mark) for packet in app.receive(queue=1)] == [(udp(), 7)]


def test_the_ports_of_an_adapter_reach_each_other_while_one_is_in_that_mode():
    devices = [*harness.mlxring_members(2), OURS.device(1).replace("ring1", "ring2")]
    with cabled(OURS, "cx5", devices=devices) as app:
        listen_at_far_end(app, 2)
        app.run(0)
        app.run(1, loopback=True)
        second = udp(dst="02:00:00:ff:5e:01")
        app.send([second, udp(seed=1)], port=0)
        app.send([second, udp(seed=2)], port=1)
        assert [app.frames(port=port) for port in range(3)] == [[udp(seed=2)], [second] * 2, []]
        app.stop(port=1)
        app.send([udp()])
        assert app.frames(port=2) == [udp()]


@pytest.mark.parametrize("kind, call", [("create", "start"), ("destroy", "stop")])
def test_a_failing_command_leaves_nothing_behind(kind, call):
    with cabled(OURS, "cx5") as app:
        app.run(loopback=True)
        app.stop()
        idle, failures = app.model_objects(), 0
        for nth in range(1, 100):
            if call == "stop":
                app.start()
            app.fault(spec=f"command,only={kind},at={nth},errno=12")
            injected = app.fault_counters()["injected"]
            try:
                app.call(call)
            except OSError:
                failures += 1
                assert call == "stop" or app.model_objects() == idle
            struck = app.fault_counters()["injected"] > injected
            app.clear_faults()
            app.start()
            assert app.send(OWN[:1]) == 1 and app.frames() == OWN[:1]
            app.stop()
            assert app.model_objects() == idle
            if not struck:
                break
        assert failures > 2 and not struck and "for loopback" in app.log


def test_connectx3_refuses_the_mode():
    with Puppet(OURS, "cx3") as app:
        assert app.refusal("configure", loopback=True) == errno.ENOTSUP
        assert "Linux gives a program no looped frames; set lpbk_mode to 0" in app.log
        app.run()
        assert app.send([udp()]) == 1 and app.frames() == [udp()]


@pytest.mark.long
@pytest.mark.parametrize("driver", [STOCK, OURS], ids=lambda driver: driver.name)
def test_dpdks_pmd_perf_autotest(driver):
    """It forwards what two seconds of the link would carry, so the link is a slow one."""
    script = f'ip link set sim0 address {AUTOTEST_ADDRESS} && exec "$@"'
    cpu = harness.eal_args()[1].partition("@")[2].strip("()").split(",")[0]
    line = ["dpdk-test", "--lcores", f"0@{cpu},1@{cpu}", *harness.eal_args()[2:],
            *driver.probe_args(), "--", "pmd_perf_autotest"]
    output = harness.run_on_model(["sh", "-c", script, "sh", *line], wire="pair",
                                  nics=["cx7,max-speed=1"] * 2, timeout=5 * harness.TIMEOUT).stdout
    assert int(re.search(r"(\d+) packet, \d+ drop", output)[1]) > 2_900_000
    assert "Test OK" in output
