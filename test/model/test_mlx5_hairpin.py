# SPDX-License-Identifier: BSD-3-Clause
"""Hairpin queues: net_mlx5 forwards through them, and firmware refuses what no driver does.

net_mlx5 needs software steering for implicit Tx rules, so it runs here with explicit ones.
"""

import struct

import pytest

from model import devx_script
from support import harness
from support.hairpin import Card, circle_in_the_adapter, turning
from support.steering import Frame, item, to_queue
from support.testpmd import Testpmd

HAIRPIN, CQ, MEMORY = "0x10e 1", "0x148 24", "0x115 3"
LOG_PACKETS, LOG_BYTES = "0x3a3 5", "0x3ab 5"
PEER_RQ, PEER_SQ, SQ_PEER_VHCA = "0x168 24", "0x1a8 24", "0x190 16"
RQ0, SQ0 = 0x80000, 0x70000


@pytest.mark.parametrize("nic, mode", [("cx5", 0x10), ("cx5", 0x12), ("cx6dx", 0x21311)])
def test_testpmd_forwards_a_burst_round_and_round_in_the_adapter(nic, mode):
    with Testpmd(harness.STOCK.probe_args(2), ["--hairpinq=2", f"--hairpin-mode={mode:#x}"],
                 nics=[nic, f"{nic},same-card"]) as pmd:
        circle_in_the_adapter(pmd)


def test_a_frame_takes_its_metadata_to_the_transmit_tables():
    metadata = {"spec": struct.pack("I", 5), "mask": struct.pack("I", 0xffffffff)}
    with Card(harness.STOCK) as app:
        app.set_up(explicit=True)
        app.start()
        app.turn(actions=[{"type": "SET_META", "conf": metadata["spec"] + metadata["mask"]},
                          to_queue(1)])
        app.flow_create(pattern=[item("ETH"), item("IPV4"), item("UDP", dport=8)],
                        actions=[to_queue(1)])
        app.flow_create(egress=True, pattern=[{"type": "META", **metadata}],
                        actions=[{"type": "DROP"}])
        other = bytes(Frame(dport=8, vlan=5))
        assert app.leaving([*turning(), other]) == ([other], [])


def test_a_buffer_holds_what_its_size_says():
    """2 KiB are 16 frames of two strides, and no frame may exceed a quarter of that."""
    frames = turning(20)
    with Card(harness.STOCK, "cx7", "hp_buf_log_sz=11") as app:
        app.set_up(explicit=True)
        app.start()
        app.turn()
        assert app.leaving(frames) == (frames[:16], [])
        longest = frames[0].ljust(512, b"\0")
        assert app.leaving([longest + b"\0", longest]) == ([longest], [])
        assert app.stats()["imissed"] == 5


def hairpin(*queues, log_bytes=16):
    return " ".join(f"patch {queue} {HAIRPIN} 1 patch {queue} {CQ} 0 patch {queue} {LOG_BYTES} "
                    f"{log_bytes} patch {queue} {LOG_PACKETS} 5" for queue in queues)


CREATE = f"{hairpin('rq0', 'rq1', 'sq0')} {devx_script.CREATE} unpatch"
SQ_READY = f"patch modify {PEER_RQ} {RQ0} state sq0 0 1 unpatch"
RQ_READY = f"patch modify {PEER_SQ} {SQ0} state rq0 0 1 unpatch"


def test_a_pair_can_be_made_again_after_both_queues_are_reset():
    pair = f"{SQ_READY} {RQ_READY}"
    outcome = devx_script.run(f"{CREATE} {pair} state rq0 1 0 state sq0 1 0 {pair}")
    assert outcome.values("modify", "status") == [0] * 6


@pytest.mark.parametrize("script, rule, words", [
    (f"{CREATE} {RQ_READY}", "illegal-state", "not yet ready"),
    (f"{CREATE} {SQ_READY} {RQ_READY.replace('rq0', 'rq1')}", "illegal-state", "not yet ready"),
    (f"{CREATE} {SQ_READY} {RQ_READY} state sq0 1 0 {SQ_READY}", "illegal-state", "not in RST"),
    (f"{CREATE} patch modify {SQ_PEER_VHCA} 1 {SQ_READY}", "bad-command", "vhca 1"),
    (f"{hairpin('sq0')} {devx_script.CREATE} {SQ_READY}", "bad-command", "no hairpin RQ"),
    (f"{hairpin('rq0', 'rq1')} {hairpin('sq0', log_bytes=15)} {devx_script.CREATE} {SQ_READY}",
     "bad-command", "differ in size"),
    (f"{hairpin('rq0')} {devx_script.CREATE}", "bad-command", "both hairpin and ordinary"),
    (f"{hairpin('sq0', log_bytes=20)} {devx_script.CREATE}",
     "unadvertised-capability", "2^20"),
    (f"{hairpin('sq0')} patch sq0 {MEMORY} 1 {devx_script.CREATE}", "unadvertised-capability",
     "kind of hairpin memory"),
], ids=lambda value: value if len(value) < 30 else "")
def test_firmware_refuses(script, rule, words):
    assert words in devx_script.run(script, breaks=rule).stderr
