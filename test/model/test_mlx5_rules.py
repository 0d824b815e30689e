# SPDX-License-Identifier: BSD-3-Clause
"""Each strict rule is broken once, beside a control that differs only in keeping it."""

import errno
import subprocess

import pytest

from model import devx_script as d
from model.devx_script import CREATE, ECHO, FINISH, POST, READY, SEND, START, run
from support import harness

BAD_PARAMETER, BAD_RESOURCE, BAD_STATE = 3, 5, 9
SEND_SPACE = 0x8000
RQ0_RING = 4 * 0x4000


def assert_echoed(outcome, length=60):
    assert outcome.values("tx_cq", "opcode") == [d.SENT]
    assert outcome.values("rx_cq", "data") == [d.payload(length)]


def test_a_whole_life_breaks_no_rule_and_leaves_nothing():
    outcome = run(f"{START} {ECHO} {d.TEARDOWN} counters")
    assert_echoed(outcome)
    assert set(outcome.values("destroy", "errno")) == {0}
    assert outcome.one("counters").objects == 0


# The patch, with the wrong value and the nearest right one.
@pytest.mark.parametrize("rule, status, patch, wrong, right", [
    ("misaligned", BAD_PARAMETER, f"add rx_cq {d.CQ_RING_OFFSET}", 2048, 4096),
    ("misaligned", BAD_PARAMETER, f"patch tx_cq {d.CQ_LOG_SIZE} 5 add tx_cq {d.CQ_RING_OFFSET}",
     1024, 2048),
    ("misaligned", BAD_PARAMETER, f"add sq0 {d.WQ_RING_OFFSET}", 64, 4096),
    ("misaligned", BAD_PARAMETER, f"add rq0 {d.WQ_RING_OFFSET}", 16, 4096),
    ("misaligned", BAD_PARAMETER, f"add tx_cq {d.CQ_RECORD_OFFSET}", 4, 8),
    ("misaligned", BAD_PARAMETER, f"add sq0 {d.WQ_RECORD_OFFSET}", 2, 8),
    ("dma-out-of-bounds", BAD_PARAMETER, f"patch rq1 {d.WQ_RING_OFFSET}", 0x19000, 0x18000),
    ("dma-out-of-bounds", BAD_PARAMETER, f"patch rq1 {d.WQ_RING_OFFSET}", 2**64 - 4096, 0),
    ("dma-out-of-bounds", BAD_PARAMETER, f"patch tx_cq {d.CQ_RECORD_OFFSET}", 0x19000, 0x18ff8),
    ("dma-out-of-bounds", BAD_PARAMETER, f"patch tx_cq {d.CQ_LOG_SIZE}", 22, 10),
    ("unadvertised-capability", BAD_PARAMETER, f"patch tx_cq {d.CQ_LOG_SIZE}", 23, 10),
    ("unadvertised-capability", BAD_PARAMETER, f"patch sq0 {d.WQ_LOG_SIZE}", 16, 8),
    ("unadvertised-capability", BAD_PARAMETER, f"patch sq0 {d.WQ_LOG_STRIDE}", 7, 6),
    ("unadvertised-capability", BAD_PARAMETER, f"patch rq0 {d.WQ_LOG_STRIDE}", 3, 4),
    ("unadvertised-capability", BAD_PARAMETER, "patch rq0 0x101 1", 1, 0),  # delay drop
    ("bad-command", BAD_PARAMETER, f"patch rss {d.TIR_INNER_FIELDS}", 3, 0),  # without tunnels
    ("unadvertised-capability", BAD_PARAMETER, "patch rq0 0x280 4", 4, 3),  # the type of ring
    ("unadvertised-capability", BAD_PARAMETER, "patch rqt 0x1b0 16", 4096, 2048),  # maximum size
    ("unadvertised-capability", BAD_PARAMETER, "patch rss 0x194 4", 4, 0),  # an unknown LRO
    ("bad-command", BAD_PARAMETER, "patch rss 0x194 12", 0x100, 0x101),  # LRO for 0 bytes
    ("unadvertised-capability", BAD_PARAMETER, "patch tx_cq 0x88 3", 3, 0),  # the size of CQEs
    ("unadvertised-capability", BAD_PARAMETER, "patch rx_cq 0x9e 2", 1, 0),  # the enhanced layout
    ("illegal-state", BAD_STATE, "patch sq0 0x108 4", d.RDY, d.RST),
    ("bad-command", BAD_RESOURCE, "add sq0 0x148 24", 2, 1),  # CQ
    ("bad-command", BAD_RESOURCE, "add sq0 0x268 24", 1, 0),  # TIS
    ("bad-command", BAD_RESOURCE, "add rq0 0x2c8 24", 1, 0),  # PD
    ("bad-command", BAD_RESOURCE, "add rqt 0x8a0 32", 1, 0),  # RQ
    ("bad-command", BAD_RESOURCE, "patch rq0 0x104 4", 1, 0),  # a shared ring, but no RMP
    ("bad-command", BAD_PARAMETER, "patch rq0 0x104 4", 2, 0),  # memory type
    ("bad-command", BAD_PARAMETER, "patch rqt 0x1d0 16", 4, 1),  # size
])
def test_creation(rule, status, patch, wrong, right):
    refused = run(f"{patch} {wrong} {CREATE}", breaks=rule).one("refused")
    assert (refused.part, refused.errno, refused.status) == (
        patch.split()[1], errno.EREMOTEIO, status)
    assert not run(f"{patch} {right} {CREATE}").all("refused")


def test_a_cq_needs_a_writable_umem():
    assert run("open create 0", breaks="wrong-key").one("refused").part == "tx_cq"


def test_compression_must_be_advertised():
    script = f"patch rx_cq {d.CQ_COMPRESSION} 1 {CREATE}"
    outcome = run(script, nic="cx5,no-compression", breaks="unadvertised-capability")
    assert outcome.one("refused").part == "rx_cq"
    assert not run(script).all("refused")


def test_empw_must_be_advertised():
    script = f"{START} {POST} empw sq0 60 70 ring sq0 {FINISH}"
    outcome = run(script, nic="cx5,no-empw", breaks="unadvertised-capability")
    assert outcome.values("tx_cq", "opcode", "syndrome") == [(d.SEND_ERROR, d.OPERATION)]
    assert run(script).values("rx_cq", "data") == [d.payload(60), d.payload(70)]


def test_an_adapter_may_need_the_header_inline():
    script = f"{START} {POST} send sq0 {{}} 0 42 ring sq0 {FINISH}"
    assert not run(script.format(17), nic="cx5,inline-l2", breaks="malformed-wqe").all("rx_cq")
    assert_echoed(run(script.format(18), nic="cx5,inline-l2"))


@pytest.mark.parametrize("rule, syndrome, mistake", [
    ("wrong-key", d.PROTECTION, f"add send {d.SEND_KEY} 1"),
    ("wrong-key", d.PROTECTION, f"add send {d.SEND_KEY} 0x100"),
    ("wrong-key", d.PROTECTION, "rekey other 1 4096"),
    ("dma-out-of-bounds", d.PROTECTION, f"add send {d.SEND_ADDRESS} -1"),
    ("dma-out-of-bounds", d.PROTECTION, "rekey own 0 59"),
    ("stale-registration", d.PROTECTION, "lose unmap buffers 0"),
    ("stale-registration", d.PROTECTION, "lose cover buffers 0"),
    ("malformed-wqe", d.OPERATION, f"add send {d.SEND_INDEX} 1"),
    ("malformed-wqe", d.OPERATION, f"add send {d.SEND_QUEUE} 1"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_OPCODE} 8"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_SEGMENTS} 0"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_SEGMENTS} 1"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_SEGMENTS} 9"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_HEADER_LENGTH} 19"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_LENGTH} 0x8000000d"),
    ("malformed-wqe", d.LENGTH, f"patch send {d.SEND_LENGTH} 0"),
    ("malformed-wqe", d.LENGTH, f"patch send {d.SEND_LENGTH} 13"),
    ("malformed-wqe", d.LENGTH, f"patch send {d.SEND_LENGTH} 16385"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_CHECKSUMS} 0x08"),
    ("malformed-wqe", d.OPERATION, f"patch send {d.SEND_HEADER_LENGTH} 0x8012"),  # and a tag
    ("swp-not-allowed", d.OPERATION, "patch send 168 8 1"),  # the software parser
    ("unadvertised-capability", d.OPERATION, "patch send 225 1 1"),  # a trailer
    ("unadvertised-capability", d.OPERATION,  # legacy multi-packet send
     f"patch send 0 8 1 patch send {d.SEND_OPCODE} 0x0e"),
])
def test_a_bad_send_fails_and_flushes_the_next(rule, syndrome, mistake):
    outcome = run(f"{START} {POST} {mistake} {SEND} unpatch {SEND} ring sq0 {FINISH} query sq0 "
                  "counters", breaks=rule)
    assert outcome.values("tx_cq", "opcode", "syndrome", "wqe", "names_queue") == [
        (d.SEND_ERROR, syndrome, 0, True), (d.SEND_ERROR, d.FLUSHED, 1, True)]
    assert outcome.one("query").state == d.ERR
    assert (outcome.one("counters").tx_errors, outcome.one("counters").tx_frames) == (2, 0)


@pytest.mark.parametrize("change", ["rekey own 0 60", "lose unmap buffers 4096"])
def test_a_send_needs_only_its_own_bytes_readable(change):
    assert_echoed(run(f"{START} {POST} {change} {SEND} ring sq0 {FINISH}"))


def test_a_key_dies_with_its_mr():
    outcome = run(f"{START} {ECHO} {SEND} destroy mr ring sq0 {FINISH}", breaks="wrong-key")
    assert outcome.values("tx_cq", "syndrome") == [0, d.PROTECTION]


def test_registering_again_cures_a_stale_page():
    outcome = run(f"{START} lose cover buffers {SEND_SPACE} rekey own 1 65536 {ECHO}")
    assert_echoed(outcome)


@pytest.mark.parametrize("rule, syndrome, mistake", [
    ("wrong-key", d.PROTECTION, f"add post {d.POST_KEY} 1"),
    ("wrong-key", d.PROTECTION, "rekey own 0 65536"),
    ("dma-out-of-bounds", d.PROTECTION, f"rekey own 1 {SEND_SPACE + 59}"),
    ("dma-out-of-bounds", d.PROTECTION, f"patch post {d.POST_ADDRESS} 0"),
    ("stale-registration", d.PROTECTION, f"lose unmap buffers {SEND_SPACE}"),
    ("malformed-wqe", d.OPERATION, f"patch post {d.POST_LENGTH} 0"),
])
def test_a_bad_receive_wqe_fails_and_flushes_the_rest(rule, syndrome, mistake):
    outcome = run(f"{START} {mistake} {ECHO} query rq0", breaks=rule)
    assert outcome.values("rx_cq", "opcode", "syndrome", "wqe") == [
        (d.RECEIVE_ERROR, syndrome, 0), *[(d.RECEIVE_ERROR, d.FLUSHED, n) for n in (1, 2, 3)]]
    assert outcome.one("query").state == d.ERR


@pytest.mark.parametrize("offset", [0, 0x4000, 0x8000, RQ0_RING, 0x18000],
                         ids=["tx_cq", "rx_cq", "sq0", "rq0", "records"])
def test_a_ring_or_record_must_not_be_stale(offset):
    script = f"{START} {POST} {SEND} ring sq0 {{}} lose unmap rings {offset} step"
    assert "unmapped or replaced" in run(script.format(""), breaks="stale-registration").stderr
    # EAL unmaps everything at exit. That is harmless once the device has nothing to do.
    assert run(script.format("step")).values("step", "moved") == [1, 0]


@pytest.mark.parametrize("step, end", [
    (True, "step"), (False, "destroy sq0"), (False, "state sq0 1 0"), (False, "destroy context")])
def test_a_send_needs_its_doorbell(step, end):
    script = f"{START} {SEND} {{}} {end} counters"
    assert run(script.format(""), step=step, breaks="missing-doorbell").one(
        "counters").tx_frames == 0
    assert run(script.format("ring sq0"), step=step).one("counters").doorbells == 1


def test_the_device_thread_reports_a_doorbell_that_never_comes():
    line = harness.on_model(["timeout", harness.TIMEOUT, *d.command(f"{START} {SEND} hang")])
    with harness.spawn(line, stderr=subprocess.PIPE, text=True) as process:
        report = process.stderr.readline()
        process.terminate()
    assert report.startswith("mlxsim: rule broken: missing-doorbell: mlx5_0 SQ ")


def test_a_doorbell_must_name_an_sq_of_its_page():
    script = f"{START} add send {d.SEND_QUEUE} 2 {SEND} ring sq0 destroy sq1"
    assert "no SQ" in run(script, breaks="bad-doorbell").stderr


def test_a_reset_sq_takes_no_doorbell():
    outcome = run(f"{CREATE} {SEND} ring sq0 {FINISH}", breaks="illegal-state")
    assert not outcome.all("tx_cq")


def test_a_send_doorbell_stays_within_the_ring():
    script = f"{START} {{}} ring sq0 step counters"
    assert run(script.format(f"{SEND} " * 17), breaks="doorbell-beyond-ring").one(
        "counters").tx_frames == 0
    assert run(script.format(f"{SEND} " * 16)).one("counters").tx_frames == 16


@pytest.mark.parametrize("mistake", ["post rq0 129 64 0", "record rq0 0 0xffff"])
def test_a_receive_doorbell_stays_within_the_ring(mistake):
    script = f"{START} {{}} {SEND} ring sq0 {FINISH}"
    assert not run(script.format(mistake), breaks="doorbell-beyond-ring").all("rx_cq")
    assert_echoed(run(script.format("post rq0 128 64 0")))


@pytest.mark.parametrize("cq", ["tx_cq", "rx_cq"])
def test_a_cq_must_have_room(cq):
    fill = f"patch {cq} {d.CQ_LOG_SIZE} 2 {START} {POST} {f'{SEND} ' * 4} ring sq0 step"
    one_more = f"{POST} {SEND} ring sq0 step"
    outcome = run(f"{fill} {one_more} poll {cq} query {cq}", breaks="cq-overrun")
    assert outcome.values(cq, "wqe") == [0, 1, 2, 3]
    assert outcome.one("query").state == 9
    assert run(f"{fill} poll {cq} {one_more} poll {cq}").values(cq, "wqe") == [0, 1, 2, 3, 4]
    ignoring = run(f"patch {cq} {d.CQ_IGNORE_OVERRUN} 1 {fill} {one_more} query {cq}")
    assert ignoring.one("query").position == 5


@pytest.mark.parametrize("queue", ["sq0", "rq0"])
@pytest.mark.parametrize("old", [d.RST, d.RDY, d.ERR])
@pytest.mark.parametrize("new", [d.RST, d.RDY, d.ERR])
def test_state_changes(queue, old, new):
    legal = (old, new) in [(d.RST, d.RDY), (d.RDY, d.RDY), (d.RDY, d.ERR), (d.RDY, d.RST),
                           (d.ERR, d.RST)] or (queue, old, new) == ("sq0", d.RST, d.RST)
    way_there = {d.RST: "", d.RDY: f"state {queue} 0 1",
                 d.ERR: f"state {queue} 0 1 state {queue} 1 3"}[old]
    outcome = run(f"{CREATE} {way_there} state {queue} {old} {new} query {queue}",
                  breaks=None if legal else "illegal-state")
    assert outcome.all("modify")[-1].status == (0 if legal else BAD_STATE)
    assert outcome.one("query").state == (new if legal else old)


def test_a_state_change_must_name_the_present_state():
    outcome = run(f"{READY} state sq0 3 0 query sq0", breaks="illegal-state")
    assert outcome.one("query").state == d.RDY


@pytest.mark.parametrize("name", "matcher direct rqt rq0 rx_cq tx_cq counter tis domain umem pd"
                         .split())
def test_an_object_in_use_is_not_destroyed(name):
    outcome = run(f"{START} destroy {name} {ECHO}", breaks="object-in-use")
    assert outcome.one("destroy").errno == errno.EBUSY
    assert_echoed(outcome)


@pytest.mark.parametrize("before", [f"{d.CREATE} {d.POST}",
                                    f"{d.READY} state rq0 {d.RDY} {d.RST} record rq0 0 4"],
                         ids=["new", "reset"])
def test_an_rq_becomes_ready_only_with_a_record_of_zero(before):
    attempt = f"state rq0 {d.RST} {d.RDY} query rq0"
    outcome = run(f"{before} {attempt} record rq0 0 0 {attempt}", breaks="early-post")
    assert outcome.values("query", "state") == [d.RST, d.RDY]


def test_the_kernel_refuses_a_cq_on_an_unknown_eq():
    assert run("open patch tx_cq 0x120 32 0 create 1").one("refused").errno == errno.ENOENT
