# SPDX-License-Identifier: BSD-3-Clause
"""Choosing an adapter, and each reason for refusing one, as a testpmd user meets them."""

import re

import pytest

from support import harness, logs
from support.harness import without
from support.testpmd import Testpmd

TWO = ["cx5", "cx5"]


def vdevs(*devargs):
    words = []
    for index, text in enumerate(devargs):
        words += ["--vdev", f"net_mlxring{index},{text}"]
    return words


def refusal(*devargs, prefix=(), load=harness.MLXRING.load_args, **model):
    """Returns the one line that the driver logs."""
    command = [*prefix, "dpdk-testpmd", *harness.eal_args(2), *load, *vdevs(*devargs), "--", "-i",
               "--total-num-mbufs=2048", "--no-lsc-interrupt"]
    result = harness.run_on_model(command, check=False, **model)
    assert "rule broken" not in result.stderr and result.returncode in (0, 1)
    (line,) = logs.messages(result.stderr)
    return line


@pytest.mark.parametrize("selector", [
    "pci=0000:5e:00.1", "pci=5E:00.1", "iface=sim1", "ibdev=mlx5_1", "ibdev=mlx5_1,port=1",
    "pci=0000:5e:00.1,iface=sim1"])
def test_selectors_find_the_adapter(selector):
    with Testpmd([*harness.MLXRING.load_args, *vdevs(selector)], nics=TWO) as pmd:
        assert f"Port 0: {harness.mac_address(1).upper()}" in pmd.output


def test_a_lone_adapter_needs_no_selector():
    with Testpmd([*harness.MLXRING.load_args, "--vdev", "net_mlxring0"]) as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 100)


def test_eal_can_forbid_the_vector_path():
    with Testpmd([*harness.MLXRING.probe_args(), "--force-max-simd-bitwidth=128"]) as pmd:
        assert "Burst mode: Scalar" in pmd.command("show rxq info 0 0")


def test_rss_settings_read_back():
    with Testpmd(harness.MLXRING.probe_args(), ["--rxq=3", "--txq=3"]) as pmd:
        assert "2CC681D15BDBF4F7" in pmd.command("show port 0 rss-hash key")
        table = pmd.command("show port 0 rss reta 64 (0x1f)")
        assert re.findall(r"queue=(\d+)", table) == ["0", "1", "2", "0", "1"]


@pytest.mark.parametrize("devargs, words", [
    ("mprq=1", ['unknown devarg "mprq"', "mprq_en=<0|1>"]),
    ("help=1", ['unknown devarg "help"', "rx_vec_en=<0|1>"]),
    ("rx_vec_en=maybe", ['bad value "maybe"', "give 0 or 1, off or on"]),
    ("rx_vec_en", ['bad value ""', "give 0 or 1"]),
    ("pci=5e", ['bad value "5e"', "a PCI address such as"]),
    ("port=0", ['bad value "0"', "from 1"]),
    ("port=1x", ['bad value "1x"']),
    ("iface=" + "x" * 16, ["bad value"]),
    ("srq=ring", ['bad value "ring"', "cyclic or list"]),
    ("mac=01:00:5e:00:00:01", ["bad value", "a unicast address"]),
    ("alloc=hueg", ['bad value "hueg"', "eal, huge, contig, anon, prefer_huge"]),
    ("alloc_cq=", ['bad value ""']),
    ("port=1,port=1", ["repeated"]),
    ("", ["several adapters", "pci=0000:5e:00.0", "pci=0000:5e:00.1", "iface=sim1"]),
    ("pci=0000:5e:00.7", ["no adapter matches", "choose one of", "ibdev=mlx5_0"]),
    ("iface=lo", ["no adapter matches"]),
    ("iface=sim0,ibdev=mlx5_1", ["no adapter matches"]),
    ("iface=sim0,port=2", ["sim0 is port 1, not 2"]),
    ("ibdev=mlx5_0,port=2", ["no network interface for port 2"]),
])
def test_bad_devargs(devargs, words):
    line = refusal(devargs, nics=TWO)
    for word in words:
        assert word in line


def test_no_adapter_at_all(tmp_path):
    line = refusal("", prefix=["env", f"SYSFS_PATH={tmp_path}"])
    assert "no ConnectX adapter found" in line and "mlx5_ib" in line


def test_missing_net_raw():
    assert "need CAP_NET_RAW; run as root" in refusal("", prefix=without("net_raw"))


def test_low_locked_memory_limit():
    line = refusal("", prefix=["prlimit", "--memlock=65536", *without("ipc_lock")])
    assert "cannot register" in line and "ulimit -l" in line


def test_adapter_held_by_the_stock_driver():
    line = refusal("iface=sim0", load=["-a", "5e:00.0", *harness.LOAD_MLXRING])
    assert "the stock driver holds 0000:5e:00.0" in line and "-b 0000:5e:00.0" in line


def test_adapter_held_by_another_port():
    assert "net_mlxring0 already serves sim0" in refusal("iface=sim0", "iface=sim0")


@pytest.mark.parametrize("selector", ["port=2", "iface=sim0p2"])
def test_second_port(selector):
    with Testpmd([*harness.MLXRING.load_args, *vdevs(selector)], nics=["cx3,ports=2"]) as pmd:
        assert "Port 0: 02:00:00:01:5E:00" in pmd.output


def test_list_is_refused_in_vxlan_mode():
    line = refusal("srq=list", nics=["cx3pro"])
    assert "in VXLAN offload mode the kernel detaches" in line and "leave srq=list out" in line


def test_mlx4_has_no_cyclic_shared_ring():
    assert "use srq=list" in refusal("srq=cyclic", nics=["cx3"])


def test_mlx4_warns_of_queues_that_rss_misses():
    with Testpmd(harness.MLXRING.probe_args(), ["--rxq=3", "--txq=3"], nics=["cx3"]) as pmd:
        assert "RSS reaches only 2 of 3 Rx queues" in pmd.output


def test_mlx4_has_no_dmabuf_rings():
    assert "cannot keep rings in a dma-buf" in refusal("alloc_cq=dmabuf", nics=["cx3"])


def test_ports_of_one_adapter_share_a_policy():
    line = refusal("port=1,alloc=anon", "port=2,alloc=eal", nics=["cx3,ports=2"])
    assert "give the first port the same alloc=" in line
