# SPDX-License-Identifier: BSD-3-Clause
"""test/run.sh --hardware, with the model in place of adapters."""

import json
import os
import re
import sys

import pytest

from hardware.report import results
from support import harness, logs, traffic_runner

RUN = [sys.executable, harness.ROOT / "test/hardware/run.py"]
# Adapter 0 has the address that the tests give to the port under test, which would hide a fault.
FIRST, SECOND = "sim2", "sim3"
FLAGS = {"UP", "PROMISC", "ALLMULTI"}


def run(tmp_path, *arguments, nics, before="", program=RUN, wire="pair", faults=(), gone=()):
    """Returns the process and the report. Each interface but those gone must be as it was."""
    script = f"""{before}
        ip -json link >{tmp_path}/before; "$@"; status=$?; ip -json link >{tmp_path}/after
        exit $status"""
    report = tmp_path / "report.md"
    result = harness.run_on_model(
        ["sh", "-c", script, "sh", *program, *arguments, "--report", report], check=False,
        nics=nics, wire=wire, faults=faults, timeout=5 * harness.TIMEOUT,
        env={"MLXRING_BUILD": str(harness.BUILD), "MLXRING_HUGEPAGE_POOL": str(tmp_path)})
    before, after = ([(link["ifname"], link["mtu"], FLAGS & {*link["flags"]})
                      for link in json.loads((tmp_path / name).read_text())
                      if link["ifname"] not in gone]
                     for name in ("before", "after"))
    assert before == after
    return result, report.read_text() if report.exists() else None


@pytest.mark.parametrize("nics, names, words", [
    (["cx5"] * 4, [FIRST, SECOND], "mlx5, PCI id 15b3:1017"),
    (["cx5", "cx5", "cx3,ports=2"], [FIRST, FIRST + "p2"], "mlx4, PCI id 15b3:1003")],
    ids=["two-mlx5", "both-ports-of-mlx4"])
def test_a_quick_run(tmp_path, nics, names, words):
    result, report = run(tmp_path, *names, "--quick", nics=nics,
                         before=f"ip link set {names[1]} mtu 1400 down")
    assert result.returncode == 0 and "PASSED." in report
    assert results(report) == {
        "frames_cross_the_cable": ("passed", "passed"), "traffic[plain]": ("passed", "passed"),
        "shared_ring[list]": ("passed", ""), "rx_checksums": ("passed", "passed")}
    assert words in report and os.uname().release in report and "not an adapter" in report
    for name in "mlxring:", "DPDK:", "rdma-core:", "firmware":
        assert re.search(rf"{name} \d+\.\d", report), name


@pytest.mark.parametrize("nic, least", [("cx5", 60), ("cx3", 38)])
def test_every_test_with_few_frames(tmp_path, nic, least):
    options = [] if harness.LONG else ["--frames=1000", "--no-stock"]
    result, report = run(tmp_path, FIRST, SECOND, *options, nics=[nic] * 4)
    print(report)
    assert result.returncode == 0 and "FAILED" not in report
    assert [ours for ours, _ in results(report).values()].count("passed") >= least
    assert results(report)["a_wrong_tx_key"][0] == "skipped: needs --provoke"
    assert results(report)["removal_under_traffic"][0] == "skipped: needs --removal"
    if nic == "cx5":
        assert results(report)["a_queue_that_lost_track_counts_its_blocks"][0] == "passed"


@pytest.mark.parametrize("nic, tests", [
    ("cx5", ["a_wrong_rx_key[plain]", "a_wrong_rx_key[striding]", "an_error_counts_its_strides",
             "a_wrong_tx_key"]),
    ("cx3", ["a_wrong_rx_key[plain]", "a_wrong_tx_key"])], ids=["cx5", "cx3"])
def test_each_provocation_breaks_one_rule(tmp_path, nic, tests):
    result, report = run(tmp_path, FIRST, SECOND, "--provoke", "--no-stock", "-k", "a_wrong",
                         "-k", "an_error", nics=[nic] * 4)
    assert "PASSED." in report and all(results(report)[test][0] == "passed" for test in tests)
    assert result.returncode == harness.EXIT_RULE_BROKEN
    assert logs.broken_rules(report) == ["wrong-key"] * len(tests)


def test_the_tests_that_need_a_connectx7(tmp_path):
    result, report = run(tmp_path, FIRST, SECOND, "--no-stock", "-k", "times", nics=["cx7"] * 4)
    assert result.returncode == 0
    for test in "timestamps", "packets_wait_for_their_times", "a_stop_does_not_wait_for_far_times":
        assert results(report)[test][0] == "passed"


@pytest.mark.parametrize("nic, kernel_driver", [("cx5", "mlx5_core"), ("cx3", "mlx4_core")])
def test_a_removal(tmp_path, nic, kernel_driver):
    """Only the flood has that many frames."""
    result, report = run(tmp_path, FIRST, SECOND, "--removal", "--no-stock", "-k", "removal",
                         nics=[nic] * 4, faults=["remove,nic=2,on=frame,at=5000"],
                         gone=[FIRST, "gone2"])
    assert result.returncode == 0 and results(report)["removal_under_traffic"][0] == "passed"
    assert (f"echo {harness.pci_address(2)} > /sys/bus/pci/drivers/{kernel_driver}/unbind"
            in result.stdout)


def test_a_link_that_is_down(tmp_path):
    result, report = run(tmp_path, "sim0", "sim2", "--link-wait=1", nics=["cx5"] * 4,
                         before="ip link set sim3 down",
                         program=[harness.ROOT / "test/run.sh", "--hardware"])
    assert result.returncode == 1 and not results(report)
    assert "FAILED. The link of sim2 is down after 1 s; check the cable." in report


def test_a_failure_comes_with_its_log_and_nothing_private(tmp_path):
    result, report = run(tmp_path, FIRST, SECOND, "--no-stock", nics=["cx5"] * 4,
                         program=[*harness.without("net_raw"), *RUN])
    assert result.returncode == 1 and "FAILED. No frame crossed the cable" in report
    assert results(report) == {"frames_cross_the_cable": ("FAILED", "")}
    assert "raw Ethernet queues need CAP_NET_RAW" in report
    assert str(harness.ROOT) not in report and harness.mac_address(2) not in report


@pytest.mark.parametrize("arguments, before, message", [
    (["sim0"], "", "required: IFACE"),
    (["sim0", "sim0"], "", "two different interfaces"),
    (["sim0", "eth9"], "", "there is no interface 'eth9'"),
    (["lo", "sim0"], "", "lo is no ConnectX port"),
    (["sim0", "sim1"], "ip address add 10.0.0.1/24 dev sim1", "sim1 has an IP address"),
])
def test_bad_arguments(tmp_path, arguments, before, message):
    result, report = run(tmp_path, *arguments, nics=["cx5"] * 2, before=before)
    assert (result.returncode, report) == (2, None) and message in result.stderr


def test_traffic_tolerates_strays_and_padding():
    """A bridge of the kernel joins the cables. It pads, and floods its own ARP requests."""
    script = """set -e
        ip link add br0 type bridge
        for peer in peer0 peer1; do
            ip link set $peer master br0
            bridge link set dev $peer learning off
        done
        ip address add 10.0.0.1/24 dev br0
        ip link set br0 up
        ping -q -b -i 0.002 10.0.0.255 >/dev/null 2>&1 &
        trap 'kill $!' EXIT
        "$@"
    """
    line = traffic_runner.command(
        [*harness.eal_args(), *harness.MLXRING.load_args], map(harness.MLXRING.device, range(2)),
        wire="pair", real_cable=True, count=300, max_length=59, restarts=3, rx_descriptors=64,
        tx_burst=1)
    report = json.loads(harness.run_on_model(["sh", "-c", script, "sh", *line],
                                             nics=["cx5", "cx3"], wire="netdev").stdout)
    assert report["padded"] == report["received"] == 2400 and report["strays"] > 0


def test_hairpin_queues_on_one_card(tmp_path):
    result, report = run(tmp_path, FIRST, SECOND, "-k", "hairpin",
                         nics=["cx6dx"] * 3 + ["cx6dx,same-card"])
    assert result.returncode == 0
    assert sorted(results(report).values()) == [("passed", "")] + [("passed", "passed")] * 4
