# SPDX-License-Identifier: BSD-3-Clause
"""The segments of a TCP stream, and the packets that LRO must make of them, as scapy computes."""

import dataclasses
import random

from scapy.contrib.mpls import MPLS
from scapy.layers.inet import IP, TCP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1AD, Dot1Q

from support.frames import V4, V6, ether

MSS = 1400
FIRST_SEQUENCE = 2**32 - 3000  # so that the numbers wrap
TAG = 7
# What may lie between Ethernet and IP.
SHIMS = {"plain": [], "tag": [Dot1Q(vlan=TAG)], "two-tags": [Dot1AD(vlan=9), Dot1Q(vlan=TAG)],
         "labels": [MPLS(label=16, s=0), MPLS(label=17)]}


@dataclasses.dataclass(frozen=True)
class Segment:
    data: bytes
    seq: int
    ack: int
    window: int
    ttl: int
    id: int
    timestamps: tuple = None
    flags: str = "A"
    version: int = 4
    shim: str = "plain"
    port: int = 1000
    tos: int = 0

    def __bytes__(self):
        layers = ether()
        for shim in SHIMS[self.shim]:
            layers /= shim
        layers /= (IP(**V4, ttl=self.ttl, id=self.id, tos=self.tos) if self.version == 4
                   else IPv6(**V6, hlim=self.ttl, tc=self.tos))
        options = [("NOP", None), ("NOP", None), ("Timestamp", self.timestamps)]
        return bytes(layers / TCP(sport=self.port, dport=2000, seq=self.seq, ack=self.ack,
                                  window=self.window, flags=self.flags,
                                  options=options if self.timestamps else []) / self.data)

    def but(self, **changes):
        return dataclasses.replace(self, **changes)


def stream(sizes, timestamps=True, **fields):
    """Consecutive segments with payloads of these sizes. Every field that may vary does."""
    rng, seq, segments = random.Random(len(sizes)), FIRST_SEQUENCE, []
    for i, size in enumerate(sizes):
        segments.append(Segment(rng.randbytes(size), seq % 2**32, ack=5000 + 10 * i,
                                window=900 - i, ttl=60 + (i + 2) % 3, id=i,
                                timestamps=(70 + i, 30 + i) if timestamps else None, **fields))
        seq += size
    return segments


def merged(segments):
    first, last = segments[0], segments[-1]
    return first.but(data=b"".join(segment.data for segment in segments), ack=last.ack,
                     window=last.window, timestamps=last.timestamps, flags=last.flags,
                     ttl=min(segment.ttl for segment in segments))


def check_merges(packets, segments, stock=False):
    """Checks that the packets are the segments, merged in any way. Returns how many each has.

    net_mlx5 leaves the first segment's timestamps in a packet, and counts the headers in tso_segsz.
    """
    counts, left = [], list(segments)
    for packet in packets:
        first, count = left[0], 1
        if "VLAN_STRIPPED" in packet.flags:
            assert (first.shim, packet.vlan_tci) == ("tag", TAG)
            first = first.but(shim="plain")
        size = len(packet.data) - len(bytes(first.but(data=b"")))
        while count < len(left) and sum(len(segment.data) for segment in left[:count]) < size:
            count += 1
        whole = merged([first, *left[1:count]])
        assert packet.data == bytes(whole.but(timestamps=first.timestamps) if stock else whole)
        assert ("LRO" in packet.flags) == (count > 1)
        if count > 1:
            assert packet.tso_segsz == (len(packet.data) // count if stock
                                        else max(len(first.data), -(-size // count)))
        counts.append(count)
        del left[:count]
    assert not left
    return counts
