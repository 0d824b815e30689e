# SPDX-License-Identifier: BSD-3-Clause
"""Frames in tunnels, and the mbufs that ask an adapter to finish them."""

import collections

from scapy.contrib.geneve import GENEVE
from scapy.layers.inet import IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q
from scapy.layers.vxlan import VXLAN
from scapy.packet import Raw

from support.frames import ether
from support.puppet import mbuf

ETHER = ether()
DATA = bytes(range(250))
BAD = 0x1234
MSS = 100
CHECKSUMS = ["IPV4_CKSUM", "UDP_CKSUM", "TCP_CKSUM", "OUTER_IPV4_CKSUM"]


def udp(port):
    return UDP(sport=9, dport=port, chksum=0)


def geneve(words, protocol=0x6558):
    """With one option, which has a word of header."""
    option = bytes([1, 2, 3, words - 1]) + bytes(4 * words - 4) if words else b""
    header = bytearray(bytes(GENEVE(vni=5, proto=protocol)))
    header[0] = words
    return udp(6081) / Raw(bytes(header) + option)


# What lies between the two IP headers.
GTP = udp(2152) / Raw(bytes.fromhex("30ff000000000007"))
OTHER_VXLAN = udp(8472) / VXLAN(vni=5) / ETHER
IP_IN_IP = None
# In place of a tunnel: the frame has only the inner IP header.
NO_TUNNEL = "none"


class Frame(collections.namedtuple("Frame", "tunnel outer inner l4 tag link source",
                                   defaults=[4, 4, TCP, 0, None, "10.0.0.2"])):
    """A tunnel, the two IP versions, the inner protocol, a VLAN id, further L2 headers before the
    first IP header, and the inner IPv4 source."""

    def build(self, checksum=None, outer_checksum=None, body=DATA, step=0, **l4_fields):
        def ip(version, number, value):
            if version == 6:
                return IPv6(src=f"fd00::{number}", dst="fd00::9")
            return IP(src=self.source if number == 2 else "10.0.0.1", dst="10.0.0.9",
                      id=100 * number + step, chksum=value)

        frame = ETHER / Dot1Q(vlan=self.tag) if self.tag else ETHER
        frame = frame if self.link is None else frame / self.link
        if self.tunnel is not NO_TUNNEL:
            frame = frame / ip(self.outer, 1, outer_checksum)
            frame = frame if self.tunnel is IP_IN_IP else frame / self.tunnel
        return bytes(frame / ip(self.inner, 2, checksum)
                     / self.l4(sport=7, dport=8, chksum=checksum, **l4_fields) / body)

    def segments(self):
        return [self.build(body=DATA[start:start + MSS], step=start // MSS, seq=start)
                for start in range(0, len(DATA), MSS)]

    def request(self, kind, tso=False):
        """The mbuf that asks for every checksum, and for the tag."""
        flags = [f"TUNNEL_{kind}", f"OUTER_IPV{self.outer}", f"IPV{self.inner}",
                 "TCP_SEG" if tso else f"{self.l4.__name__}_CKSUM"]
        flags += ["OUTER_IP_CKSUM"] * (self.outer == 4) + ["IP_CKSUM"] * (self.inner == 4)
        size = {4: 20, 6: 40}
        return mbuf(self._replace(tag=0).build(BAD, BAD), flags=flags + ["VLAN"] * bool(self.tag),
                    outer_l2_len=14 + len(self.link or b""), outer_l3_len=size[self.outer],
                    l2_len=len(self.tunnel or b""), l3_len=size[self.inner], l4_len=len(self.l4()),
                    tso_segsz=MSS * tso, vlan_tci=self.tag)

    def request_by_l2_len(self, tso=False):
        """The mbuf that names no tunnel, and counts all before the inner IP header as L2."""
        packet = self.request("", tso)
        frame = self._replace(tag=0).build(BAD)
        flags = [flag for flag in packet["flags"] if not flag.startswith(("TUNNEL", "OUTER"))]
        return {**packet, **mbuf(frame), "flags": flags, "outer_l2_len": 0, "outer_l3_len": 0,
                "l2_len": len(frame) - len(DATA) - packet["l4_len"] - packet["l3_len"]}
