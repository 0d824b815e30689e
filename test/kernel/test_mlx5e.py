# SPDX-License-Identifier: BSD-3-Clause
"""Linux's Ethernet driver and ethtool as witnesses of the model, on two cabled adapters."""

import re

import pytest
from scapy.layers.inet import IP
from scapy.layers.inet6 import IPv6

from kernel import flower, stack
from kernel.guest import KERNELS, PAIR, Guest, needs_x86
from kernel.stack import FAR, NEAR, THERE
from support import harness
from support.steering import DEFAULT_KEY

pytestmark = [needs_x86, pytest.mark.long]

LENGTH = 1 << 20
FLOWS = 64


@pytest.fixture(scope="module")
def capture(tmp_path_factory):
    return tmp_path_factory.mktemp("mlx5e") / "cable.pcap"


@pytest.fixture(scope="module", params=KERNELS)
def guest(request, capture):
    model = {**PAIR, "nics": ["cx5", "cx5,flex=2"]}  # for tc's rules on ICMP
    with Guest(request.param, pcap=capture, compress="full", **model) as guest:
        with stack.two_hosts(guest):
            yield guest


def captured(capture, expression):
    return harness.run(["tcpdump", "-envvr", capture, expression]).stdout


def setting(text, name):
    """The last value of that name, since ethtool prints the limits first."""
    return re.findall(rf"^\s*{name}:\s+(.*)$", text, re.MULTILINE)[-1]


@pytest.mark.parametrize("size", [0, 56, 1472])
def test_ping(guest, size):
    stack.assert_ping(guest, size=size)


def test_tcp_with_checksums_and_tso(guest, capture):
    with stack.counting(guest, "sim0") as near, stack.counting(guest, "sim1") as far:
        stack.assert_transfer(guest, LENGTH)
    assert near["tx_tso_bytes"] > LENGTH // 2 and near["tx_csum_partial"] > 0
    assert far["rx_csum_complete"] + far["rx_csum_unnecessary"] > LENGTH // 1500
    assert far["rx_packets_phy"] == near["tx_packets_phy"] > LENGTH // 1500
    assert "incorrect" not in captured(capture, "tcp") and not captured(capture, "greater 1515")
    # Linux checks a sum again in software if the adapter's is wrong, and then complains.
    assert "hw csum failure" not in guest.output("dmesg")


def test_tcp_over_ipv6(guest):
    guest.run(f"""
        echo 0 >/proc/sys/net/ipv6/conf/sim0/disable_ipv6
        {THERE} sh -c 'echo 0 >/proc/sys/net/ipv6/conf/sim1/disable_ipv6'
        ip address add fd00::1/64 dev sim0 nodad
        ip -n far address add fd00::2/64 dev sim1 nodad""")
    with stack.counting(guest, "sim0") as near:
        stack.assert_transfer(guest, LENGTH, "fd00::2")
    guest.run(f"""
        echo 1 >/proc/sys/net/ipv6/conf/sim0/disable_ipv6
        {THERE} sh -c 'echo 1 >/proc/sys/net/ipv6/conf/sim1/disable_ipv6'""")
    assert near["tx_tso_bytes"] > LENGTH // 2


def test_vlans_are_inserted_stripped_and_filtered(guest, capture):
    guest.run("""
        ip link add link sim0 name seven up type vlan id 7
        ip address add 10.0.7.1/24 dev seven""")
    with stack.counting(guest, "sim1") as far:
        assert guest.run("ping -c 1 -W 1 10.0.7.2", check=False).returncode == 1
    assert far["rx_packets_phy"] > 0 and far["rx_packets"] == 0
    guest.run("""
        ip -n far link add link sim1 name seven up type vlan id 7
        ip -n far address add 10.0.7.2/24 dev seven
        ip neighbour flush dev seven""")
    with stack.counting(guest, "sim0") as near, stack.counting(guest, "sim1") as far:
        stack.assert_transfer(guest, LENGTH, "10.0.7.2")
    guest.run("ip link delete seven; ip -n far link delete seven")
    assert near["tx_added_vlan_packets"] > 0 and near["tx_tso_bytes"] > LENGTH // 2
    assert far["rx_removed_vlan_packets"] > LENGTH // 1500
    assert captured(capture, "vlan 7 and tcp").count("(correct)") > LENGTH // 1500


@pytest.mark.parametrize("port", [4789, 8472])
def test_tcp_in_vxlan(guest, port):
    guest.run(f"""
        ip link add tunnel up type vxlan id 5 dstport {port} remote {FAR} dev sim0
        ip -n far link add tunnel up type vxlan id 5 dstport {port} remote {NEAR} dev sim1
        ip address add 10.0.5.1/24 dev tunnel
        ip -n far address add 10.0.5.2/24 dev tunnel""")
    with stack.counting(guest, "sim0") as near:
        stack.assert_transfer(guest, LENGTH, "10.0.5.2")
    guest.run("ip link delete tunnel; ip -n far link delete tunnel")
    assert near["tx_tso_inner_bytes"] > LENGTH // 2


def spread(guest):
    """How many of FLOWS datagrams, each from another port, reach each of the two queues."""
    stack.assert_ping(guest)
    with stack.counting(guest, "sim1") as far:
        guest.run(["bash", "-c", f"for _ in {{1..{FLOWS}}}; do echo >/dev/udp/{FAR}/9; done"])
    return far["rx0_packets"], far["rx1_packets"]


@pytest.mark.parametrize("function", ["toeplitz", "xor"])
def test_rss_follows_its_table(guest, function):
    guest.run(f"{THERE} ethtool -X sim1 hfunc {function} equal 2")
    first, second = spread(guest)
    assert first + second >= FLOWS and min(first, second) > FLOWS // 8
    guest.run(f"{THERE} ethtool -X sim1 weight 0 1")
    first, second = spread(guest)
    guest.run(f"{THERE} ethtool -X sim1 default")
    assert second >= FLOWS and first <= 2  # ARP is not hashed.


SIX_FLOWS = [flower.udp(7, index * 999, src=f"10.1.{index}.1", dst=f"10.2.0.{index * 37}")
             for index in range(6)]


def second_queue_of(guest, flows):
    """A bit for each flow that Toeplitz gives to sim0's second queue. Flow N sends 2^N frames."""
    frames = [flower.frame(flow, harness.mac_address(1), harness.mac_address(0))
              for index, flow in enumerate(flows) for _ in range(1 << index)]
    guest.run(f"ethtool -X sim0 hfunc toeplitz equal 2 hkey {DEFAULT_KEY.hex(':')}")
    with stack.counting(guest, "sim0") as near:
        flower.exchange(guest, frames, len(frames), towards_near=True)
    assert 0 < near["rx1_packets"] < len(frames)
    return near["rx1_packets"]


def test_toeplitz_gives_both_directions_one_queue(guest):
    """mlx5e sets the symmetric bit of its TIRs. This key would not be symmetric without it."""
    back = [flower.udp(flow.sport, flow.dport, src=flow.dst, dst=flow.src) for flow in SIX_FLOWS]
    assert second_queue_of(guest, back) == second_queue_of(guest, SIX_FLOWS)


def test_ip_in_ip_is_hashed_by_its_inner_headers(guest):
    for outer in (IP(**flower.V4), IPv6(**flower.V6)):
        assert second_queue_of(guest, [outer / flow for flow in SIX_FLOWS]) == second_queue_of(
            guest, SIX_FLOWS)


@pytest.mark.parametrize("queue", [0, 1])
def test_a_rule_of_ethtool_overrides_rss(guest, queue):
    guest.run(f"{THERE} ethtool -N sim1 flow-type udp4 dst-port 9 action {queue} loc 1")
    counts = spread(guest)
    guest.run(f"{THERE} ethtool -N sim1 delete 1")
    assert counts[queue] >= FLOWS and counts[1 - queue] <= 2


def test_compressed_completions(guest):
    guest.run(f"{THERE} ethtool --set-priv-flags sim1 rx_cqe_compress on")
    with stack.counting(guest, "sim1") as far:
        stack.assert_transfer(guest, LENGTH)
    guest.run(f"{THERE} ethtool --set-priv-flags sim1 rx_cqe_compress off")
    assert far["rx_cqe_compress_pkts"] > far["rx_cqe_compress_blks"] > 0


def test_lro(guest):
    guest.run(f"{THERE} ethtool -K sim1 lro on; {stack.await_link('sim1', THERE)}")
    with stack.counting(guest, "sim1") as far:
        stack.assert_transfer(guest, LENGTH)
    guest.run(f"{THERE} ethtool -K sim1 lro off; {stack.await_link('sim1', THERE)}")
    assert far["rx_lro_bytes"] > LENGTH // 2 and far["rx_lro_bytes"] > 3000 * far["rx_lro_packets"]


def test_jumbo_frames(guest):
    change = "ip link set sim0 mtu {0}; ip -n far link set sim1 mtu {0}; " + "; ".join(
        [stack.await_link("sim0"), stack.await_link("sim1", THERE)])
    guest.run(change.format(9000))
    stack.assert_ping(guest, size=8972)
    stack.assert_transfer(guest, LENGTH)
    guest.run(change.format(1500))


def test_ethtool_describes_the_adapter(guest):
    text = guest.output("ethtool -i sim0; ethtool sim0")
    assert setting(text, "driver") == "mlx5_core" and setting(text, "bus-info") == "0000:5e:00.0"
    assert setting(text, "firmware-version").startswith("16.35.2000")
    assert (setting(text, "Speed"), setting(text, "Link detected")) == ("100000Mb/s", "yes")


@pytest.mark.parametrize("option, word, name, values", [
    ("a", "rx", "RX", ["off", "on"]), ("g", "rx", "RX", ["256", "1024"]),
    ("l", "combined", "Combined", ["1", "2"])], ids=["pause", "ring", "channels"])
def test_ethtool_changes_a_setting(guest, option, word, name, values):
    for value in values:
        guest.run(f"ethtool -{option.upper()} sim0 {word} {value}; {stack.await_link('sim0')}")
        assert setting(guest.output(f"ethtool -{option} sim0"), name) == value
        stack.assert_transfer(guest, LENGTH // 8, NEAR, towards_near=True)


def test_the_carrier_follows_the_other_end(guest):
    guest.run(f"""
        ip -n far link set sim1 down
        until grep -qx 0 /sys/class/net/sim0/carrier; do sleep 0.1; done
        ip -n far link set sim1 up
        {stack.await_link("sim0")}
        {stack.await_link("sim1", THERE)}""")
    stack.assert_ping(guest)


# Debian builds 6.12 without tc offload.
@pytest.mark.parametrize("guest", KERNELS[:1], indirect=True)
def test_tc_rules_match_rewrite_mark_and_count(guest):
    rules = flower.RULES
    misses = [rule.miss for rule in rules if rule.miss]
    expected = [(rule.mark, rule.result) for rule in rules if rule.result]
    expected += [(0, miss) for miss in misses]
    flower.add(guest, rules)
    arrived = flower.exchange(guest, [*{rule.hit: None for rule in rules}, *misses], len(expected))
    assert sorted(arrived) == sorted(expected)
    harness.wait_for(lambda: flower.hits(guest) == [(1, len(rule.hit)) for rule in rules],
                     "the counters", pause=0.5)
    flower.remove_all(guest)
    stack.assert_ping(guest)


@pytest.mark.parametrize("guest", KERNELS[:1], indirect=True)
def test_tc_sends_frames_back_through_hairpin_queues(guest):
    """With skip_sw, only the adapter can forward them."""
    frames = [flower.frame(flow, flower.NEW_SOURCE, harness.mac_address(0)) for flow in SIX_FLOWS]
    flower.add(guest, [flower.Rule("ip", "ip_proto udp dst_port 7 "
                                   "action mirred egress redirect dev sim1", None)])
    assert sorted(flower.exchange(guest, frames, len(frames), come_back=True)) == sorted(
        (0, frame) for frame in frames)
    flower.remove_all(guest)
    stack.assert_ping(guest)
