# SPDX-License-Identifier: BSD-3-Clause
"""The driver under Linux: privileges, and the tests that are meant for an adapter."""

import json
import re
import shlex

import pytest

from hardware.report import results
from kernel import forwarding
from kernel.guest import EAL, KERNELS, PAIR, Guest, needs_x86
from support import harness, logs, traffic_runner

pytestmark = [needs_x86, pytest.mark.long]

ROOTLESS = ["unshare", "-Ur"]
HOUR = 3600


@pytest.fixture(scope="module", params=KERNELS)
def guest(request):
    with Guest(request.param, env={"MLXRING_BUILD": str(harness.BUILD)}, **PAIR) as guest:
        yield guest


def send_frames(guest, prefix):
    """Without hugepages, which a user namespace would not get."""
    line = traffic_runner.command([*EAL[:2], "--no-huge", "--no-shconf", "--no-telemetry", "-m",
                                   "256", *harness.MLXRING.load_args],
                                  map(harness.MLXRING.device, (0, 1)), wire="pair", count=100,
                                  min_length=60, real_cable=True)
    return guest.run([*prefix, *line], check=False)


def problems(guest, prefix):
    info = guest.run([*prefix, harness.built("app/info/mlxring-info"), "--json"], check=False)
    report = json.loads(info.stdout)
    return [f"{problem['cause']}; {problem['remedy']}"
            for problem in report["problems"] + report["adapters"][0]["problems"]]


def test_mlxring_run_moves_an_unchanged_command(guest):
    forwarding.assert_forwards(guest, harness.Driver("front-end", (), "-a", "{pci}"),
                               wrapper=[harness.built("app/run/mlxring-run"), "--"])


def test_root_has_no_problem(guest):
    assert problems(guest, []) == []
    assert json.loads(send_frames(guest, []).stdout)["received"] == 200


@pytest.mark.parametrize("prefix, words", [
    (harness.without("net_raw"), "CAP_NET_RAW"),
    (["prlimit", "--memlock=unlimited", *ROOTLESS], "--userns=host"),
    (["prlimit", "--memlock=65536", *harness.without("ipc_lock")], "ulimit -l"),
    (["prlimit", "--memlock=0", *harness.without("ipc_lock")], "ulimit -l"),
    (["prlimit", "--memlock=0", *ROOTLESS], "CAP_IPC_LOCK outside this user namespace"),
], ids=["no-net-raw", "user-namespace", "low-limit", "no-locked-memory", "both"])
def test_what_linux_refuses_gets_its_remedy(guest, prefix, words):
    assert any(words in problem for problem in problems(guest, prefix))
    result = send_frames(guest, prefix)
    assert result.returncode == 1
    assert any(words in line for line in logs.messages(result.stderr, logs.DRIVER, logs.LIBRARY))


def test_a_limit_that_suffices_needs_no_capability(guest):
    prefix = ["prlimit", f"--memlock={1 << 30}", *harness.without("ipc_lock")]
    assert json.loads(send_frames(guest, prefix).stdout)["received"] == 200


def test_the_tests_for_an_adapter(guest):
    """This also plays the operator whom --removal asks to unbind. So it comes last."""
    line = ["/usr/bin/python3", "-u", harness.ROOT / "test/hardware/run.py", "sim1", "sim0",
            "--frames=1000", "--provoke", "--removal", "--link-wait=300", "--report", "/run/report"]
    guest.run(f"""
        {shlex.join(map(str, line))} | while read -r said; do
            echo "$said"
            case $said in "echo {harness.pci_address(1)} > "*/unbind) eval "$said" ;; esac
        done""", may_break_rules=True, timeout=HOUR)
    report = guest.output("cat /run/report")
    outcomes = results(report)
    assert "PASSED." in report and "FAILED" not in report
    # What these two ConnectX-5 cards, or DPDK 22.11, do not have
    allowed = ("needs mlx4|not offered: SEND_ON_TIMESTAMP|does not offer this memory|"
               "needs two ports of one card|needs DPDK 26.07|has no on-demand paging")
    allowed += "|no /dev/dma_heap/system" * (guest.kernel == "6.1")
    assert not {test: ours for test, (ours, _) in outcomes.items()
                if ours != "passed" and not re.search(allowed, ours)}
    assert outcomes["removal_under_traffic"][0] == "passed"
    assert [stock for _, stock in outcomes.values()].count("passed") >= 30

    guest.run(f"echo {harness.pci_address(1)} >/sys/bus/pci/drivers/mlx5_core/bind; "
              f"ip link set $(ls /sys/bus/pci/devices/{harness.pci_address(1)}/net) up")
    forwarding.assert_forwards(guest, harness.MLXRING)
