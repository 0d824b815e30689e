# SPDX-License-Identifier: BSD-3-Clause
"""What one port does leaves the others alone, and calls on a queue hold in every state of it."""

import errno

import pytest

from support import harness
from support.frames import udp, with_tag
from support.ports import OURS, STRIDING, ours_on
from support.puppet import Puppet
from support.steering import DROP, item

OTHER_MEMBER = "02:00:00:ff:5e:01"
QUEUE_CALLS = ["tx_cleanup", "monitor", "rx_info", "tx_info", "rx_arm", "rx_disarm", "rx_start",
               "tx_start", "rx_stop", "tx_stop"]


@ours_on("cx5", "cx3")
def test_an_interface_has_the_largest_mtu_of_its_ports(driver, nic):
    with Puppet(driver, nic, devices=harness.mlxring_members(2)) as app:
        for port in range(2):
            app.run(port=port, mtu=9000, rx_offloads=["SCATTER"])
        app.set_mtu(port=1, mtu=1500)
        app.inject([udp(9000)])
        assert app.frames() == [udp(9000)]
        app.set_mtu(mtu=1500)
        app.inject([udp(9000)])
        assert app.frames() == [] and app.fault_counters()["rx_over_mtu"] == 1


@pytest.mark.parametrize("nic, offloads, mtu", [
    ("cx5", [], 2030), ("cx3", [], 2030), ("cx5", ["KEEP_CRC"], 2026)])
def test_the_largest_mtu_that_is_accepted_has_room_for_a_tag(nic, offloads, mtu):
    frame = with_tag(udp(mtu + 14), 5)
    with Puppet(OURS, nic) as app:
        app.run(mtu=mtu, rx_offloads=offloads)
        assert app.refusal("set_mtu", mtu=mtu + 1) == errno.EINVAL
        app.inject([frame])
        assert app.frames() == [frame]


@pytest.mark.parametrize("closed", [False, True])
def test_fast_free_keeps_the_pool_clean_of_a_later_ports_strides(closed):
    frames = [udp(1000, seed) for seed in range(128)]
    with Puppet(OURS, "cx5", "cx5", devices=[OURS.device(0)]) as app:
        app.run(tx_offloads=["MBUF_FAST_FREE"])
        app.probe(device=OURS.device(1, STRIDING))
        app.run(port=1, rx={"descs": 1024})
        app.promiscuous(port=1)
        app.inject(frames, nic=1)
        assert app.hold(port=1) == len(frames) and all(held["external"] for held in app.held())
        if closed:
            app.stop(port=1)
            app.remove(port=1)
            app.stop()
            app.start()
        assert app.forward() == len(frames)
        app.stop()
        assert app.dirty_mbufs() == 0


def test_fast_free_keeps_the_pool_clean_of_a_queue_that_begins_to_stride():
    frames = [udp(1000, seed) for seed in range(128)]
    with Puppet(OURS, "cx5", "cx5", devices=[OURS.device(0), OURS.device(1, STRIDING)]) as app:
        app.run(port=1, rx={"descs": 64})
        assert app.rx_info(port=1)["mode"] != "Striding RQ"
        app.run(tx_offloads=["MBUF_FAST_FREE"])
        app.rx_stop(port=1)
        app.rx_setup(port=1, descs=1024)
        app.rx_start(port=1)
        app.promiscuous(port=1)
        app.inject(frames, nic=1)
        assert app.hold(port=1) == len(frames) and all(held["external"] for held in app.held())
        assert app.forward() == len(frames)
        app.stop()
        assert app.dirty_mbufs() == 0


@pytest.mark.parametrize("nic, devargs, queue", [
    ("cx5", "", {}), ("cx5", "", {"share_group": 1}), ("cx3", "", {}),
    ("cx3", "srq=list", {"share_group": 1})])
@pytest.mark.parametrize("joined", [False, True])
def test_a_new_port_inherits_nothing_that_a_closed_one_has_left(nic, devargs, queue, joined):
    """The new port has the name and the id of the old one, and the adapter goes on refusing."""
    devices = harness.mlxring_members(2, devargs=devargs)
    frame = udp(dst=OTHER_MEMBER)
    with Puppet(OURS, nic, devices=devices) as app:
        if joined:
            app.run(rx=queue)
        app.run(port=1, rx=queue)
        app.fault(spec="command,only=destroy,errno=EBUSY,count=all")
        app.refusal("stop", port=1)
        app.remove_device(port=1)
        assert "closed, but the adapter has kept" in app.log
        assert app.probe(device=devices[1]) == 1
        app.run(port=1, rx=queue)
        app.inject([frame])
        assert app.frames(port=1) == [frame]
        app.clear_faults()
        app.stop(port=1)


@ours_on("cx5", "cx3")
def test_what_a_close_could_not_destroy_goes_with_a_neighbours_next_start(driver, nic):
    """Otherwise the closed port's rule would drop the new port's frames for good."""
    devices = harness.mlxring_members(2)
    frame = udp(dst=OTHER_MEMBER)
    with Puppet(driver, nic, devices=devices) as app:
        app.run(port=1)
        objects, rings = app.model_objects(), app.xstats()["mlxring_rings"]
        app.flow_create(port=1, pattern=[item("ETH", dst=OTHER_MEMBER)], actions=[DROP])
        app.fault(spec="command,only=destroy,errno=EBUSY,count=all")
        app.remove_device(port=1)
        app.clear_faults()
        app.probe(device=devices[1])
        app.run(port=1)
        app.inject([frame])
        assert app.frames(port=1) == [frame]
        app.run()
        app.stop()
        assert app.xstats(port=1)["mlxring_rings"] == rings
        # An mlx5 port's TIS, transport domain and counter set get no second try.
        assert app.model_objects() == objects + (3 if nic == "cx5" else 0)


@pytest.mark.parametrize("nic, devargs", [("cx5", ""), ("cx3", "srq=list")])
def test_two_members_join_one_epoll_set(nic, devargs):
    with Puppet(OURS, nic, devices=harness.mlxring_members(2, devargs=devargs)) as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1}, rx_interrupts=True)
            app.rx_listen(port=port)
        app.stop()
        app.rx_arm(port=1)
        app.inject([udp(dst=OTHER_MEMBER)])
        assert app.rx_wait(milliseconds=60000) == [0]


@ours_on("cx5", "cx3")
def test_calls_on_a_queue_that_is_not_set_up_are_refused(driver, nic):
    with Puppet(driver, nic) as app:
        app.configure()
        for call in QUEUE_CALLS:
            assert app.refusal(call) == errno.EINVAL, call


def test_calls_on_a_queue_that_ethdev_has_released_are_refused():
    with Puppet(OURS, "cx5") as app:
        app.run()
        app.rx_stop()
        app.tx_stop()
        app.refusal("rx_setup", offloads=["SCTP_CKSUM"])
        app.refusal("tx_setup", offloads=["SCTP_CKSUM"])
        for call in [*QUEUE_CALLS, "rx_count", "rx_status", "tx_status"]:
            assert app.refusal(call) == errno.EINVAL, call


@ours_on("cx5", "cx3")
def test_tx_clean_ups_stay_out_of_the_kernel(driver, nic):
    with Puppet(driver, nic) as app:
        app.run()
        app.send([udp()] * 128)
        before = app.fault_counters()["commands"]
        assert [app.tx_cleanup(count=1) for _ in range(100)] == [1] * 100
        assert app.fault_counters()["commands"] - before < 50


def test_a_member_whose_state_cannot_be_read_is_left_running():
    other = udp(dst=OTHER_MEMBER)
    with Puppet(OURS, "cx5", devices=harness.mlxring_members(2)) as app:
        for port in range(2):
            app.run(port=port, rx={"share_group": 1})
        # The newer member is asked first.
        app.fault(spec="command,only=query")
        app.fault(spec="rx-queue-error,queue=0")
        app.step()
        harness.wait_for(lambda: app.inject([udp()]) or app.frames(), "the member to restart")
        app.inject([other])
        assert app.frames() == [other] and "port 1 rxq 0 stopped" not in app.log
