# SPDX-License-Identifier: BSD-3-Clause
"""The signs by which a program recognises an InfiniBand port."""

import errno
import re

import pytest

from model import cx3_script as c
from model import devx_script as d
from model.mlx5_verbs import QP
from model.stock_testpmd import circulate, stock
from support import harness

IB, ETHERNET = "InfiniBand", "Ethernet"
MIXED = "cx3,ports=2,ib=1"


def shell(script, *nics, **model):
    return harness.run_on_model(["sh", "-ec", f"cd $SYSFS_PATH; {script}"], nics=nics,
                                **model).stdout


@pytest.mark.parametrize("nic, layers, pci_class, netdevs", [
    ("cx5", [ETHERNET], "0200", ["sim0"]),
    ("cx5,switchdev", [ETHERNET, ETHERNET], "0200", ["sim0"]),
    ("cx5,ib", [IB], "0207", []),
    ("cx5,ib,vf", [IB], "0207", []),
    ("cx3,ports=2", [ETHERNET, ETHERNET], "0200", ["sim0", "sim0p2"]),
    ("cx3,ib,ports=2", [IB, IB], "0280", []),
    (MIXED, [IB, ETHERNET], "0280", ["sim0p2"]),
    ("cx3,ib=2,ports=2", [ETHERNET, IB], "0280", ["sim0"])])
def test_verbs_sysfs_and_the_netdevs_show_the_link_layer(nic, layers, pci_class, netdevs):
    verbs, files, function, in_sysfs, in_kernel = shell(
        "ibv_devinfo; echo @; cat class/infiniband/*/ports/*/link_layer; echo @; "
        "cat bus/pci/devices/*/class bus/pci/devices/*/modalias; echo @; find . -name 'sim*'; "
        "echo @; cat /proc/net/dev", nic).split("@")
    assert re.findall(r"link_layer:\s+(\w+)", verbs) == files.split() == layers
    assert [state == "ACTIVE" for state in re.findall(r"state:\s+PORT_(\w+)", verbs)] == [
        layer == ETHERNET for layer in layers]
    assert f"0x{pci_class}00\n" in function and f"bc02sc{pci_class[2:]}i00" in function
    for listing in in_sysfs, in_kernel:
        assert sorted(set(re.findall(r"\bsim\w+", listing))) == netdevs


@pytest.mark.parametrize("nic, port_type", [("cx5", 1), ("cx5,ib", 0)])
def test_the_firmware_gives_the_port_type(nic, port_type):
    page = bytes.fromhex(d.run("open caps 0x100 1", nic=nic).one("caps").page)
    assert page[0x1b6 // 8] & 3 == port_type


@pytest.mark.parametrize("nic, error", [("cx5", 0), ("cx5,ib", errno.EINVAL)])
def test_mlx5_makes_raw_packet_queues_only_on_ethernet(nic, error):
    outcome = d.run(f"open ibv_cq 100 64 {QP} ibv_wq 32 1", nic=nic)
    assert outcome.values("made", "errno") == [0, error, error]


def test_mlx5_refuses_a_devx_queue():
    assert d.run(d.CREATE, nic="cx5,ib").values("refused", "part", "errno") == [
        ("sq0", errno.EREMOTEIO)]


@pytest.mark.parametrize("wire", ["loop", "netdev"])
def test_mlx4_takes_qps_only_to_its_ethernet_port(wire):
    plain = f"{c.OPEN} qp q0 state q0 {c.INIT} set port 2 {c.up('q0')}"
    rss = f"wq w0 table w0 0 rss q1 0 set port 1 state q1 {c.INIT} set port 2 state q1 {c.INIT}"
    c.run(f"{plain} {rss}", nic=MIXED, wire=wire, refused=[("state", errno.EINVAL)] * 2)


def test_removal_takes_the_netdev_of_the_other_port():
    script = " ".join(map(str, c.command(f"{c.OPEN} fault remove,on=command qp q0")))
    assert "sim0p2" not in shell(f"{script}; cat /proc/net/dev", MIXED, step=True)


def refusal(nic, before=":"):
    """What the stock driver says when it is given the adapter."""
    testpmd = " ".join(f"'{word}'" for word in [
        "dpdk-testpmd", *harness.eal_args(2), *harness.STOCK.probe_args(), "--",
        "--total-num-mbufs=2048"])
    output = shell(f"{before}; {testpmd} 2>&1", nic)
    assert "No probed ethernet devices" in output
    return output


def test_net_mlx5_finds_no_netdev():
    assert "Unable to recognize master/representors" in refusal("cx5,ib")


def test_net_mlx5_refuses_the_link_layer():
    """It looks at that only on a port that has a netdev, so lo stands in for IPoIB's."""
    netdev = f"bus/pci/devices/{harness.pci_address(0)}/net/lo"
    assert "port is not configured in Ethernet mode" in refusal(
        "cx5,ib", f"mkdir -p {netdev}; echo 0 > {netdev}/dev_port")


@pytest.mark.parametrize("nic", ["cx3,ib", MIXED])
def test_net_mlx4_refuses_the_link_layer(nic):
    assert "port 1 is not configured in Ethernet mode" in refusal(nic)


@pytest.mark.parametrize("ib, devargs", [(1, "port=1"), (2, "port=0")])
def test_net_mlx4_forwards_on_the_other_port(ib, devargs):
    """net_mlx4 counts ports from 0."""
    with stock([f"cx3,ports=2,ib={ib}"], devargs=devargs) as pmd:
        circulate(pmd, [0], 1000)
