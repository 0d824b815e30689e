# SPDX-License-Identifier: BSD-3-Clause
"""Runs scripts for the devx program. Its verbs are explained in devx*.c."""

import json
import types

from support import harness, logs
from support.harness import EXIT_RULE_BROKEN

RST, RDY, ERR = 0, 1, 3
SENT, RECEIVED, SEND_ERROR, RECEIVE_ERROR = 0x0, 0x2, 0xd, 0xe
LENGTH, OPERATION, PROTECTION, FLUSHED = 1, 2, 4, 5

CREATE = "open create 1"
READY = f"{CREATE} state sq0 0 1 state sq1 0 1 state rq0 0 1 state rq1 0 1"
# Every frame goes to rq0.
START = f"{READY} rule 0 00 00 direct 0"
POST = "post rq0 4 1024 0"
SEND = "send sq0 0 0 60"
FINISH = "step poll tx_cq poll rx_cq"
ECHO = f"{POST} {SEND} ring sq0 {FINISH}"
TEARDOWN = " ".join(f"destroy {name}" for name in """flow matcher rss direct rqt rq0 rq1 sq0 sq1
    rx_cq tx_cq counter tis domain umem mr pd uar context""".split())

# A MAC address for each RQ, and the rules that lead there. rq1's TIR exists only after "share".
MACS = {"rq0": "020000000010", "rq1": "020000000011"}
RULES = {queue: f"rule 0 {'00' * 8}{'ff' * 6} {'00' * 8}{MACS[queue]} {tir} 0"
         for queue, tir in [("rq0", "direct"), ("rq1", "direct1")]}

# Fields of the mailboxes and WQEs as "offset width", for patch and add.
CQ_IGNORE_OVERRUN = "0x8e 1"
CQ_COMPRESSION = "0x91 1"
CQ_LOG_SIZE = "0xe3 5"
CQ_RECORD_OFFSET = "0x240 64"
CQ_RING_OFFSET = "0x280 64"
WQ_RECORD_OFFSET = "0x300 64"
WQ_LOG_STRIDE = "0x38c 4"
WQ_LOG_SIZE = "0x39b 5"
WQ_RING_OFFSET = "0x400 64"
TIR_HASH_IPV6 = "0x380 1"
TIR_HASH_UDP = "0x381 1"
TIR_HASH_FIELDS = "0x382 30"
TIR_TUNNELS = "0x202 1"
TIR_INNER_FIELDS = "0x3a2 30"
RQ_SCATTER_FCS = "0x102 1"
RQ_KEEP_VLAN = "0x103 1"
SQ_FLUSH_IN_ERROR = "0x103 1"
SQ_ALLOW_SWP = "0x10d 1"
MODIFY_MASK = "0x80 64"
SEND_INDEX = "8 16"
SEND_OPCODE = "24 8"
SEND_QUEUE = "32 24"
SEND_SEGMENTS = "56 8"
SEND_COMPLETION = "92 2"
SEND_SWP_OFFSETS = "128 32"
SEND_CHECKSUMS = "160 8"
SEND_SWP_FLAGS = "168 8"
SEND_MSS = "176 16"
SEND_TAG = "224 32"
SEND_HEADER_LENGTH = "224 16"
SEND_LENGTH = "256 32"
SEND_KEY = "288 32"
SEND_ADDRESS = "320 64"
POST_LENGTH = "0 32"
POST_KEY = "32 32"
POST_ADDRESS = "64 64"


def payload(length):
    """The first bytes of the buffer from which the program sends."""
    return bytes(2 * i % 251 for i in range(length)).hex()


def command(script):
    return [harness.built("test/model/programs/devx"), *script.split()]


class Outcome:
    def __init__(self, result):
        self.stderr = result.stderr
        self.rules = logs.broken_rules(result.stderr)
        self.events = [types.SimpleNamespace(**json.loads(line))
                       for line in result.stdout.splitlines()]

    def all(self, event):
        return [each for each in self.events if each.event == event]

    def one(self, event):
        (only,) = self.all(event)
        return only

    def values(self, event, *names):
        """A value, or a tuple of several, from each event of one kind."""
        rows = [tuple(getattr(each, name) for name in names) for each in self.all(event)]
        return rows if len(names) > 1 else [row[0] for row in rows]


def run(script, breaks=None, nic="cx5", prefix=(), env=None, step=True, **model):
    """Runs the script, which must break exactly the rule that is named, or none."""
    model.setdefault("nics", [nic])
    result = harness.run_on_model([*prefix, *command(script)], check=False, env=env, step=step,
                                  **model)
    outcome = Outcome(result)
    assert set(outcome.rules) == ({breaks} if breaks else set())
    assert result.returncode == (EXIT_RULE_BROKEN if breaks else 0)
    return outcome


STRIDE_COUNT, TWO_BYTE_SHIFT, STRIDE_BYTES = "0x3b4 4", "0x3b8 1", "0x3bd 3"
BUFFER = 16384


def striding(log_count=4, log_bytes=10):
    return (f"patch rq0 0x280 4 3 patch rq0 {STRIDE_COUNT} {(log_count - 9) % 16} "
            f"patch rq0 {STRIDE_BYTES} {log_bytes - 6}")
