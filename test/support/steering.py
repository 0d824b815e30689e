# SPDX-License-Identifier: BSD-3-Clause
"""Frames, flow rules and an RSS hash, for the tests of steering."""

import dataclasses
import ipaddress
import struct

from support.frames import ether, ip_packet, with_tag
from support.puppet import MAC

OTHER = "02:00:00:00:00:42"
BROADCAST = "ff:ff:ff:ff:ff:ff"
GROUP = "01:00:5e:00:00:07"
LOCAL_ETHER_TYPE = b"\x88\xb5"  # reserved for experiments

# RTE_ETH_RSS_*
RSS_IPV4, RSS_IPV6 = 1 << 2, 1 << 8
RSS_L4 = {(4, "tcp"): 1 << 4, (4, "udp"): 1 << 5, (6, "tcp"): 1 << 10, (6, "udp"): 1 << 11}
RSS_IP = RSS_IPV4 | RSS_IPV6
RSS_UDP = RSS_L4[4, "udp"] | RSS_L4[6, "udp"]
RSS_ALL = RSS_IP | sum(RSS_L4.values())
RSS_SRC_IP_ONLY, RSS_DST_IP_ONLY, RSS_SRC_PORT_ONLY, RSS_DST_PORT_ONLY = (
    1 << bit for bit in (63, 62, 61, 60))
SYMMETRIC = 3  # RTE_ETH_HASH_FUNCTION_SYMMETRIC_TOEPLITZ

DEFAULT_KEY = bytes.fromhex("2cc681d15bdbf4f7fca28319db1a3e946b9e38d92c9c03d1"
                            "ad9944a7d9563d59063c25f3fc1fdc2a")
MICROSOFT_KEY = bytes.fromhex("6d5a56da255b0ec24167253d43a38fb0d0ca2bcbae7b30b4"
                              "77cb2da38030f20c6a42b73bbeac01fa")


def toeplitz(key, data):
    result, bits = 0, int.from_bytes(key, "big")
    for index in range(len(data) * 8):
        if data[index // 8] >> (7 - index % 8) & 1:
            result ^= bits >> (len(key) * 8 - 32 - index) & 0xffffffff
    return result


@dataclasses.dataclass(frozen=True)
class Frame:
    """l4 is "tcp", "udp" or None. Without src, it is no IP frame."""

    mac: str = MAC
    vlan: int = None
    src: str = "10.0.0.1"
    dst: str = "10.0.0.2"
    l4: str = "udp"
    sport: int = 1000
    dport: int = 9
    tos: int = 0
    ttl: int = 64

    @property
    def version(self):
        return self.src and ipaddress.ip_address(self.src).version

    @property
    def protocol(self):
        return {"tcp": 6, "udp": 17, None: 253}[self.l4]

    def ip(self):
        return ip_packet((self.src, self.dst), self.protocol, (self.sport, self.dport), bytes(32),
                         flags="S", tos=self.tos, ttl=self.ttl)

    def __bytes__(self):
        if self.src:
            frame = bytes(ether(self.mac) / self.ip())
        else:
            frame = bytes(ether(self.mac))[:12] + LOCAL_ETHER_TYPE + bytes(50)
        return frame if self.vlan is None else with_tag(frame, self.vlan)

    def hash(self, types, key=DEFAULT_KEY):
        """None if the types do not cover the frame."""
        if not self.src:
            return None

        def sides(source, destination, source_only, destination_only):
            only = types & (source_only | destination_only)
            return source * (only != destination_only) + destination * (only != source_only)

        data = sides(*(ipaddress.ip_address(address).packed for address in (self.src, self.dst)),
                     RSS_SRC_IP_ONLY, RSS_DST_IP_ONLY)
        if types & RSS_L4.get((self.version, self.l4), 0):
            ports = (struct.pack(">H", port) for port in (self.sport, self.dport))
            return toeplitz(key, data + sides(*ports, RSS_SRC_PORT_ONLY, RSS_DST_PORT_ONLY))
        return toeplitz(key, data) if types & {4: RSS_IPV4, 6: RSS_IPV6}[self.version] else None


def mixture(count=5):
    """Frames of every class that RSS tells apart."""
    return [Frame(src=None)] + [
        Frame(src=f"{prefix}{index + 3}", dst=f"{prefix}2", l4=l4, sport=1000 + 77 * index)
        for prefix in ("10.0.0.", "fd00::") for l4 in ("tcp", "udp", None)
        for index in range(count)]


def deliver(app, frames, queues=1, port=0):
    """For each frame, its queue and packet, or None. No frame may arrive twice."""
    data = [bytes(frame) for frame in frames]
    assert len(set(data)) == len(data)
    app.inject(data)
    arrivals = [(queue, packet) for queue in range(queues)
                for packet in app.receive(port=port, queue=queue)]
    found = {packet.data: (queue, packet) for queue, packet in arrivals}
    assert len(found) == len(arrivals) and set(found) <= set(data)
    return [found.get(frame) for frame in data]


def queues_of(app, frames, queues=1, port=0):
    return [arrival and arrival[0] for arrival in deliver(app, frames, queues, port)]


# The size of each struct rte_flow_item_*, and its fields' offsets and sizes.
ITEMS = {
    "ETH": (20, {"dst": (0, 6), "src": (6, 6), "ether_type": (12, 2), "has_vlan": (14, 1)}),
    "VLAN": (8, {"tci": (0, 2), "inner_type": (2, 2), "has_more_vlan": (4, 1)}),
    "IPV4": (20, {"tos": (1, 1), "id": (4, 2), "fragment": (6, 2), "ttl": (8, 1), "proto": (9, 1),
                  "src": (12, 4), "dst": (16, 4)}),
    "IPV6": (44, {"vtc_flow": (0, 4), "proto": (6, 1), "ttl": (7, 1), "src": (8, 16),
                  "dst": (24, 16), "extensions": (40, 1)}),
    "IPV6_FRAG_EXT": (8, {"proto": (0, 1), "data": (2, 2)}),
    "ICMP": (8, {"icmp_type": (0, 1), "code": (1, 1), "id": (4, 2), "sequence": (6, 2)}),
    "ICMP6": (4, {"icmp_type": (0, 1), "code": (1, 1)}),
    "ESP": (8, {"spi": (0, 4)}),
    "TCP": (20, {"sport": (0, 2), "dport": (2, 2), "flags": (13, 1)}),
    "UDP": (8, {"sport": (0, 2), "dport": (2, 2)}),
    "VXLAN": (8, {"vni": (4, 3)}),
    "VXLAN_GPE": (8, {"protocol": (3, 1), "vni": (4, 3)}),
    "GENEVE": (8, {"words": (0, 1), "protocol": (2, 2), "vni": (4, 3)}),
    "GTP": (8, {"message": (1, 1), "teid": (4, 4)}),
    "GRE": (4, {"flags": (0, 2), "protocol": (2, 2)}),
    "GRE_KEY": (4, {"key": (0, 4)}),
    "NVGRE": (8, {"tni": (4, 3)}),
    "MPLS": (4, {"label": (0, 3)}),
}
HAS_FRAG_EXT = 4  # among the extensions of IPV6


def number(value):
    """Of a number, a MAC address or an IP address."""
    if isinstance(value, int):
        return value
    if value.count(":") == 5 and "::" not in value:
        return int(value.replace(":", ""), 16)
    return int(ipaddress.ip_address(value))


def item(kind, **fields):
    """Each field is a value, or a value and a mask."""
    if not fields:
        return {"type": kind}
    size, layout = ITEMS[kind]
    spec, mask = bytearray(size), bytearray(size)
    for name, given in fields.items():
        offset, length = layout[name]
        value, bits = given if isinstance(given, tuple) else (given, 256 ** length - 1)
        spec[offset:offset + length] = number(value).to_bytes(length, "big")
        mask[offset:offset + length] = number(bits).to_bytes(length, "big")
    return {"type": kind, "spec": spec, "mask": mask}


def to_queue(index):
    return {"type": "QUEUE", "index": index}


def signed(types):
    """The puppet reads signed numbers."""
    return types - (types >> 63 << 64)


def rss(queues, **conf):
    conf.update({"types": signed(conf["types"])} if "types" in conf else {})
    return {"type": "RSS", "queues": list(queues), **conf}


def mark(value):
    return {"type": "MARK", "id": value}


DROP, FLAG = {"type": "DROP"}, {"type": "FLAG"}


def udp_to(dport):
    """A pattern that both families take."""
    return [item("ETH", dst=MAC), item("IPV4"), item("UDP", dport=dport)]


# Microsoft's RSS verification suite, as DPDK's test_thash.c has it: the hash of the addresses,
# then that with the ports.
MICROSOFT_VECTORS = [
    (("66.9.149.187", "161.142.100.80"), (2794, 1766), 0x323e8fc2, 0x51ccc178),
    (("199.92.111.2", "65.69.140.83"), (14230, 4739), 0xd718262a, 0xc626b0ea),
    (("24.19.198.95", "12.22.207.184"), (12898, 38024), 0xd2d0a5de, 0x5c2b394a),
    (("38.27.205.30", "209.142.163.6"), (48228, 2217), 0x82989176, 0xafc7327f),
    (("153.39.163.191", "202.188.127.2"), (44251, 1303), 0x5d1809c5, 0x10e828a2),
    (("3ffe:2501:200:1fff::7", "3ffe:2501:200:3::1"), (2794, 1766), 0x2cc18cd5, 0x40207d3d),
    (("3ffe:501:8::260:97ff:fe40:efab", "ff02::1"), (14230, 4739), 0x0f0c461c, 0xdde51bbf),
    (("3ffe:1900:4545:3:200:f8ff:fe21:67cf", "fe80::200:f8ff:fe21:67cf"), (44251, 38024),
     0x4b61e985, 0x02d1feef),
]
