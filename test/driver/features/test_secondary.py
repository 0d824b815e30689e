# SPDX-License-Identifier: BSD-3-Clause
"""Secondary processes. Ours run outside the model, so they can open no verbs device."""

import errno
import re
import shutil
import time

import pytest
from scapy.utils import rdpcap

from driver.features import secondary_scenarios as scenarios
from driver.features.secondary_scenarios import FRAMES, assert_loops, holdings
from support import harness
from support.frames import udp
from support.harness import families
from support.kernel_view import needs_admin
from support.ports import OURS, on, ours_on
from support.puppet import mbuf
from support.testpmd import Testpmd

pytestmark = [pytest.mark.hugepages, needs_admin]


def test_a_striding_queue_copies_while_a_secondary_is_attached(processes):
    with processes.primary(OURS, "cx5", devargs="mprq_en=1,rxqs_min_mprq=1") as primary:
        primary.run()
        primary.inject(FRAMES)
        primary.hold()
        assert any(packet["external"] for packet in primary.held())
        with processes.secondary() as app:
            primary.release()
            for _ in range(15):
                assert_loops(primary, app)
            primary.inject(FRAMES)
            primary.hold()
            assert [packet["external"] for packet in primary.held()] == [False] * len(FRAMES)


@ours_on("cx5", "cx3")
def test_the_primary_restarts_a_secondarys_failed_queues(processes, driver, nic):
    with processes.primary(driver, nic) as primary:
        primary.run()
        with processes.secondary() as app:
            primary.fault(spec="rx-error")
            primary.fault(spec="tx-error")
            primary.inject(FRAMES[:1])
            app.send(FRAMES)
            primary.step()
            assert app.send(FRAMES) == 0 and app.frames() + app.frames() == []
            for _ in range(15):
                assert_loops(primary, app)
            assert (app.stats()["ierrors"], app.stats()["oerrors"]) == (1, len(FRAMES))


@pytest.mark.parametrize("nic", ["cx7", "cx7,free-running"])
def test_a_secondary_reads_the_clock_and_schedules(processes, nic):
    with processes.primary(OURS, nic) as primary, processes.secondary() as app:
        primary.run(tx_offloads=["SEND_ON_TIMESTAMP"])
        primary.advance_clock()
        now = app.read_clock()
        assert now == primary.read_clock()
        app.send([mbuf(FRAMES[0], send_at=now - 1), mbuf(FRAMES[1], send_at=now + 100)])
        for ns, frame in (0, FRAMES[0]), (1000, FRAMES[1]):
            primary.advance_clock(ns=ns)
            assert app.frames() == [frame]
        assert app.xstats()["tx_pp_timestamp_past_errors"] == 1


def test_a_secondarys_burst_does_not_wait_for_the_primarys_control_call(processes):
    """A burst that asked again and again would take 5 s."""
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        primary.run()
        primary.fault(spec="rx-error")
        primary.fault(spec="tx-error")
        primary.inject(FRAMES[:1])
        app.send(FRAMES)
        primary.step()
        primary.lock_adapter()
        start = time.monotonic()
        for _ in range(2):
            assert app.send(FRAMES) == 0 and app.frames() == []
        assert time.monotonic() - start < 5
        primary.lock_adapter(on=0)
        assert app.frames() == []
        assert_loops(primary, app)


@on("cx5", "cx3")
def test_a_secondary_moves_packets(processes, driver, nic):
    scenarios.a_secondary_moves_packets(processes, driver, nic)


@ours_on("cx5", "cx3")
def test_queries_agree_and_changes_are_refused(processes, driver, nic):
    with processes.primary(driver, nic) as primary, processes.secondary() as app:
        primary.run(rx={"descs": 16})
        primary.set_flow_ctrl(mode=2)
        primary.send(FRAMES)
        assert len(primary.frames()) == 16
        for query in ("info", "link", "stats", "xstats", "firmware", "flow_ctrl", "rx_info",
                      "tx_info", "get_rss", "get_reta"):
            assert app.call(query) == primary.call(query)
        assert app.stats()["imissed"] == (4 if nic == "cx5" else 0)
        for change in ("stop", "set_mtu", "promiscuous", "all_multicast", "set_link",
                       "set_flow_ctrl", "set_rate"):
            before = app.log.count("a secondary process cannot change the port")
            assert app.refusal(change, mtu=1400) == errno.ENOTSUP
            assert app.log.count("a secondary process cannot change the port") == before + 1
        app.reset_xstats()
        assert primary.stats()["ipackets"] == 0
        app.send(FRAMES[:3])
        primary.step()
        assert app.frames() == FRAMES[:3]
        primary.stop()
        for change in ("configure", "rx_setup", "tx_setup", "start"):
            assert app.refusal(change) == errno.ENOTSUP
        primary.start()
        primary.cable(plugged=False)
        assert not app.link()["up"]


@ours_on("cx5", "cx3")
def test_a_secondary_follows_the_life_of_a_port(processes, driver, nic):
    scenarios.a_secondary_follows_the_life_of_a_port(processes, driver, nic)


@ours_on("cx5", "cx3")
def test_a_secondary_uses_queues_that_start_later(processes, driver, nic):
    with processes.primary(driver, nic) as primary, processes.secondary() as app:
        primary.run(rx={"deferred": True}, tx={"deferred": True})
        assert app.send(FRAMES) == 0
        assert app.refusal("rx_start") == app.refusal("tx_start") == errno.ENOTSUP
        primary.tx_start()
        primary.rx_start()
        idle = primary.mbufs_in_use()
        assert app.send(FRAMES, prepare=True) == len(FRAMES)
        app.monitor()
        assert not app.monitor_fires()
        primary.step()
        assert app.monitor_fires() and app.rx_count() == len(FRAMES)
        assert app.rx_status(offset=0) == 1  # RTE_ETH_RX_DESC_DONE
        freed = app.tx_cleanup()
        primary.step()
        assert freed + app.tx_cleanup() == len(FRAMES) and primary.mbufs_in_use() == idle
        assert app.frames() == FRAMES
        primary.unplug()
        assert not app.link()["up"]
        assert primary.is_removed() and app.is_removed()


@ours_on("cx5", "cx3")
def test_closing_in_a_secondary_leaves_the_port_alone(processes, driver, nic):
    with processes.primary(driver, nic, devices=harness.mlxring_members(2)) as primary:
        primary.run(0)
        primary.run(1)
        with processes.secondary() as app:
            assert app.port_count() == 2 and holdings(app) == scenarios.held_for(2, nic)
            primary.stop(port=1)
            primary.close(port=1)
            assert app.port_count() == 1
            assert_loops(primary, app)
            app.close()
            assert app.port_count() == 0 and holdings(app) == (0, 0)
            assert_loops(primary, primary)
            primary.stop()
            primary.start()
        assert_loops(primary, primary)


@ours_on("cx5", "cx3")
def test_the_primary_registers_a_secondarys_memory(processes, driver, nic):
    with processes.primary(driver, nic) as primary, processes.secondary() as app:
        primary.run()
        for _ in range(2):
            app.make_pool(pool="own", size=255)
            assert_loops(primary, app, pool="own")
            assert primary.xstats()["mlxring_packet_registrations"] == 2
            primary.stop()
            app.free_pool(pool="own")
            assert primary.xstats()["mlxring_packet_registrations"] == 1
            primary.start()
        assert app.send_external(frame=udp(90), private=True) == 1
        assert app.send_external(frame=udp(100)) == 1
        primary.step()
        assert app.frames() == [udp(100)]
        assert app.stats()["oerrors"] == 1 and "private to this secondary" in app.log


@pytest.mark.parametrize("nic, ring", [("cx5", "cyclic"), ("cx5", "list"), ("cx3", "list")])
def test_a_secondary_polls_a_shared_ring(processes, nic, ring):
    devices = harness.mlxring_members(2, devargs=f"srq={ring}")
    with processes.primary(OURS, nic, devices=devices) as primary, processes.secondary() as app:
        for port in range(2):
            primary.run(port, rx={"share_group": 1, "descs": 32})
        for _ in range(3):
            assert app.send(FRAMES, port=1) == len(FRAMES)
            primary.step()
            assert [(packet.port, packet.data) for packet in app.receive(port=1)] == [
                (0, frame) for frame in FRAMES]


@pytest.mark.parametrize("nic, devargs", [("cx5", "alloc_sq=anon"), ("cx5", "alloc=dmabuf"),
                                          ("cx3", "alloc=anon")])
def test_rings_outside_eal_are_refused(processes, nic, devargs):
    with processes.primary(OURS, nic, devargs=devargs) as primary, processes.secondary() as app:
        primary.run()
        primary.inject(FRAMES)
        assert app.frames() == [] and app.send(FRAMES) == 0
        assert "give the primary alloc=eal" in app.log
        for command in ("rx_count", "rx_status", "tx_status", "tx_cleanup", "monitor"):
            assert app.refusal(command) == errno.ENOTSUP
        assert primary.frames() == FRAMES and app.stats()["ipackets"] == len(FRAMES)


@pytest.mark.parametrize("variable, reachable", [("MLX_CQ_ALLOC_TYPE=prefer_huge", False),
                                                 ("MLX_MR_ALLOC_TYPE=anon", True)])
def test_a_policy_from_the_environment_counts_for_secondaries(processes, variable, reachable):
    processes.mounting = ["env", variable, *processes.mounting]
    with processes.primary(OURS, "cx5") as primary, processes.secondary() as app:
        primary.run()
        primary.inject(FRAMES)
        assert app.frames() == (FRAMES if reachable else [])
        assert ("give the primary alloc=eal" in app.log) != reachable


def test_statistics_can_be_read_while_the_primary_reconfigures(processes):
    scenarios.statistics_can_be_read_while_the_primary_reconfigures(processes)


def test_the_primary_outlives_a_killed_secondary(processes):
    scenarios.the_primary_outlives_a_killed_secondary(processes)


def test_a_secondary_outlives_a_killed_primary(processes):
    scenarios.a_secondary_outlives_a_killed_primary(processes)


@families
def test_proc_info_leaves_traffic_alone(processes, nic):
    with processes.testpmd(nic) as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 1000)
        eal = [*harness.eal_args(memory=[])[2:], *OURS.load_args]
        for option, pattern in (("--stats", r"RX-packets: (\d+)"),
                                ("--xstats", r"rx_good_packets: (\d+)"),
                                ("--show-port", r"Link up at (\d+) Gbps")):
            shown = harness.run([*processes.joining(), "dpdk-proc-info", *eal, "--", option]).stdout
            assert int(re.search(pattern, shown)[1]) >= (40 if option == "--show-port" else 1000)
            pmd.wait_for_packets(0, pmd.port_stats(0)["rx_packets"] + 1000)
        pmd.command("stop")
        stats = pmd.port_stats(0)
        assert stats["tx_packets"] - stats["rx_packets"] == 32  # the first burst, still in flight
        assert stats["rx_missed"] == stats["rx_errors"] == stats["tx_errors"] == 0


@families
def test_testpmd_forwards_as_a_secondary(processes, nic):
    with processes.testpmd(nic) as primary:
        with Testpmd(OURS.load_args, memory=["--proc-type=secondary"],
                     wrapper=processes.joining()) as pmd:
            pmd.command("start tx_first")
            pmd.wait_for_packets(0, 2000)
            pmd.command("stop")
        stats = primary.port_stats(0)
        assert stats["tx_packets"] - 32 == stats["rx_packets"] >= 2000
        assert stats["rx_bytes"] == 64 * stats["rx_packets"]
        primary.command("start tx_first")
        primary.wait_for_packets(0, stats["rx_packets"] + 1000)


@families
def test_dumpcap_captures(processes, nic, tmp_path):
    """It takes no -d, and needs the mempool drivers that testpmd links."""
    capture = tmp_path / "capture.pcapng"
    linked = harness.run(["ldd", shutil.which("dpdk-testpmd")]).stdout
    pools = re.findall(r"(librte_mempool_\S+) =>", linked)
    preload = "LD_PRELOAD=" + " ".join([*pools, harness.DRIVER_LIBRARY])
    with processes.testpmd(nic) as pmd:
        pmd.command("start tx_first")
        # It has no --no-pci either, so it is shown a bus without devices.
        harness.run([*processes.joining(), "env", preload, f"SYSFS_PCI_DEVICES={tmp_path}",
                     "dpdk-dumpcap", "-q", "-c", "50", "-w", capture])
        pmd.wait_for_packets(0, pmd.port_stats(0)["rx_packets"] + 1000)
    frames = rdpcap(str(capture))
    assert len(frames) >= 50 and {len(frame) for frame in frames} == {64}
