# SPDX-License-Identifier: BSD-3-Clause
"""Frames for an mlx4 adapter, the rules that steer them, and what their CQEs say."""

from scapy.layers.inet import IP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import GRE, Ether
from scapy.layers.vxlan import VXLAN

from model import cx3_script as c
from model.cx3_script import FINISH, MAC, OPEN, run, up
from support.frames import ip_frame

# Of enum ibv_rx_hash_fields, ibv_flow_attr_type and ibv_flow_spec_type.
HASH_IPV4, HASH_IPV6, HASH_TCP, HASH_UDP, HASH_INNER = 0x03, 0x0c, 0x30, 0xc0, 1 << 31
ALL_DEFAULT, MC_DEFAULT = 1, 2
SPEC_IPV4, SPEC_IPV6, SPEC_IPV4_EXT, SPEC_TCP, SPEC_UDP = 0x30, 0x31, 0x32, 0x40, 0x41
# As net_mlx4's mlx4_prm.h and mlx4dv.h have them.
L4_OK, IPV6_FRAGMENT, L3_OK = 1 << 2, 1 << 12, 1 << 28
IPV4, IPV4_FRAGMENT, IPV6, IPV4_OPTIONS, IS_TCP, IS_UDP = (1 << bit for bit in range(22, 28))
OK = L3_OK | L4_OK
OUTER_IPV4, OUTER_L4_OK, TUNNEL, OUTER_L3_OK = 1 << 25, 1 << 26, 1 << 27, 1 << 31
# Of enum ibv_send_flags, ibv_wq_flags and ibv_qp_create_flags.
SEND_IP_CSUM, WQ_STRIP_VLAN, WQ_SCATTER_FCS, QP_SCATTER_FCS = 1 << 4, 1 << 0, 1 << 1, 1 << 8

MULTICAST, NETDEV_MAC, NONE = "01005e000063", "020000005e00", "000000000000"
# Three QPs that are ready to receive.
THREE = OPEN + "".join(f" qp q{i} {up(f'q{i}', c.RTR)} post q{i} 16 1024" for i in range(3))

ETHER = Ether(dst=bytes.fromhex(MAC).hex(":"), src="02:00:00:00:00:01")
V4, V6 = IP(src="10.0.0.1", dst="10.0.0.2", id=0xfffe), IPv6(src="fd00::1", dst="fd00::2")
IN_VXLAN = UDP(sport=50000, dport=4789, chksum=0) / VXLAN(flags=8, vni=7) / ETHER
TUNNELS = {"VXLAN": ETHER / V4 / IN_VXLAN / V4, "VXLAN-IPv6": ETHER / V4 / IN_VXLAN / V6,
           "GRE": ETHER / V4 / GRE() / V4, "NVGRE": ETHER / V4 / GRE(key_present=1) / ETHER / V6}


def frame(*args, dmac=MAC, **fields):
    return ip_frame(*args, dmac=dmac, **fields)


def tagged(vlan):
    return frame(vlan=vlan)


def queues_of(rules, *frames, **options):
    """For each frame, the QPs that got it."""
    sends = " ".join(f"inject {each.hex()} {FINISH}" for each in frames)
    got = run(f"{THREE} {rules} {sends}", **options).values("rx", "data", "queue")
    return [" ".join(sorted(queue for data, queue in got if data == each.hex())) for each in frames]
