# SPDX-License-Identifier: BSD-3-Clause
"""Builds the frames that tests send and expect."""

import functools
import socket
import struct

from scapy.layers.inet import IP, TCP, UDP, IPOption_NOP
from scapy.layers.inet6 import IPv6, IPv6ExtHdrDestOpt, IPv6ExtHdrFragment
from scapy.layers.l2 import Ether
from scapy.layers.vxlan import VXLAN

from support.puppet import MAC

PEER = "02:00:00:00:00:99"
V4 = {"src": "10.0.0.1", "dst": "10.0.0.2"}
V6 = {"src": "fd00::1", "dst": "fd00::2"}
V4_PAIR, V6_PAIR = tuple(V4.values()), tuple(V6.values())


def ether(dst=MAC):
    """With both addresses given, scapy asks the network nothing."""
    return Ether(dst=dst, src=PEER)


def payload(length, seed=0):
    return bytes((seed + index * 7 + index // 251) % 256 for index in range(length))


@functools.cache
def udp(length=64, seed=0, dst=MAC):
    """The bytes of a frame. Each seed gives another flow."""
    headers = ether(dst) / IP(**V4) / UDP(sport=1024 + seed, dport=9)
    return bytes(headers / payload(length - len(headers), seed))


def vxlan(inner, outer=IP(**V4)):
    return ether() / outer / UDP(sport=5000, dport=4789, chksum=0) / VXLAN(vni=5) / ether() / inner


def flip(data, offset):
    changed = bytearray(data)
    changed[offset] ^= 1
    return bytes(changed)


def with_tag(frame, tci, tpid=0x8100):
    return frame[:12] + struct.pack(">HH", tpid, tci) + frame[12:]


def ip_packet(addresses=V4_PAIR, protocol=socket.IPPROTO_UDP, ports=(1000, 2000), data=b"odd",
              flags=0, fragment=False, options=False, tos=0, ttl=64):
    """scapy's layers of a packet. The addresses decide its IP version, and flags are TCP's."""
    (source, destination), (sport, dport) = addresses, ports
    if ":" in source:
        layers = IPv6(src=source, dst=destination, tc=tos, hlim=ttl)
        if fragment or options:
            layers /= IPv6ExtHdrFragment() if fragment else IPv6ExtHdrDestOpt()
        layers.lastlayer().nh = protocol
    else:
        layers = IP(src=source, dst=destination, proto=protocol, tos=tos, ttl=ttl,
                    flags="MF" * fragment, options=[IPOption_NOP()] * 4 * options)
    if protocol == socket.IPPROTO_TCP:
        layers /= TCP(sport=sport, dport=dport, flags=flags)
    elif protocol == socket.IPPROTO_UDP:
        layers /= UDP(sport=sport, dport=dport)
    return layers / data


def ip_frame(*args, dmac=MAC, smac="020000000001", vlan=None, **fields):
    """The bytes of a frame around ip_packet(). A MAC address is hex, with or without colons."""
    addresses = bytes.fromhex((dmac + smac).replace(":", ""))
    frame = addresses + bytes(ether() / ip_packet(*args, **fields))[12:]
    return frame if vlan is None else with_tag(frame, vlan)
