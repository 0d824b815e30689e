# SPDX-License-Identifier: BSD-3-Clause
"""mlxring-info's command line, and its list of adapters and of what would stop a probe."""

import json
import re

import pytest

from driver.info.observed import assert_fits_a_terminal, info
from support import harness
from support.harness import without
from support.testpmd import Testpmd


def survey(prefix=(), fault=None, wrapper=(), **model):
    """Returns the JSON report, having checked that the text and the exit status agree with it.

    prefix runs below the model, and wrapper runs the model.
    """
    command = [*prefix, harness.built("app/info/mlxring-info")]
    if fault:
        library = harness.built("test/driver/info/libinfo_faults.so")
        command = ["sh", "-c", f'KERNEL_FAULT={fault} LD_PRELOAD="$0:$LD_PRELOAD" exec "$@"',
                   library, *command]
    command = [*wrapper, *harness.on_model(command, **model)]
    text = harness.run(command, check=False)
    result = harness.run([*command, "--json"], check=False)
    report = json.loads(result.stdout)
    assert text.returncode == result.returncode == (0 if report["ready"] else 1)
    assert "rule broken" not in result.stderr
    assert_fits_a_terminal(text.stdout)
    for finding in problems(report) + report["hints"]:
        assert finding["remedy"]
        assert f"{finding['cause']} Remedy: {finding['remedy']}" in " ".join(text.stdout.split())
    return report


def ports(report):
    return [port for adapter in report["adapters"] for port in adapter["ports"]]


def problems(report):
    return [problem for part in [report, *report["adapters"], *ports(report)]
            for problem in part["problems"]]


def test_ready_ports_probe_as_listed():
    nics = ["cx3,ports=2", "cx5"]
    report = survey(nics=nics)
    assert [(adapter["name"], adapter["family"], adapter["pci"]) for adapter in report["adapters"]
            ] == [("mlx4_0", "mlx4", "0000:5e:00.0"), ("mlx5_1", "mlx5", "0000:5e:00.1")]
    assert [(port["port"], port["iface"], port["ready"]) for port in ports(report)
            ] == [(1, "sim0", True), (2, "sim0p2", True), (1, "sim1", True)]
    assert problems(report) == []
    vdevs = [word for port in ports(report) for word in ("--vdev", port["vdev"])]
    with Testpmd([*harness.MLXRING.load_args, *vdevs], nics=nics) as pmd:
        assert re.findall(r"^Port \d: (\S+)", pmd.output, re.M) == [
            "02:00:00:00:5E:00", "02:00:00:01:5E:00", "02:00:00:00:5E:01"]


@pytest.mark.parametrize("nic, how, check, cause, remedy", [
    ("cx5", {"fault": "access"}, "open", "Permission denied", "/dev/infiniband/uverbs"),
    ("cx3", {"fault": "access"}, "open", "Permission denied", "/dev/infiniband/uverbs"),
    ("cx5", {"fault": "devx"}, "open", "DevX", "UCTX_EN"),
    ("cx3", {"fault": "steering"}, "open", "no flow steering", "log_num_mgm_entry_size=-1"),
    ("cx5", {"prefix": ["env", "MLX_CQ_ALLOC_TYPE=hug"]}, "open", '"hug"', "prefer_huge"),
    ("cx5", {"fault": "infiniband"}, "link_layer", "InfiniBand", "Ethernet"),
    ("cx3", {"fault": "infiniband"}, "link_layer", "InfiniBand", "Ethernet"),
    ("cx5", {"prefix": without("net_raw")}, "net_raw", "CAP_NET_RAW", "root"),
    ("cx3", {"wrapper": ["unshare", "-r"], "prefix": ["unshare", "-n"]}, "interface",
     "sim0 is not visible", "namespace"),
    ("cx5", {"prefix": ["prlimit", "--memlock=65536", *without("ipc_lock")]}, "locked_memory",
     "64 KiB", "ulimit -l"),
])
def test_each_obstacle_has_its_remedy(nic, how, check, cause, remedy):
    report = survey(nics=[nic], **how)
    (problem,) = problems(report)
    assert problem["check"] == check and cause in problem["cause"] and remedy in problem["remedy"]
    assert [port["ready"] for port in ports(report)] == [False] and not report["ready"]


def test_obstacles_show_together():
    report = survey(["prlimit", "--memlock=65536", *without("net_raw", "ipc_lock")], "access",
                    nics=["cx3,ports=2"])
    assert [problem["check"] for problem in problems(report)] == [
        "net_raw", "locked_memory", "open"]
    assert len(ports(report)) == 2


def test_one_bad_adapter_leaves_the_other_ready():
    report = survey(fault="steering", nics=["cx3", "cx5"])
    assert [port["ready"] for port in ports(report)] == [False, True] and report["ready"]


def test_a_kernel_without_the_port_query_shows_switchdev_mode_too():
    report = survey(fault="no-port-query", nics=["cx5,switchdev", "cx5"])
    assert [port["ready"] for port in ports(report)] == [False, True]
    assert "switchdev mode" in problems(report)[0]["cause"]


def test_no_adapter(tmp_path):
    report = survey(["env", f"SYSFS_PATH={tmp_path}"])
    assert [problem["check"] for problem in problems(report)] == ["adapter"]


def test_a_moderate_locked_memory_limit_is_a_hint():
    report = survey(["prlimit", f"--memlock={4 << 20}", *without("ipc_lock")])
    assert report["ready"] and "is 4 MiB" in report["hints"][0]["cause"]


@pytest.mark.parametrize("free, hinted", [(0, True), (3, False)])
def test_no_hugepages_is_a_hint(tmp_path, free, hinted):
    (tmp_path / "hugepages-2048kB").mkdir()
    (tmp_path / "hugepages-2048kB/free_hugepages").write_text(f"{free}\n")
    report = survey(wrapper=["unshare", "-rm", "sh", "-c",
                             'mount --bind "$0" /sys/kernel/mm/hugepages && exec "$@"', tmp_path])
    assert report["ready"]
    assert ("hugepages" in [hint["check"] for hint in report["hints"]]) == hinted


def test_help_and_version():
    text = info("--help").stdout
    assert_fits_a_terminal(text)
    assert "--file-prefix" in text and "--json" in text
    version = re.search(r"\sversion: '(.*)'", (harness.ROOT / "meson.build").read_text())[1]
    assert info("--version").stdout == f"mlxring-info {version}\n"


@pytest.mark.parametrize("args, message", [
    (["--colour"], "see --help"),
    (["draw"], "give adapters or map"),
    (["map", "rte"], "unexpected argument 'rte'"),
    (["map", "--pid", "1x"], "give a process id"),
    (["map", "--file-prefix="], "empty --file-prefix"),
    (["--pid", "1"], "add the command map"),
])
def test_wrong_arguments(tmp_path, args, message):
    result = info(*args, runtime=tmp_path, check=False)
    assert result.returncode == 2 and message in result.stderr and result.stdout == ""
