# SPDX-License-Identifier: BSD-3-Clause
"""What the adapter does for a program that keeps the rules."""

import errno
import itertools
import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from model import devx_script as d
from model.devx_script import ECHO, FINISH, POST, SEND, START, payload, run
from support import harness

COMPRESSING = f"patch rx_cq {d.CQ_COMPRESSION} 1 {START}"


@pytest.mark.parametrize("header, inline, pointer", [
    (0, 0, 14), (60, 0, 0), (0, 60, 0), (18, 0, 42), (2, 12, 46), (3, 13, 44), (300, 400, 300)])
def test_a_send_joins_its_parts_from_every_slot(header, inline, pointer):
    # A one-block WQE between the others moves their start through the ring of 16.
    lap = f"{POST} send sq0 {header} {inline} {pointer} {SEND} ring sq0 {FINISH} "
    outcome = run(f"{START} {lap * 20} counters")
    assert outcome.values("rx_cq", "data") == [payload(header + inline + pointer), payload(60)] * 20
    assert outcome.one("counters").tx_inlined == (20 if header + inline else 0)


def test_counters_add_up():
    outcome = run(f"{START} {POST} {SEND} empw sq0 100 20 ring sq0 {FINISH} counters")
    assert outcome.one("step").moved == 3
    assert outcome.values("tx_cq", "queue", "wqe", "names_queue") == [
        ("sq0", 0, True), ("sq0", 1, True)]
    counters = {name: value for name, value in vars(outcome.one("counters")).items() if value}
    del counters["event"], counters["objects"]
    assert counters == dict(
        tx_frames=3, tx_bytes=180, tx_inlined=1, tx_send_wqes=1, tx_empw_wqes=1, rx_frames=3,
        rx_bytes=180, doorbells=1,
        dma_reads=2 + 2 + 3, dma_read_bytes=3 * 64 + 160 + 3 * 32,  # send WQEs, data, receive WQEs
        dma_writes=3 + 5, dma_write_bytes=180 + 5 * 64)  # data, CQEs


def test_nothing_happens_between_steps():
    outcome = run(f"{START} {POST} {SEND} ring sq0 inject 1 {payload(60)} counters step counters")
    assert outcome.values("counters", "rx_frames") == [0, 2]


def test_a_nop_completes_and_sends_nothing():
    outcome = run(f"{START} patch send {d.SEND_OPCODE} 0 patch send {d.SEND_SEGMENTS} 1 {ECHO}")
    assert outcome.values("tx_cq", "opcode") == [d.SENT]
    assert not outcome.all("rx_cq")


@pytest.mark.parametrize("mode, sent, flushed", [(0, 0, 1), (1, 0, 0), (2, 1, 1)])
def test_completion_modes(mode, sent, flushed):
    outcome = run(f"{START} patch send {d.SEND_COMPLETION} {mode} {ECHO} state sq0 1 3 {ECHO}")
    assert outcome.values("tx_cq", "syndrome") == [0] * sent + [d.FLUSHED] * flushed
    assert len(outcome.all("rx_cq")) == 1


def test_a_doorbell_that_another_overwrote_still_counts_after_a_reset():
    both = f"{POST} {SEND} ring sq0 send sq1 0 0 70 ring sq1 {FINISH}"
    outcome = run(f"{START} {both} state sq0 1 0 state sq0 0 1 {both}")
    assert sorted(outcome.values("tx_cq", "queue", "wqe")) == [
        ("sq0", 0), ("sq0", 0), ("sq1", 0), ("sq1", 1)]


def test_a_reset_restarts_the_rings_but_not_the_cqs():
    reset = " ".join(f"state {q} 1 3 step state {q} 3 0 record {q} 0 0 state {q} 0 1 query {q}"
                     for q in ("sq0", "rq0"))
    outcome = run(f"{START} {ECHO} query sq0 {reset} {ECHO} query rx_cq")
    assert outcome.values("query", "position") == [1, 0, 0, 5]
    assert outcome.values("tx_cq", "opcode", "wqe") == [(d.SENT, 0)] * 2
    assert outcome.values("rx_cq", "syndrome", "wqe") == [
        (0, 0), (d.FLUSHED, 1), (d.FLUSHED, 2), (d.FLUSHED, 3), (0, 0)]


@pytest.mark.parametrize("first, second", [(100, 0), (40, 60)])
def test_a_long_frame_costs_one_wqe_and_the_queue_goes_on(first, second):
    outcome = run(f"{START} post rq0 2 {first} {second} inject 1 {payload(101)} "
                  f"inject 1 {payload(100)} {FINISH} query rq0")
    error, frame = outcome.all("rx_cq")
    assert (error.opcode, error.syndrome, error.wqe) == (d.RECEIVE_ERROR, d.LENGTH, 0)
    assert (frame.wqe, frame.data) == (1, payload(100))
    assert outcome.one("query").state == d.RDY


def test_an_empty_ring_drops_and_counts():
    outcome = run(f"{START} {POST} inject 7 {payload(60)} {FINISH} "
                  "drops counter 0 drops counter 1 drops counter 0 counters")
    assert len(outcome.all("rx_cq")) == 4
    assert outcome.values("drops", "count") == [3, 3, 0]
    assert outcome.one("counters").rx_no_buffer == 3


@pytest.mark.parametrize("netdev, model", [
    ("sim0", {}), ("sim1", dict(nics=["cx5", "cx5"], wire="pair"))])
def test_the_link_follows_the_netdevs(netdev, model):
    outcome = run(f"{START} netdev {netdev} 0 1500 {ECHO} counters netdev {netdev} 1 1500 {ECHO} "
                  "counters", **model)
    assert outcome.values("counters", "tx_link_down", "tx_frames") == [(1, 0), (1, 1)]
    assert outcome.values("tx_cq", "opcode") == [d.SENT] * 2


def test_the_mtu_leaves_room_for_one_vlan_tag():
    frames = f"inject 1 {payload(1018)} inject 1 {payload(1019)} {FINISH}"
    outcome = run(f"{START} {POST} netdev sim0 1 1000 {frames} "
                  f"netdev sim0 1 1001 {frames} counters")
    assert outcome.values("rx_cq", "data") == [payload(1018), payload(1018), payload(1019)]
    assert outcome.one("counters").rx_over_mtu == 1


def blocks(compress, bursts, start=COMPRESSING):
    script = " ".join(f"post rq0 {n} 64 0 inject {n} {payload(60)} {FINISH}" for n in bursts)
    outcome = run(f"{start} {script} counters", compress=compress)
    counts = outcome.values("rx_cq", "count")
    assert outcome.values("rx_cq", "wqe") == [0, *itertools.accumulate(counts)][:-1]
    assert outcome.one("counters").rx_compressed == sum(n for n in counts if n > 1)
    assert outcome.one("counters").rx_blocks == sum(n > 1 for n in counts)
    return counts


def test_full_compression_stops_at_the_maximum_and_at_the_end_of_the_ring():
    assert blocks("full", [100, 1, 128, 50]) == [64, 36, 1, 64, 64, 27, 23]


def test_mixed_compression_is_varied_and_repeatable():
    counts = blocks("mixed", [128] * 4)
    assert sum(counts) == 512 and {1, 2, 7, 8, 9, 16, 17, 64} <= set(counts)
    assert blocks("mixed", [128] * 4) == counts


@pytest.mark.parametrize("compress, start", [("off", COMPRESSING), ("full", START)],
                         ids=["off", "not-asked-for"])
def test_no_compression(compress, start):
    assert blocks(compress, [20], start) == [1] * 20


def test_frames_that_differ_in_more_than_length_share_no_block():
    tagged = "00ee" + payload(60)[4:]
    outcome = run(f"patch rx_cq {d.CQ_COMPRESSION} 1 {d.READY} rule 1 00 00 direct 0 "
                  f"rule 0 {'00' * 9}ff {'00' * 9}ee direct 5 post rq0 16 64 0 "
                  f"inject 2 {payload(60)} inject 1 {payload(61)} "
                  f"inject 2 {tagged} inject 2 {payload(65)} "
                  f"inject 2 {payload(60)} {FINISH}", compress="full")
    assert outcome.values("rx_cq", "count", "tag")[:2] == [(3, 0), (2, 5)]
    assert outcome.values("rx_cq", "count", "syndrome")[2:] == [(1, d.LENGTH)] * 2 + [(2, 0)]


def test_regions_are_the_rings_records_and_registrations():
    cq, sq, rq, record, umem, mr = range(6)
    found = run(f"{START} regions").values("region", "kind", "offset", "length")
    assert sorted(region for region in found if region[0] != mr) == [
        (cq, 0, 16384), (cq, 0x4000, 16384), (sq, 0x8000, 1024), (sq, 0xc000, 1024),
        (rq, 0x10000, 4096), (rq, 0x14000, 4096),
        *[(record, 0x18000 + 64 * n, 8) for n in range(6)], (umem, 0, 0x19000)]
    assert [length for kind, _, length in found if kind == mr] == [0x88000]


def test_what_a_closing_context_reaps_is_still_counted():
    # The PD and its MR are left behind.
    outcome = run("open register mr 1 1 rw destroy uar destroy context counters")
    assert outcome.one("counters").objects == 2


def field(page, offset, width):
    return int(page, 16) >> (len(page) * 4 - offset - width) & ((1 << width) - 1)


@pytest.mark.parametrize("nic, compression, empw, inline_mode, vport_mode", [
    ("cx5", 1, 1, 2, 0), ("cx5,no-compression", 0, 1, 2, 0), ("cx5,no-empw,inline-l2", 1, 0, 1, 1)])
def test_capabilities(nic, compression, empw, inline_mode, vport_mode):
    general, ethernet, vport = run("open caps 0x100 1 caps 0x100 3 caps 0x754 0",
                                   nic=nic).values("caps", "page")
    assert field(general, 0xc8, 8) == 22  # log_max_cq_sz
    assert field(general, 0x3db, 5) == 15  # log_max_wq_sz
    assert field(general, 0x393, 5) == field(ethernet, 0x14, 4) == 11  # sizes of an RQT
    assert field(general, 0x5bf, 1) == compression
    assert field(ethernet, 0x1a, 1) == empw
    assert field(ethernet, 0x12, 2) == inline_mode
    assert field(vport, 5, 3) == vport_mode
    assert field(vport, 0x7b0, 48) == 0x020000005e00


def test_a_refusal_is_traced_only_on_request():
    quiet = run("open caps 0x760 0", env={"MLXSIM_TRACE": "0"})
    assert (quiet.one("caps").status, quiet.stderr) == (2, "")
    traced = run("open caps 0x760 0", env={"MLXSIM_TRACE": "1"})
    assert "mlxsim: refused: firmware command 0x760 is not modelled" in traced.stderr


@pytest.mark.parametrize("kind", ["mr", "umem"])
def test_memory_must_be_accessible_to_be_registered(kind):
    cases = {"1 rw": 0, "0 ro": 0, "1 ro": errno.EFAULT, "1 none": errno.EFAULT,
             "1 hole": errno.EFAULT, "2 rw": errno.EINVAL}
    script = " ".join(f"register {kind} 3 {case}" for case in cases)
    assert run(f"open {script}").values("register", "errno") == list(cases.values())


@pytest.mark.parametrize("pages, prefix, errors", [
    (16, harness.without("ipc_lock"), [0, errno.ENOMEM, 0]),
    (0, harness.without("ipc_lock"), [errno.EPERM] * 3),
    (0, [], [0, 0, 0])])
def test_pinned_memory_is_limited_without_cap_ipc_lock(pages, prefix, errors):
    outcome = run("open register mr 10 1 rw register umem 7 1 rw register umem 6 1 rw",
                  prefix=["prlimit", f"--memlock={pages * 4096}", *prefix])
    assert outcome.values("register", "errno") == errors


def test_raw_traffic_needs_cap_net_raw():
    outcome = run("open rule 0 00 00 drop 0 create 1", prefix=harness.without("net_raw"))
    assert outcome.one("rule").errno == errno.EPERM
    assert outcome.one("refused").part == "tis"


@pytest.mark.parametrize("prefix", [
    [], ["taskset", "-c", min(os.sched_getaffinity(0))],
    ["valgrind", "-q", "--error-exitcode=1"]], ids=["alone", "one-core", "valgrind"])
def test_the_device_thread_keeps_up_with_a_spinning_caller(prefix):
    lap = f"post rq0 1 64 0 {SEND} ring sq0 await tx_cq await rx_cq poll tx_cq poll rx_cq "
    outcome = run(f"{START} {lap * 50} {d.TEARDOWN}", prefix=prefix, step=False)
    assert outcome.values("rx_cq", "data") == [payload(60)] * 50


def test_the_device_thread_sleeps_when_idle():
    line = harness.on_model(d.command(f"{START} hang"))
    with harness.spawn(line, stdout=subprocess.PIPE, text=True) as process:
        try:
            pid = next(json.loads(row)["pid"] for row in process.stdout if "hang" in row)
            (thread,) = (task for task in Path(f"/proc/{pid}/task").iterdir()
                         if task.name != str(pid))
            began = time.monotonic()
            time.sleep(0.5)
            user, system = (thread / "stat").read_text().split()[13:15]
            elapsed = time.monotonic() - began
        finally:
            process.terminate()
    # A busy machine can only lower the share that the thread gets.
    assert (int(user) + int(system)) / os.sysconf("SC_CLK_TCK") < elapsed / 2
