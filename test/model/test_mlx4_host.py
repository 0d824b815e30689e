# SPDX-License-Identifier: BSD-3-Clause
"""What Linux adds to a ConnectX-3: SR-IOV, the netdev's rules and counters, bonds and refusals."""

import errno
import re
import zlib

import pytest

from model import cx3_script as c
from model.cx3_script import FINISH, MAC, OPEN, OTHER_MAC, POST, START, WHOLE, WQS, WRITE, run, up
from model.mlx4_frames import (ALL_DEFAULT, HASH_IPV4, HASH_TCP, HASH_UDP, IPV4, IS_UDP, MC_DEFAULT,
                               MULTICAST, NETDEV_MAC, NONE, OK, SPEC_IPV4, TUNNEL, TUNNELS,
                               WQ_SCATTER_FCS, frame, queues_of, tagged)
from model.stock_testpmd import circulate, stock
from support import harness

BAD_FCS = 1 << 4
REFUSED = [("flow", errno.EINVAL)]
Q0 = f"{OPEN} qp q0 {up('q0')}"


def statistics_after(script, nic):
    result = harness.run_on_model(
        ["sh", "-ec", '"$@"; ethtool -S sim0', "sh", *c.command(script)], nics=[nic], step=True)
    return {name: int(value) for name, value in re.findall(r"(?m)^ +(\w+): (\d+)$", result.stdout)}


@pytest.mark.parametrize("nic, tunnel", [("cx3", 0), ("cx3,vf", TUNNEL), ("cx3pro,vf", TUNNEL)])
def test_a_vf_sets_the_tunnel_bit_for_plain_frames(nic, tunnel):
    outcome = run(f"{START} {POST} inject {frame().hex()} step peek rx 0", nic=nic)
    assert outcome.values("cqe", "tunnel", "status") == [(tunnel, IPV4 | IS_UDP | OK)]


def test_a_vf_is_never_in_vxlan_mode():
    run(f"{WQS} rss q1 {1 << 31 | HASH_IPV4}", nic="cx3pro,vf", refused=[("rss", errno.EOPNOTSUPP)])


@pytest.mark.parametrize("kind", [ALL_DEFAULT, MC_DEFAULT])
def test_a_vfs_default_rule_needs_a_spec_with_a_group_address(kind):
    run(f"{Q0} set flow_type {kind} flow f0 q0 {NONE} {NONE}", nic="cx3,vf", refused=REFUSED)
    rule = f"set flow_type {kind} flow f0 q0 ff0000000000 {NONE}"
    assert queues_of(rule, frame(dmac=MULTICAST), nic="cx3,vf") == ["q0"]


# run() adds MAC to the VF's netdev.
@pytest.mark.parametrize("mac, mask, refused", [
    (NETDEV_MAC, WHOLE, []), (MAC, WHOLE, []), (MULTICAST, WHOLE, []), (WHOLE, WHOLE, []),
    (OTHER_MAC, WHOLE, REFUSED), (NONE, NONE, REFUSED)])
def test_a_vf_has_rules_only_for_groups_and_its_own_addresses(mac, mask, refused):
    run(f"{Q0} flow f0 q0 {mac} {mask}", nic="cx3,vf", refused=refused)


def test_net_mlx4_is_promiscuous_on_a_vf_but_gets_no_other_address():
    with stock(["cx3,vf"]) as pmd:
        assert "Promiscuous mode: enabled" in pmd.command("show port info 0")
        circulate(pmd, [0], 1000)
        rule = "flow create 0 ingress pattern eth dst is {} / end actions queue index 0 / end"
        assert "created" in pmd.command(rule.format(c.colons(NETDEV_MAC)))
        assert "rejected by device" in pmd.command(rule.format(c.colons(OTHER_MAC)))


@pytest.mark.parametrize("nic, queue", [("cx3", "q0"), ("cx3,vf", "q1"), ("cx3,sriov", "q1")])
def test_sriov_puts_a_rule_for_a_group_last(nic, queue):
    rules = (f"flow f0 q0 {MULTICAST} {WHOLE} set priority 9 set ip_spec {SPEC_IPV4} "
             f"flow f1 q1 {MULTICAST} {WHOLE}")
    assert queues_of(rules, frame(dmac=MULTICAST), nic=nic) == [queue]


def test_a_pf_with_vfs_shows_them_in_sysfs():
    script = "cd $SYSFS_PATH/class/net; cat sim?/device/sriov_numvfs sim?/device/virtfn0/device"
    result = harness.run_on_model(["sh", "-c", script], nics=["cx3", "cx3,sriov", "cx3,vf"])
    assert result.stdout.split() == ["0", "1", "0x1004"]


def test_a_pf_with_vfs_needs_the_destination_in_the_control_segment():
    script = f"{START} {POST} {WRITE} ring q0 0 {FINISH}"
    assert run(script, nic="cx3,sriov", breaks="malformed-wqe").one("rx").data == c.frame()
    assert run(f"{START} {POST} {c.SEND} {FINISH}", nic="cx3,sriov").one("rx").data == c.frame()


@pytest.mark.parametrize("kind", [ALL_DEFAULT, MC_DEFAULT])
def test_the_netdevs_groups_beat_default_rules_but_not_normal_ones(kind):
    joined = "01005e000064"
    groups = ["01005e000001", "333300000001", joined, MULTICAST]
    frames = [frame(dmac=group) for group in groups]
    join = c.after(f"ip maddress add {c.colons(joined)} dev sim0")
    default = f"set flow_type {kind} flow f0 q0 {NONE} {NONE} set flow_type 0"
    assert queues_of(default, *frames, prefix=join) == ["", "", "", "q0"]
    assert queues_of(f"{default} flow f1 q1 {groups[1]} {WHOLE}", *frames) == ["", "q1", "q0", "q0"]


@pytest.mark.parametrize("nic", ["cx3", "cx3,vf"])
def test_a_vlan_rule_without_a_mac_as_net_mlx4_writes_it(nic):
    rule = f"set vlan 7 set vlan_mask 0xfff flow f0 q0 ff0000000000 {NONE}"
    assert queues_of(rule, tagged(7), tagged(8), frame(), nic=nic) == ["q0", "", ""]


def test_net_mlx4_creates_a_vlan_rule_without_a_mac():
    with stock(["cx3"]) as pmd:
        assert "created" in pmd.command(
            "flow create 0 ingress pattern eth / vlan vid is 7 / end actions drop / end")
        circulate(pmd, [0], 1000)


@pytest.mark.parametrize("nic, dropped", [("cx3", 3), ("cx3,vf", 0)])
def test_a_ring_overflow_counts_as_rx_dropped_except_on_a_vf(nic, dropped):
    frames = f"inject {c.frame(mac=WHOLE)} " * 7
    counters = statistics_after(f"{Q0} flow f0 q0 {WHOLE} {WHOLE} {POST} {frames} step", nic)
    assert counters["rx_dropped"] == dropped
    assert counters.get("rx_fifo_errors") == (0 if dropped else None)


def test_a_frame_with_a_bad_fcs_is_dropped_and_counted():
    script = f"{START} {POST} inject_bad_fcs {c.frame()} {FINISH} counters"
    assert run(script).values("counters", "rx_frames", "rx_bad_fcs") == [(0, 1)]
    assert statistics_after(script, "cx3")["rx_crc_errors"] == 1


def test_rx_all_passes_on_a_bad_fcs_and_marks_it():
    data = c.frame()
    outcome = run(f"set wq_flags {WQ_SCATTER_FCS} {WQS} {c.rss()} post w0 4 1024 "
                  f"inject_bad_fcs {data} inject {data} {FINISH} peek rx 0 peek rx 1",
                  nic="cx3,rx-all")
    assert outcome.values("cqe", "status") == [BAD_FCS, 0]
    bad, good = outcome.values("rx", "data")
    assert good == data + zlib.crc32(bytes.fromhex(data)).to_bytes(4, "little").hex()
    assert bad != good and bad[:-8] == data


def test_without_the_fcs_capability_there_is_no_wq():
    run(f"{OPEN} qp q0 wq w0", nic="cx3,no-keep-fcs", refused=[("wq", errno.EOPNOTSUPP)])
    listing = harness.run_on_model(["ibv_devinfo", "-v"], nics=["cx3,no-keep-fcs"]).stdout
    assert "max_wq_type_rq" in listing and "Scatter FCS" not in listing


def test_udp_rss_is_advertised_even_where_it_is_refused():
    run(f"{WQS} rss q1 {HASH_IPV4 | HASH_TCP} rss q2 {HASH_IPV4 | HASH_UDP}", nic="cx3,no-udp-rss",
        refused=[("rss", errno.EOPNOTSUPP)])
    listing = harness.run_on_model(["ibv_devinfo", "-v"], nics=["cx3,no-udp-rss"]).stdout
    assert re.search(r"rx_hash_fields_mask:\s+0xFF\n", listing, re.I)


def test_a_tunnel_twin_keeps_8_bits_of_its_priority():
    rules = f"set priority 1 flow f0 q0 {MAC} {WHOLE} set priority 256 flow f1 q1 {MAC} {WHOLE}"
    assert queues_of(rules, frame(), bytes(TUNNELS["VXLAN"]), nic="cx3pro") == ["q0", "q1"]


@pytest.mark.parametrize("nic, largest", [("cx3", 9900), ("cx3,max-mtu=9600", 9600)])
def test_the_netdev_refuses_an_mtu_above_the_adapters(nic, largest):
    with stock([nic], options=["--mbuf-size=12000"]) as pmd:
        pmd.command("port stop 0")
        assert "failed" not in pmd.command(f"port config mtu 0 {largest}")
        assert "failed" in pmd.command(f"port config mtu 0 {largest + 1}")


BOND = "cx3,ports=2,bond"


def test_a_bond_has_one_verbs_port_that_is_up_while_a_member_is():
    script = ("cat $SYSFS_PATH/class/net/sim0p2/master/bonding/slaves; ip link set sim0 down; "
              "ibv_devinfo; ip link set sim0p2 down; ibv_devinfo")
    listing = harness.run_on_model(["sh", "-ec", script], nics=[BOND]).stdout
    assert listing.startswith("sim0 sim0p2")
    assert re.findall(r"PORT_\w+", listing) == ["PORT_ACTIVE", "PORT_DOWN"]


def test_a_bond_gives_qps_its_ports_in_turn_and_rules_hold_on_both():
    script = f"{START} qp q1 {up('q1')} {POST} {c.SEND} send q1 {c.frame()} {FINISH}"
    assert run(script, nic=BOND).values("rx", "data") == [c.frame()] * 2
    assert statistics_after(script, BOND)["tx_packets_phy"] == 1


@pytest.mark.parametrize("nic, refused", [("cx3,ports=2", []), (BOND, [("state", errno.EINVAL)])])
def test_in_a_bond_a_second_rss_qp_finds_the_wqs_on_the_other_port(nic, refused):
    run(f"{WQS} {c.rss()} rss q2 0 state q2 {c.INIT}", nic=nic, refused=refused)
