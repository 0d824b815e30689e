# SPDX-License-Identifier: BSD-3-Clause
"""Mbufs that ask for checksums and TSO, and the frames that must come of them."""

from scapy.layers.inet import IP, TCP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE

from support.frames import V4, V6, ether, payload, vxlan
from support.puppet import mbuf

CHECKSUMS = ["IPV4_CKSUM", "UDP_CKSUM", "TCP_CKSUM", "MULTI_SEGS"]
TUNNEL_FIELDS = {"VXLAN": {"outer_l2_len": 14, "outer_l3_len": 20, "l2_len": 30},
                 "GRE": {"outer_l2_len": 14, "outer_l3_len": 20, "l2_len": 4}}


def build(version, l4, body, tunnel=None, unfinished=False, step=0):
    """A frame, with wrong checksums if unfinished. step advances the IP ids."""
    wrong = {"chksum": 0x1234} if unfinished else {}
    l4 = l4.copy()
    l4.chksum = wrong.get("chksum")
    inner = (IP(**V4, id=7 + step, **wrong) if version == 4 else IPv6(**V6)) / l4 / body
    outer = IP(**V4, id=100 + step, **wrong)
    if tunnel == "VXLAN":
        return bytes(vxlan(inner, outer))
    return bytes(ether() / (outer / GRE() / inner if tunnel else inner))


def request(version, l4, body, tunnel=None, cuts=(), **fields):
    """The mbuf that asks for every checksum of that frame, and for TSO if it has a tso_segsz."""
    flags = [f"IPV{version}", "TCP_SEG" if "tso_segsz" in fields else f"{l4.name}_CKSUM"]
    flags += ["IP_CKSUM"] * (version == 4) + ["VLAN"] * ("vlan_tci" in fields)
    flags += [f"TUNNEL_{tunnel}", "OUTER_IPV4", "OUTER_IP_CKSUM"] if tunnel else []
    return mbuf(build(version, l4, body, tunnel, unfinished=True), cuts, flags=flags,
                l3_len=20 if version == 4 else 40, l4_len=len(l4),
                **TUNNEL_FIELDS.get(tunnel, {"l2_len": 14}), **fields)


def segments(version, body, mss, tunnel=None):
    """What TSO makes of a packet with the flags PA. Only the last segment keeps PSH."""
    return [build(version, TCP(seq=1000 + start, flags="A" if start + mss < len(body) else "PA"),
                  body[start:start + mss], tunnel, step=step)
            for step, start in enumerate(range(0, len(body), mss))]


def large_send(version, length, mss, tunnel=None, **fields):
    body = payload(length)
    packet = request(version, TCP(seq=1000, flags="PA"), body, tunnel,
                     range(1900, length, 1900), tso_segsz=mss, **fields)
    # TSO implies it, but net_mlx4 needs it said.
    packet["flags"].append("TCP_CKSUM")
    return packet, segments(version, body, mss, tunnel)
