# SPDX-License-Identifier: BSD-3-Clause
"""Steering's mailboxes for the devx program, at the offsets of Linux's mlx5_ifc.h."""

from model.devx_script import FINISH, READY, run

RX, TX = 0, 1
ALLOW, DROP, FORWARD, COUNT, REFORMAT, DECAP, REWRITE, POP, PUSH = (1 << bit for bit in range(9))
NEW_ACTIONS, NEW_TAG, NEW_DESTINATIONS, NEW_COUNTERS = 1, 2, 4, 8
SET, ADD, COPY = 1, 2, 3
L2_TO_VXLAN, L2_TO_L2_TUNNEL, L3_TUNNEL_TO_L2, L2_TO_L3_TUNNEL = 0, 2, 3, 4
BAD_PARAMETER, BAD_RESOURCE, LIMIT, BAD_INPUT_LENGTH, BAD_OUTPUT_LENGTH = 3, 5, 8, 0x50, 0x51
TIRS = "direct", "rss"
MATCH_BITS = 5 * 0x200

# Fields of fte_match_param, as (offset, width).
PROTOCOL, VERSION, UDP_PORT, SOURCE_IPV4 = (0x80, 8), (0x93, 4), (0xf0, 16), (0x160, 32)
VXLAN_VNI, REGISTER_C0, REGISTER_C5, REGISTER_A = (0x2a0, 24), (0x760, 32), (0x6c0, 32), (0x780, 32)


def bits(values):
    """Match parameters in hex, from {field: value}."""
    number = sum(value << (MATCH_BITS - offset - width)
                 for (offset, width), value in values.items())
    return f"{number:0{MATCH_BITS // 4}x}"


def mask_of(fields):
    return bits({field: (1 << field[1]) - 1 for field in fields})


def mailbox(length, opcode, *fields):
    """A field is (offset, width, value) or (offset, hex). A value may be an object's name."""
    spelled = ["{}={}".format(*field) if len(field) == 2 else "{}:{}:{}".format(*field)
               for field in fields]
    return ",".join([str(length), f"0:16:{opcode}", *spelled])


def miss_fields(miss):
    return [(0xc4, 4, 1), (0xe8, 24, miss)] if miss else []


def table(name="t", level=40, kind=RX, log_size=8, miss=None, tunnels=False):
    flags = (3 if kind == RX else 2) * tunnels  # reformat_en, and on receive decap_en
    return f"make {name} " + mailbox(0x40, 0x930, (0x80, 8, kind), (0xc0, 2, flags),
                                     (0xc8, 8, level), (0xd8, 8, log_size), *miss_fields(miss))


def new_miss(name, miss):
    return f"change {name} " + mailbox(0x40, 0x93c, (0x70, 16, 1), (0xa8, 24, name),
                                       *miss_fields(miss))


def group(fields=(), first=0, last=15, name="g", of="t", kind=RX, criteria=0x1f):
    return f"make {name} " + mailbox(0x400, 0x933, (0x80, 8, kind), (0xa8, 24, of),
                                     (0xe0, 32, first), (0x120, 32, last), (0x1f8, 8, criteria),
                                     (0x200, mask_of(fields)))


def entry(value=None, to=("direct",), index=0, name="e", of="t", within="g", kind=RX, tag=0,
          counters=(), actions=None, also=0, rewrite=None, reformat=None, vlan=0,
          ignore_level=False, modify=0, short=0):
    """The actions follow from the other arguments, unless they are given."""
    if actions is None:
        actions = (FORWARD * bool(to) | COUNT * bool(counters) | REWRITE * bool(rewrite) |
                   REFORMAT * bool(reformat) | PUSH * bool(vlan) | also)
    fields = [(0x30, 16, int(modify != 0)), (0x80, 8, kind), (0xa8, 24, of),
              (0xc0, 1, int(ignore_level)), (0xd8, 8, modify), (0x100, 32, index),
              (0x200, 32, vlan), (0x220, 32, within), (0x248, 24, tag), (0x270, 16, actions),
              (0x288, 24, len(to)), (0x2a8, 24, len(counters)), (0x2c0, 32, reformat or 0),
              (0x2e0, 32, rewrite or 0), (0x400, bits(value or {}))]
    for at, target in enumerate([*to, *counters]):
        fields.append((0x1a00 + 64 * at, 32, target))
        if at < len(to):
            fields.append((0x1a00 + 64 * at, 8, 2 if target in TIRS else 1))
    length = 0x340 + 8 * (len(to) + len(counters)) - short
    return f"{'change' if modify else 'make'} {name} " + mailbox(length, 0x936, *fields)


def stage(name, level, value=None, kind=RX, tunnels=False, miss=None, **actions):
    """A table with one group and one entry, which is called NAME_entry."""
    return " ".join([table(name, level, kind, tunnels=tunnels, miss=miss),
                     group(value or (), name=f"{name}_group", of=name, kind=kind),
                     entry(value, name=f"{name}_entry", of=name, within=f"{name}_group", kind=kind,
                           **actions)])


def counter(name="c", bulk=0):
    return f"make {name} " + mailbox(0x10, 0x939, (0x78, 8, bulk // 128))


def tally(first="c", count=0, clear=False, room=None):
    return f"tally {first.partition('+')[0]} {count or 1 if room is None else room} " + mailbox(
        0x20, 0x93b, (0xc0, 1, int(clear)), (0xd0, 16, count), (0xe0, 32, first))


def dump(key):
    """Asks for four counters at address 0."""
    return "tally c 0 " + mailbox(0x20, 0x93b, (0x60, 32, key), (0xc1, 1, 1), (0xd0, 16, 4),
                                  (0xe0, 32, "c"))


def step(kind, field, data=0, offset=0, length=0):
    return f"{kind << 60 | field << 48 | offset << 40 | length % 32 << 32 | data:016x}"


def copy(source, target, length, source_offset=0, target_offset=0):
    return step(COPY, source, target << 16 | target_offset << 8, source_offset, length)


def rewrite(*steps, name="m", kind=RX):
    return f"make {name} " + mailbox(0x10 + 8 * len(steps), 0x940, (0x60, 8, kind),
                                     (0x78, 8, len(steps)), (0x80, "".join(steps)))


def reformat(kind, header, name="r"):
    return f"make {name} " + mailbox(0x24 + len(header), 0x93d, (0xe0, 8, kind),
                                     (0xf6, 10, len(header)), (0x110, header.hex()))


def vxlan_port(port, name="p"):
    return f"make {name} " + mailbox(0x10, 0x827, (0x70, 16, port))


def lead(to="t", value=None, kind=RX, priority=0, counter="-"):
    value = value or {}
    return f"lead {['rx', 'tx'][kind]} {priority} {mask_of(value)} {bits(value)} {to} {counter}"


def arrive(*frames):
    return " ".join(f"inject 1 {bytes(frame).hex()}" for frame in frames) + f" {FINISH}"


def leave(*frames):
    return " ".join(f"load {bytes(frame).hex()} send sq0 18 0 {len(frame) - 18} ring sq0 {FINISH}"
                    for frame in frames)


def attempt(*steps, **options):
    return run(f"{READY} post rq0 32 1024 0 post rq1 32 1024 0 {' '.join(steps)} counters",
               **options)


def steer(*steps, **options):
    """Runs steps of which none may be refused."""
    outcome = attempt(*steps, **options)
    assert set(outcome.values("flow", "errno")) == {0}
    return outcome


def refusal(*steps, **options):
    """Returns the errno and the status of the last step, which alone may be refused."""
    *others, last = attempt(*steps, **options).values("flow", "errno", "status")
    assert set(others) <= {(0, 0)}
    return last
