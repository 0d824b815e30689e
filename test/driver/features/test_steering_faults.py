# SPDX-License-Identifier: BSD-3-Clause
"""Steering calls during which the adapter refuses a command."""

import errno
import itertools

import pytest

from support.actions import jump
from support.ports import OURS, ours_on
from support.puppet import MAC, Puppet, Refused
from support.steering import (BROADCAST, DEFAULT_KEY, DROP, GROUP, MICROSOFT_KEY, OTHER, RSS_ALL,
                              RSS_IP, Frame, deliver, item, mark, mixture, queues_of, rss, to_queue,
                              udp_to)

QUEUES = 4
STRANGER, SECOND_GROUP = "02:00:00:00:00:43", "01:00:5e:00:00:08"
# rdma-core takes EIO from a destroy for the removal of the adapter.
REFUSAL = "command,errno=EBUSY"
PROBES = [bytes(frame) for frame in [
    *mixture(1), Frame(dport=1), Frame(vlan=5), Frame(vlan=6),
    *(Frame(mac=mac, vlan=vlan, **kind)
      for mac in (OTHER, STRANGER, BROADCAST, GROUP, SECOND_GROUP) for vlan in (None, 5)
      for kind in ({}, {"src": None}))]]
SPREAD = {"pattern": [item("ETH", dst=MAC)], "priority": 1,
          "actions": [rss([2, 3], types=RSS_ALL, key=MICROSOFT_KEY)]}


def behaviour(app):
    """The queue and the hash of each probe, and what the port says of its RSS."""
    return [arrival and (arrival[0], "RSS_HASH" in arrival[1].flags and arrival[1].hash)
            for arrival in deliver(app, PROBES, QUEUES)], app.get_rss(), app.get_reta()


def attempt(app, fault, call):
    """Returns whether the fault struck, and whether the call succeeded."""
    strikes = app.fault_counters()["failed_commands"]
    app.fault(spec=fault)
    try:
        call()
        succeeded = True
    except Refused as refusal:
        assert refusal.errno == errno.EBUSY
        succeeded = False
    app.clear_faults()
    return app.fault_counters()["failed_commands"] > strikes, succeeded


def fail_each_command(app, change, undo, fault=REFUSAL):
    """A call either fails and changes nothing, or has its whole effect. Returns its failures."""
    before = behaviour(app)
    change()
    after = behaviour(app)
    undo()
    assert behaviour(app) == before != after
    objects, failures = app.model_objects(), 0
    for nth in itertools.count(1):
        struck, succeeded = attempt(app, f"{fault},at={nth}", change)
        assert behaviour(app) == (after if succeeded else before), nth
        if not succeeded:
            failures += 1
            change()
            assert behaviour(app) == after, nth
        undo()
        assert app.model_objects() == objects, nth
        if not struck:
            return failures


# Each is a call, and the call that undoes it.
FILTER_CHANGES = {
    "promiscuous": [("promiscuous", {"on": on}) for on in (True, False)],
    "all_multicast": [("all_multicast", {"on": on}) for on in (True, False)],
    "default_address": [("set_mac", {"mac": mac}) for mac in (OTHER, MAC)],
    "groups": [("set_multicast", {"macs": [mac]}) for mac in (GROUP, SECOND_GROUP)],
    "vlan": [("vlan_filter", {"id": 5, "on": on}) for on in (True, False)],
    "isolation": [("flow_isolate", {"on": on}) for on in (True, False)],
}


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("name", FILTER_CHANGES)
def test_a_change_of_filters_happens_wholly_or_not_at_all(driver, nic, name):
    with Puppet(driver, nic) as app:
        forth, back = (lambda op=op, request=request: app.call(op, **request)
                       for op, request in FILTER_CHANGES[name])
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL, rx_offloads=["VLAN_FILTER"])
        back()
        assert fail_each_command(app, forth, back) > 0
        forth()
        assert fail_each_command(app, back, forth) > 0


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("removal", ["destroy", "flush"])
def test_rules_that_cannot_be_removed_keep_their_handles_and_force(driver, nic, removal):
    with Puppet(driver, nic) as app:
        flows = []

        def create():
            flows[:] = [app.flow_create(**SPREAD)]
            if removal == "flush":
                app.flow_create(pattern=udp_to(1), actions=[DROP])

        def remove():
            app.call(f"flow_{removal}", flow=flows[0])

        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        create()
        assert fail_each_command(app, remove, create) > 0


@ours_on("cx5", "cx3")
def test_a_rule_that_cannot_be_created_leaves_nothing(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        assert fail_each_command(app, lambda: app.flow_create(**SPREAD), app.flow_flush) > 2


# Each needs tables of the driver's own. The first gives the port's filters gates too.
TABLED = {"multicast": {"pattern": [item("ETH", dst=BROADCAST)], "actions": [to_queue(3)]},
          "group": {"pattern": udp_to(1), "actions": [mark(1), jump(1)]}}


@pytest.mark.parametrize("name", TABLED)
def test_a_rule_with_a_table_comes_and_goes_wholly_or_not_at_all(name):
    with Puppet(OURS, "cx5") as app:
        def create():
            app.flow_create(**TABLED[name])

        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        assert fail_each_command(app, create, app.flow_flush) > 3
        create()
        assert fail_each_command(app, app.flow_flush, create) > 0


def test_a_group_keeps_its_rules_whatever_fails_while_it_is_laid_out_anew():
    """Each priority is half of the last, so the gap for the next one soon runs out."""
    priorities = [0] + [1 << bit for bit in range(31, 8, -1)]
    with Puppet(OURS, "cx5") as app:
        app.run()
        objects, most = app.model_objects(), 0
        app.flow_create(pattern=udp_to(9), actions=[jump(1)])
        for count, priority in enumerate(priorities):
            rule = {"group": 1, "priority": priority, "actions": [mark(count), to_queue(0)],
                    "pattern": [item("IPV4"), item("UDP", sport=count)]}
            frames = [Frame(sport=port) for port in range(count + 1)]
            for nth in itertools.count(1):
                _, succeeded = attempt(app, f"{REFUSAL},at={nth},count=all",
                                       lambda: app.flow_create(**rule))
                marks = [arrival and arrival[1].mark for arrival in deliver(app, frames)]
                assert marks == [*range(count), count if succeeded else None]
                if succeeded:
                    break
            most = max(most, nth)
        assert most > 20
        app.flow_flush()
        assert app.model_objects() == objects


@ours_on("cx5", "cx3")
def test_what_the_adapter_keeps_of_a_rule_goes_with_a_later_call(driver, nic):
    with Puppet(driver, nic) as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        before, objects = behaviour(app), app.model_objects()
        for nth in itertools.count(1):
            flow = app.flow_create(**SPREAD)
            with_rule = behaviour(app)
            struck, succeeded = attempt(app, f"{REFUSAL},only=destroy,at={nth},count=all",
                                        lambda: app.flow_destroy(flow=flow))
            assert behaviour(app) == (before if succeeded else with_rule)
            app.flow_flush()
            assert app.model_objects() == objects
            if not struck:
                break
        assert nth > 3


@ours_on("cx5", "cx3")
def test_a_removed_address_goes_once_the_adapter_lets_it(driver, nic):
    """ethdev has no way to report this failure."""
    with Puppet(driver, nic) as app:
        app.run()
        objects = app.model_objects()
        for count in ("1", "all"):
            app.add_mac(mac=OTHER)
            assert attempt(app, f"{REFUSAL},only=destroy,count={count}",
                           lambda: app.remove_mac(mac=OTHER)) == (True, True)
            if count == "all":
                app.set_multicast(macs=[])
            assert queues_of(app, [Frame(), Frame(mac=OTHER)]) == [0, None]
            assert app.model_objects() == objects


def test_a_rule_that_could_not_be_put_back_returns_with_the_next_call():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        flow = app.flow_create(**SPREAD)
        before = behaviour(app)
        assert attempt(app, f"{REFUSAL},at=3,count=all",
                       lambda: app.flow_destroy(flow=flow)) == (True, False)
        assert "also refuses to take back" in app.log
        app.set_multicast(macs=[])
        assert behaviour(app) == before


@pytest.mark.parametrize("op, new, old", [
    ("set_rss", {"types": RSS_IP, "key": MICROSOFT_KEY}, {"types": RSS_ALL, "key": DEFAULT_KEY}),
    ("set_reta", {"table": [3, 2, 1, 0, 0, 0, 1, 1]}, {"table": [0, 1, 2, 3]})])
def test_a_change_of_rss_happens_wholly_or_not_at_all(op, new, old):
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL)
        assert fail_each_command(app, lambda: app.call(op, **new), lambda: app.call(op, **old)) > 0


def test_a_hash_that_could_not_be_put_back_returns_with_the_next_call():
    with Puppet(OURS, "cx5") as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL)
        before = behaviour(app)
        assert attempt(app, f"{REFUSAL},at=3,count=all",
                       lambda: app.set_rss(types=RSS_IP, key=MICROSOFT_KEY)) == (True, False)
        app.set_multicast(macs=[])
        assert behaviour(app) == before


@ours_on("cx5", "cx3")
def test_a_refused_configuration_keeps_the_hash(driver, nic):
    with Puppet(driver, nic) as app:
        app.configure(rss_types=RSS_ALL, rss_key=MICROSOFT_KEY)
        before = app.get_rss()
        assert app.refusal("configure", rss_types=RSS_IP, rss_key=bytes(39)) == errno.EINVAL
        assert app.get_rss() == before


def test_a_connectx3_rule_for_all_frames_comes_and_goes_with_its_borrowed_addresses():
    with Puppet(OURS, "cx3") as app:
        def create():
            app.flow_create(pattern=[item("ETH")], actions=[to_queue(1)])

        app.flow_isolate()
        app.run(rx_queues=QUEUES, rss_types=RSS_IP)
        assert fail_each_command(app, create, app.flow_flush) > 3
        create()
        assert fail_each_command(app, app.flow_flush, create) > 3
