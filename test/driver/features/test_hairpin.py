# SPDX-License-Identifier: BSD-3-Clause
"""Hairpin queues: what they forward, and what the rest of a port makes of them."""

import errno

import pytest
from scapy.layers.inet import IP, UDP
from scapy.layers.vxlan import VXLAN

from support import harness, logs, recordings
from support.actions import COUNT, push_vlan, raw_encap, rewrite, vlan_id
from support.frames import V4, ether, udp, with_tag
from support.hairpin import BETWEEN_PORTS, NICS, TURNING, Card, circle_in_the_adapter, turning
from support.ports import OURS, STOCK
from support.puppet import Puppet, mbuf
from support.secondary import Processes, runtime_folder
from support.steering import OTHER, RSS_ALL, mixture, queues_of, rss, to_queue
from support.testpmd import Testpmd

FRAMES = turning()
ORDINARY = udp(dst=harness.mac_address(NICS[0]))  # for queue 0 of a Card's port 0
TUNNEL = ether(OTHER) / IP(**V4) / UDP(sport=5000, dport=4789, chksum=0) / VXLAN(flags=8, vni=5)
both = pytest.mark.parametrize("driver", [OURS, STOCK], ids=["ours", "stock"])


def last_message(app):
    return logs.messages(app.log)[-1]


@pytest.mark.parametrize("nic, mode", [("cx5", 0), ("cx5", 0x12), ("cx6dx", 0x21311)])
def test_testpmd_forwards_in_each_mode(nic, mode):
    with Testpmd(OURS.probe_args(2), ["--hairpinq=2", f"--hairpin-mode={mode:#x}"],
                 nics=[nic, f"{nic},same-card"]) as pmd:
        circle_in_the_adapter(pmd)
        assert logs.messages(pmd.output) == []


@both
def test_a_pair_in_one_port_forwards_only_what_its_rule_takes(driver):
    frames = [*FRAMES, with_tag(FRAMES[0], 5), FRAMES[0].ljust(9014, b"\0")]
    with Card(driver) as app:
        app.set_up(explicit=True, conf={"mtu": 9000, "rx_offloads": ["SCATTER", "VLAN_STRIP"]})
        app.start()
        app.turn()
        assert app.leaving([ORDINARY, *frames]) == (frames, [])
        assert app.frames() == [ORDINARY]
        assert app.stats()["ipackets"] == 1 and app.stats()["opackets"] == 0
        assert app.hairpin_peers() == app.hairpin_peers(tx=True) == [0]


@both
def test_two_ports_forward_to_each_other_while_they_are_bound(driver):
    with Card(driver) as app:
        app.join()
        assert [app.hairpin_peers(port=port) for port in (0, 1, 2)] == [[1], [0], []]
        assert [app.leaving(FRAMES, port) for port in (0, 1)] == [([], FRAMES), (FRAMES, [])]
        app.hairpin_unbind(port=1, peer=0)
        assert [app.leaving(FRAMES, port) for port in (0, 1)] == [([], []), (FRAMES, [])]
        for _ in range(2):
            app.hairpin_bind(port=1, peer=0)
            assert app.leaving(FRAMES) == ([], FRAMES)


def test_rss_spreads_over_hairpin_queues_that_lead_to_different_ports():
    frames = turning(16)
    with Card() as app:
        app.set_up(0, pairs=2, **BETWEEN_PORTS)
        app.hairpin_setup(queue=2, peer=1, peer_queue=1, **BETWEEN_PORTS)
        app.tx_setup(queue=2)
        app.set_up(1, peer=0, peer_queue=2, **BETWEEN_PORTS)
        for port in (0, 1):
            app.start(port=port)
        for port in (0, 1):
            app.hairpin_bind(port=port, peer=0)
        assert app.hairpin_peers() == [0, 1]
        assert app.refusal("hairpin_peers", room=1) == errno.E2BIG
        app.turn(actions=[rss([1, 2], types=RSS_ALL)])
        first, second = app.leaving(frames)
        assert first and second and sorted(first + second) == sorted(frames)
        assert app.refusal("flow_validate", pattern=TURNING, priority=1,
                           actions=[rss([0, 1])]) == errno.ENOTSUP
        assert "not to both" in str(app.flow_error())


def test_rules_change_and_count_frames_on_the_way_in_and_out():
    changed = [bytes.fromhex(OTHER.replace(":", "")) + frame[6:] for frame in FRAMES]
    with Card() as app:
        app.join()
        app.flow_flush()
        counted = app.turn(actions=[COUNT, rewrite("MAC_DST", OTHER), to_queue(1)])
        assert app.leaving(FRAMES) == ([], changed)
        assert app.flow_count(flow=counted) == [len(FRAMES), sum(map(len, FRAMES))]
        for actions, expected in [
                ([push_vlan(), vlan_id(9)], [with_tag(frame, 9) for frame in changed]),
                ([raw_encap(TUNNEL)], [bytes(TUNNEL / frame) for frame in changed])]:
            rule = app.flow_create(port=1, egress=True, pattern=TURNING, actions=actions)
            assert app.leaving(FRAMES) == ([], expected)
            app.flow_destroy(port=1, flow=rule)
            assert app.refusal("flow_validate", pattern=TURNING, priority=1,
                               actions=[*actions, to_queue(1)]) == errno.ENOTSUP
            assert "on egress, also behind a hairpin queue" in str(app.flow_error())


def test_the_ports_own_rss_leaves_hairpin_queues_out():
    conf = {"rx_queues": 3, "tx_queues": 3, "rss_types": RSS_ALL}
    with Puppet(OURS, "cx5") as app:
        app.prepare(**conf)
        app.hairpin_setup(queue=1)
        app.hairpin_setup(queue=1, tx=True)
        for _ in range(2):
            assert app.get_reta() == [0, 2]
            app.start()
            assert set(queues_of(app, mixture(), 3)) == {0, 2}
            assert app.refusal("set_reta", table=[0, 1]) == errno.EINVAL
            app.set_reta(table=[2, 2])
            assert set(queues_of(app, mixture(), 3)) == {2}
            app.stop()
            app.configure(**conf)
        app.rx_setup(queue=1)
        app.tx_setup(queue=1)
        app.start()
        assert set(queues_of(app, mixture(), 3)) == {0, 1, 2}
        assert app.rx_info(queue=1)["started"] and app.send([udp()], queue=1) == 1


def test_a_table_or_a_rule_that_a_later_hairpin_queue_spoils():
    with Puppet(OURS, "cx5") as app:
        app.prepare(rx_queues=2, tx_queues=2, rss_types=RSS_ALL)
        app.set_reta(table=[0, 1])
        app.flow_create(pattern=TURNING, actions=[rss([1, 0])])
        app.hairpin_setup(queue=1)
        app.hairpin_setup(queue=1, tx=True)
        assert app.refusal("start") == errno.EINVAL
        assert "the RSS table names Rx queue 1" in last_message(app)
        app.set_reta(table=[0])
        app.start()
        assert "suspended while it names both" in last_message(app)
        assert queues_of(app, FRAMES) == [0] * len(FRAMES)


def test_a_port_may_have_only_hairpin_queues():
    with Card() as app:
        app.configure()
        app.hairpin_setup()
        app.hairpin_setup(tx=True)
        app.start()
        app.promiscuous()
        app.turn(actions=[to_queue(0)])
        assert app.leaving([ORDINARY, *FRAMES]) == (FRAMES, [])


def test_calls_for_ordinary_queues_do_a_hairpin_queue_no_harm():
    with Card() as app:
        app.prepare(rx_queues=2, tx_queues=2, rx_interrupts=1, rx_offloads=["VLAN_STRIP"])
        app.hairpin_setup()
        app.hairpin_setup(tx=True)
        app.start()
        app.turn(actions=[to_queue(0)])
        assert app.send([udp()]) == app.rx_count() == app.tx_cleanup() == 0
        assert app.refusal("send", packets=[mbuf(udp())], prepare=True) == errno.EINVAL
        assert app.receive() == []
        for op in ("rx_status", "rx_stop", "rx_start", "tx_stop", "tx_start", "rx_info", "tx_info",
                   "monitor", "rx_listen", "rx_arm", "rx_disarm", "rx_setup", "tx_setup"):
            assert app.refusal(op), op
        assert app.refusal("set_rate", mbps=100) == errno.EINVAL
        app.strip_on_queue()
        assert "strips no VLAN tags" in last_message(app)
        app.set_vlan_offload(mask=0)
        app.reset_stats()
        app.rx_listen(queue=1)
        app.rx_arm(queue=1)
        assert app.leaving([ORDINARY, *FRAMES]) == (FRAMES, [])
        assert app.rx_wait(milliseconds=5000) == [1] and app.frames(queue=1) == [ORDINARY]
        assert app.xstats()["rx_q0_packets"] == 0


def test_the_recovery_of_ordinary_queues_leaves_a_pair_alone():
    with Card() as app:
        app.join()
        app.fault(spec=f"rx-error,nic={NICS[0]},at=1")
        assert app.leaving([ORDINARY, *FRAMES]) == ([], FRAMES)
        app.clear_faults()
        assert app.frames() + app.frames() == [] and app.stats()["ierrors"] == 1
        assert app.leaving([ORDINARY, *FRAMES]) == ([], FRAMES)
        assert app.frames() == [ORDINARY]


def test_a_secondary_process_can_ask_and_poll_but_not_bind():
    with runtime_folder() as folder:
        processes = Processes(folder)
        with processes.primary(OURS, "cx5") as app:
            app.prepare(rx_queues=2)
            app.hairpin_setup(queue=1, peer_queue=0)
            app.hairpin_setup(tx=True, peer_queue=1)
            app.start()
            app.inject([udp()])
            with processes.secondary() as other:
                assert len(other.frames()) == 1  # although the port has no doorbell to map
                assert other.hairpin_caps() == app.hairpin_caps()
                assert other.hairpin_peers() == [0]
                assert other.receive(queue=1) == [] and other.send([udp()], step=0) == 0
                for op in ("hairpin_bind", "hairpin_unbind", "hairpin_setup"):
                    assert other.refusal(op, queue=1) == errno.ENOTSUP
                assert other.stats()["oerrors"] == 0


@pytest.mark.parametrize("nic, chooses", [("cx3", None), ("cx4lx", None), ("cx5", False),
                                          ("cx7", True)])
def test_the_capabilities_are_the_adapters(nic, chooses):
    with Puppet(OURS, nic) as app:
        app.configure()
        if chooses is None:
            assert app.refusal("hairpin_caps") == app.refusal("hairpin_setup") == errno.ENOTSUP
        else:
            assert app.hairpin_caps() == {"queues": 256, "locked_rx": chooses, "host_tx": chooses}


def test_a_buffer_has_the_size_of_the_devarg_and_must_fit_the_mtu():
    frames = turning(70)
    with Card(nic="cx7", devargs="hp_buf_log_sz=13") as app:
        app.set_up()
        app.make_pool(pool="large", room=4096)
        app.rx_setup(pool="large")
        app.set_mtu(mtu=2031)
        assert app.refusal("start") == errno.EINVAL
        assert "hp_buf_log_sz=14" in last_message(app)
        app.set_mtu(mtu=2030)
        app.start()
        assert app.refusal("set_mtu", mtu=2031) == errno.EINVAL
        assert "hp_buf_log_sz=14" in last_message(app)
        app.turn()
        assert app.leaving(frames) == (frames[:64], [])
        assert app.stats()["imissed"] == 6


@pytest.mark.parametrize("size", [10, 20, 65536 + 16])
def test_a_size_that_the_adapter_lacks_is_refused(size):
    with Puppet(OURS, "cx5", devargs=f"hp_buf_log_sz={size}") as app:
        app.configure()
        assert app.refusal("hairpin_setup") == errno.ERANGE
        assert "give 11 to 19" in last_message(app)


def test_a_ring_in_host_memory_lies_in_the_adapters_memzone(tmp_path):
    with Card(nic="cx6dx", record=tmp_path / "calls") as app:
        app.join(tx={"host": True, "force": True})
        before = app.model_counters(nic=NICS[1])["dma_write_bytes"]
        assert app.leaving(FRAMES) == ([], FRAMES)
        assert app.model_counters(nic=NICS[1])["dma_write_bytes"] > before
    names = [recordings.name_of(call) for call in recordings.read(tmp_path / "calls")]
    assert names.count("DEVX_UMEM_REG") == len(NICS)


def test_a_wish_for_locked_memory_gives_way_unless_it_is_forced():
    """The model can lock two such buffers."""
    with Card(nic="cx6dx", devargs="hp_buf_log_sz=19") as app:
        app.set_up(pairs=3, rx={"locked": True, "force": True})
        objects = app.model_objects()
        assert app.refusal("start")
        assert "rxq 3 gets no locked memory; lower" in last_message(app)
        assert app.model_objects() <= objects + 1  # the umem stays
        app.hairpin_setup(queue=3, locked=True)
        app.start()
        assert "rxq 3 gets no locked memory, and uses" in last_message(app)
        app.turn(actions=[to_queue(3)])
        assert app.leaving(FRAMES) == (FRAMES, [])
