# SPDX-License-Identifier: BSD-3-Clause
"""tc's flower rules in the far adapter of stack.two_hosts(), and what they should do to frames."""

import collections
import json
import pathlib

from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import ICMPv6EchoReply, ICMPv6EchoRequest, IPv6
from scapy.layers.l2 import Dot1AD, Dot1Q, Ether

from kernel.stack import THERE
from support import harness

ENDING = "for flower, and long enough to need no padding"
FRAMES_END = f"/usr/bin/python3 -S {pathlib.Path(__file__).with_name('frames_end.py')}"
# Neither host has these addresses, so neither answers.
V4, V6 = {"src": "10.1.0.1", "dst": "10.1.0.2"}, {"src": "fd01::1", "dst": "fd01::2"}
NEW_SOURCE = "02:11:22:33:44:55"

# "hit" is a frame that the rule matches, and "miss" a similar one. "result" is None for a drop.
Rule = collections.namedtuple("Rule", "protocol text hit miss result mark chain",
                              defaults=[None, None, 0, 0])


def frame(layers, source=harness.mac_address(0), destination=harness.mac_address(1)):
    return bytes(Ether(dst=destination, src=source) / layers / ENDING)


def udp(dport, sport=2, **fields):
    return IP(**{**V4, **fields}) / UDP(sport=sport, dport=dport)


def tcp6(dport, **fields):
    return IPv6(**{**V6, **fields}) / TCP(sport=2, dport=dport)


RULES = [
    Rule("ip", "ip_proto udp dst_port 9 action drop", frame(udp(9)), frame(udp(8))),
    Rule("802.1ad", "vlan_id 5 vlan_ethtype 802.1q cvlan_id 7 action drop",
         frame(Dot1AD(vlan=5) / Dot1Q(vlan=7) / udp(1))),
    Rule("ip", "ip_proto icmp type 3 code 4 action drop", frame(IP(**V4) / ICMP(type=3, code=4)),
         frame(IP(**V4) / ICMP(type=3, code=1))),
    Rule("ipv6", "ip_proto icmpv6 type 129 action drop", frame(IPv6(**V6) / ICMPv6EchoReply()),
         frame(IPv6(**V6) / ICMPv6EchoRequest())),
    Rule("ip", "ip_flags frag action drop", frame(udp(1, flags="MF"))),
    Rule("ip", "ip_proto udp dst_port 11 action skbedit mark 7", frame(udp(11)),
         result=frame(udp(11)), mark=7),
    Rule("ip", "ip_proto udp dst_port 12 action pedit ex munge ip ttl add 0xff "
         f"munge ip src set 1.2.3.4 munge udp sport set 300 munge eth src set {NEW_SOURCE} pipe "
         "action csum ip udp pipe action pass", frame(udp(12)),
         result=frame(udp(12, 300, ttl=63, src="1.2.3.4"), NEW_SOURCE)),
    Rule("ipv6", "ip_proto tcp dst_port 13 action pedit ex munge ip6 dst set 9::a "
         "munge ip6 hoplimit set 5 munge tcp dport set 14 pipe action csum tcp pipe action pass",
         frame(tcp6(13)), result=frame(tcp6(14, dst="9::a", hlim=5))),
    # The second chain sees the rewritten frame.
    Rule("ip", "ip_proto udp dst_port 15 action pedit ex munge udp dport set 16 pipe "
         "action csum udp pipe action goto chain 1", frame(udp(15))),
    Rule("ip", "ip_proto udp dst_port 16 action drop", frame(udp(15)), frame(udp(16)), chain=1),
]


def add(guest, rules):
    lines = [f"filter add dev sim1 ingress chain {rule.chain} prio {number + 1} "
             f"protocol {rule.protocol} flower skip_sw {rule.text}"
             for number, rule in enumerate(rules)]
    guest.run("\n".join([f"{THERE} ethtool -K sim1 hw-tc-offload on rxvlan off",
                         f"{THERE} tc -batch - <<END", "qdisc add dev sim1 ingress", *lines,
                         "END"]))


def remove_all(guest):
    guest.run(f"""
        {THERE} tc qdisc delete dev sim1 ingress
        {THERE} ethtool -K sim1 hw-tc-offload off rxvlan on""")


def exchange(guest, frames, count, towards_near=False, come_back=False):
    """Sends frames over the cable. Returns the mark and the bytes of the first count to arrive."""
    ends = [(FRAMES_END, "sim0"), (f"{THERE} {FRAMES_END}", "sim1")]
    (sender, source), (listener, destination) = ends[::-1] if towards_near else ends
    if come_back:
        listener, destination = sender, source
    lines = guest.output(f"""
        {listener} listen {destination} {count} '{ENDING}' | {{
            read -r listening
            {sender} send {source} {" ".join(each.hex() for each in frames)}
            cat
        }}""").splitlines()
    return [(int(mark), bytes.fromhex(data)) for mark, data in map(str.split, lines)]


def hits(guest):
    """The packets and bytes of each rule, in their order, as Linux last read them."""
    filters = json.loads(guest.output(f"{THERE} tc -json -stats filter show dev sim1 ingress"))
    counts = {each["pref"]: each["options"]["actions"][0]["stats"]
              for each in filters if "options" in each}
    return [(counts[number]["packets"], counts[number]["bytes"]) for number in sorted(counts)]
