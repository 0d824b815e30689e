# SPDX-License-Identifier: BSD-3-Clause
"""The actions and items of rte_flow that go beyond support.steering's."""

import struct

from support.releases import LEVEL_AND_OFFSET
from support.steering import number

COUNT, DEC_TTL, POP_VLAN = ({"type": name} for name in ("COUNT", "DEC_TTL", "OF_POP_VLAN"))
VXLAN_DECAP, NVGRE_DECAP = {"type": "VXLAN_DECAP"}, {"type": "NVGRE_DECAP"}
LOWEST = 0xffffffff  # a priority

# enum rte_flow_field_id, and the bytes of each field
FIELDS = {"MAC_DST": (1, 6), "MAC_SRC": (2, 6), "VLAN_ID": (4, 2), "IPV4_DSCP": (6, 1),
          "IPV4_TTL": (7, 1), "IPV4_SRC": (8, 4), "IPV4_DST": (9, 4), "IPV6_HOPLIMIT": (11, 1),
          "IPV6_SRC": (12, 16), "IPV6_DST": (13, 16), "TCP_PORT_SRC": (14, 2),
          "TCP_SEQ_NUM": (16, 4), "UDP_PORT_DST": (20, 2), "TAG": (24, 4)}
FIELD_VALUE = 28
SET, ADD, SUBTRACT = range(3)
# The bytes of the value of each SET_ action, by the first word of its name
SIZES = {"MAC": 6, "IPV4": 4, "IPV6": 16, "TP": 2, "TTL": 1}


def jump(group):
    return {"type": "JUMP", "conf": struct.pack("I", group)}


def age(timeout, context=0):
    return {"type": "AGE", "conf": struct.pack("IP", timeout, context)}


def indirect(handle):
    return {"type": "INDIRECT", "handle": handle}


def rewrite(name, value):
    """For example, rewrite("TP_SRC", 53)."""
    size = 1 if name.endswith("DSCP") else SIZES[name.split("_")[0]]
    return {"type": f"SET_{name}", "conf": number(value).to_bytes(size, "big")}


def modify(name, value, width=None, offset=0, operation=SET, level=0, source=FIELD_VALUE):
    field, size = FIELDS[name]
    data = struct.pack("I", value) if name == "TAG" else number(value).to_bytes(size, "big")
    return {"type": "MODIFY_FIELD", "conf": struct.pack(
        f"I4xI4x{LEVEL_AND_OFFSET}I4x16sI", operation, field, level, offset, source, data,
        8 * size if width is None else width)}


def set_tag(index, value, mask=0xffffffff):
    return {"type": "SET_TAG", "conf": struct.pack("IIB", value, mask, index)}


def tag_is(index, value, mask=0xffffffff):
    return {"type": "TAG", "spec": struct.pack("IB3x", value, index),
            "mask": struct.pack("IB3x", mask, 0xff)}


def mark_is(value):
    return {"type": "MARK", "spec": struct.pack("I", value)}


def push_vlan(tpid=0x8100):
    return {"type": "OF_PUSH_VLAN", "conf": struct.pack(">H", tpid)}


def vlan_id(value):
    return {"type": "OF_SET_VLAN_VID", "conf": struct.pack(">H", value)}


def vlan_priority(value):
    return {"type": "OF_SET_VLAN_PCP", "conf": bytes([value])}


def encap(kind, *definition):
    return {"type": f"{kind}_ENCAP", "definition": definition}


def raw_encap(header):
    return {"type": "RAW_ENCAP", "header": bytes(header)}


def raw_decap(size):
    return {"type": "RAW_DECAP", "size": size}
