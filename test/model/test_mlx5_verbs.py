# SPDX-License-Identifier: BSD-3-Clause
"""Verbs queues on mlx5, with libmlx5's own post and poll code as the witness."""

import errno
import ipaddress
import re
import zlib

import pytest

from model.devx_script import MACS, RULES, run
from model.mlx5_verbs import (ALL_DEFAULT, ERROR, INIT, MC_DEFAULT, NORMAL, POLL, QP, RESET, RTR,
                              RTS, SQE, loop, up)
from support import harness
from support.frames import ip_frame

WQ_READY, WQ_ERROR = 1, 2
PROTECTION, FLUSHED = 4, 5
CQ, SQ, RQ, RECORD, SRQ = 0, 1, 2, 3, 6
HASH_IPV4, HASH_IPV6, HASH_TCP, HASH_UDP = 0x03, 0x0c, 0x30, 0xc0
HASH_INNER = 1 << 31
SCATTER_FCS, STRIP_VLAN = 1 << 8, 1 << 9
FRAMES = 70000
RSS = f"open ibv_cq 1 64 ibv_wq 1 1 ibv_rss 1 1 {HASH_IPV4}"


def shared(cqe_size=64):
    """A CQ, an SRQ and two QPs: objects 0 to 3.

    Linux gives a raw QP on an SRQ no RQ. Two DevX RQs stand in, on the SRQ's RMP and under the
    user indexes of the QPs, so that libmlx5 takes their CQEs for those of the QPs.
    """
    parts = " ".join(f"remake {part}" for part in
                     "domain domain1 counter counter1 rq0 rq1 direct direct1".split())
    return (f"open ibv_cq 100 {cqe_size} ibv_srq 31 2 {QP} {QP} {up(2)} adopt "
            f"patch rq0 0x128 24 0 patch rq1 0x128 24 1 {parts} state rq0 0 1 state rq1 0 1 "
            f"{RULES['rq0']} {RULES['rq1']}")


def assert_circulated(outcome, frames):
    counters = outcome.one("counters")
    assert counters.tx_frames == counters.rx_frames == frames
    assert counters.tx_bytes == counters.rx_bytes == sum(60 + n * 37 % 400 for n in range(frames))
    return counters


def udp(mac=MACS["rq0"], source=0x0a000001, address=0x0a000002, ports=(1, 2), protocol=17):
    """A frame of 54 bytes, in hex. The IP addresses are numbers."""
    addresses = [str(ipaddress.IPv4Address(number)) for number in (source, address)]
    return ip_frame(addresses, protocol, ports, bytes(12 * (protocol == 17)), dmac=mac).hex()


@pytest.mark.parametrize("nic, cqe_size, step", [
    ("cx5", 64, True), ("cx5", 128, True), ("cx5,inline-l2", 64, True), ("cx5", 64, False)])
def test_a_raw_qp_is_byte_exact(nic, cqe_size, step):
    frames = FRAMES if step else 2000
    outcome = run(f"{loop(cqe_size)} ibv_recv 1 32 ibv_circulate 1 1 {frames} counters", nic=nic,
                  step=step)
    assert assert_circulated(outcome, frames).tx_inlined > 0


@pytest.mark.parametrize("order", ["in-order", "reversed", "random"])
@pytest.mark.parametrize("cqe_size", [64, 128])
def test_the_linked_list_is_byte_exact(order, cqe_size):
    outcome = run(f"{shared(cqe_size)} ibv_recv 1 31 ibv_circulate 2 1 {FRAMES} counters",
                  srq_order=order)
    reordered = assert_circulated(outcome, FRAMES).rx_reordered
    assert reordered == 0 if order == "in-order" else reordered > FRAMES // 2


def test_the_list_laps_a_withheld_wqe():
    outcome = run(f"{shared()} ibv_recv 1 31 hold 1 inject 1 {udp()} step ibv_circulate 2 1 500 "
                  f"hold 0 {POLL}", srq_order="random")
    assert outcome.values("wc", "id", "status", "data") == [(0, 0, udp())]


def test_a_raw_qp_on_an_srq_cannot_receive_by_itself():
    outcome = run(f"open ibv_cq 1 64 ibv_srq 1 1 {QP} ibv_flow 2 {NORMAL} 0 0 0 0 ibv_qp 0 1 1 0")
    assert outcome.values("made", "errno") == [0, 0, 0, errno.EINVAL, errno.EINVAL]


def test_a_qp_receives_from_rtr_on_flushes_in_error_and_starts_again():
    frame = f"inject 1 {udp()} {POLL}"
    outcome = run(f"open ibv_cq 100 64 {QP} ibv_flow 1 {NORMAL} 0 0 0 0 {frame} "
                  f"ibv_state 1 {INIT} ibv_recv 1 3 {frame} ibv_state 1 {RTR} {frame} "
                  f"ibv_state 1 {ERROR} {POLL} ibv_query 1 ibv_state 1 {RESET} {up(1)} "
                  "ibv_recv 1 32 ibv_circulate 1 1 100 ibv_query 1 counters")
    assert outcome.values("wc", "id", "status") == [(0, 0), (1, FLUSHED), (2, FLUSHED)]
    assert outcome.values("query", "state") == [ERROR, RTS]
    counters = outcome.one("counters")
    assert (counters.rx_no_rule, counters.rx_no_buffer, counters.rx_frames) == (1, 1, 101)


def test_a_bad_send_is_named_and_flushes_the_next():
    outcome = run(f"{loop()} ibv_send 1 0 ibv_send 1 1 ibv_send 1 0 {POLL} ibv_query 1",
                  breaks="wrong-key")
    assert outcome.values("wc", "id", "status") == [(0, 0), (1, PROTECTION), (2, FLUSHED)]
    assert outcome.one("query").state == SQE


@pytest.mark.parametrize("mistake", [f"{QP} ibv_state 1 {RTS}",
                                     f"ibv_wq 4 2 ibv_state 1 {WQ_ERROR}"])
def test_states_are_checked(mistake):
    outcome = run(f"open ibv_cq 8 64 {mistake}", breaks="illegal-state")
    assert outcome.one("state").errno == errno.EINVAL


# With its QPs gone, only the DevX RQs hold the SRQ.
@pytest.mark.parametrize("setup, victim", [
    (loop(), 0), (loop(), 1), (f"{shared()} ibv_destroy 2 ibv_destroy 3", 1), (RSS, 1), (RSS, 2)],
    ids=["cq", "qp", "srq", "wq", "table"])
def test_an_object_in_use_is_not_destroyed(setup, victim):
    outcome = run(f"{setup} ibv_destroy {victim}", breaks="object-in-use")
    assert outcome.all("destroy")[-1].errno == errno.EBUSY


@pytest.mark.parametrize("setup", [loop(), shared(), RSS], ids=["qp", "srq", "rss"])
def test_a_closing_context_reaps_its_queues(setup):
    assert run(f"{setup} destroy context regions").values("region", "kind") == []


# The lowest bits of the hashes in Microsoft's RSS verification suite, for TCP over IPv4.
@pytest.mark.parametrize("fields, wqs", [(HASH_IPV4, [0, 0, 0, 0, 1]),
                                         (HASH_IPV4 | HASH_TCP, [0, 0, 0, 1, 0])])
def test_rss_spreads_frames_over_wqs(fields, wqs):
    flows = [(0x420995bb, 0xa18e6450, (2794, 1766)), (0xc75c6f02, 0x41458c53, (14230, 4739)),
             (0x1813c65f, 0x0c16cfb8, (12898, 38024)), (0x261bcd1e, 0xd18ea306, (48228, 2217)),
             (0x9927a3bf, 0xcabc7f02, (44251, 1303))]
    frames = [udp(MACS["rq0"], *flow, protocol=6) for flow in flows]
    outcome = run(f"open ibv_cq 100 64 ibv_wq 8 2 ibv_wq 8 2 ibv_rss 1 2 {fields} "
                  f"ibv_state 1 {WQ_READY} ibv_state 2 {WQ_READY} ibv_recv 1 8 ibv_recv 2 8 "
                  f"ibv_flow 4 {NORMAL} 0 0 0 0 {' '.join(f'inject 1 {f}' for f in frames)} {POLL}")
    assert [(slot // 8, data) for slot, data in outcome.values("wc", "id", "data")] == list(
        zip(wqs, frames))


@pytest.mark.parametrize("flags", [SCATTER_FCS, STRIP_VLAN])
def test_a_qp_keeps_the_fcs_or_strips_tags(flags):
    tagged = f"{udp()[:24]}81000007{udp()[24:]}"
    fcs = zlib.crc32(bytes.fromhex(tagged)).to_bytes(4, "little").hex()
    outcome = run(f"ibv_offloads {flags} 0 {loop()} ibv_recv 1 1 inject 1 {tagged} {POLL}")
    assert outcome.one("wc").data == (udp() if flags == STRIP_VLAN else tagged + fcs)


def test_an_inner_hash_needs_a_qp_with_tunnel_offload():
    wqs = "open ibv_cq 100 64 ibv_wq 8 2 ibv_wq 8 2"
    rss = f"ibv_rss 1 2 {HASH_IPV4 | HASH_INNER}"
    assert run(f"{wqs} {rss}").all("made")[-1].errno == errno.EOPNOTSUPP
    vxlan = f"{udp(ports=(1, 4789))[:84]}0800000000000100"
    frames = " ".join(f"inject 1 {vxlan}{udp(MACS['rq0'], *addresses)}" for addresses in [
        (0x420995bb, 0xa18e6450), (0x9927a3bf, 0xcabc7f02)])
    outcome = run(f"{wqs} ibv_offloads 0 1 {rss} ibv_state 1 {WQ_READY} ibv_state 2 {WQ_READY} "
                  f"ibv_recv 1 8 ibv_recv 2 8 ibv_flow 4 {NORMAL} 0 0 0 0 {frames} {POLL}")
    assert outcome.values("wc", "id") == [0, 8]


def test_rules_match_and_rank():
    mac, group = MACS["rq0"], "01005e000001"
    rules = [f"{NORMAL} 0 {mac} 0x0a000002 53", f"{NORMAL} 1 {mac} 0x0a000002 0",
             f"{NORMAL} 2 {mac} 0 0", f"{MC_DEFAULT} 0 0 0 0", f"{ALL_DEFAULT} 0 0 0 0"]
    frames = [udp(ports=(1, 53)), udp(ports=(53, 1)), udp(address=0x0a000003), udp(group),
              udp(MACS["rq1"])]
    qps = " ".join(f"{QP} {up(2 * n + 1)} ibv_recv {2 * n + 1} 8 ibv_flow {2 * n + 1} {rule}"
                   for n, rule in enumerate(rules))
    outcome = run(f"open ibv_cq 100 64 {qps} {' '.join(f'inject 1 {f}' for f in frames)} {POLL}")
    # Linux's default rule for all frames is two rules, and one of them equals that for multicast.
    assert outcome.values("wc", "id", "data") == [*zip(range(0, 32, 8), frames), (32, frames[3]),
                                                  (33, frames[4])]


def power_from(value):
    return 1 << (value - 1).bit_length()


def grid():
    """Each command, with the kinds and sizes of the rings that libmlx5's sources call for."""
    for count in (1, 2, 63, 64, 1000, 16383):
        for size in (64, 128):
            yield f"ibv_cq {count} {size}", [(CQ, power_from(count + 1) * size)]
    for count in (1, 3, 64, 1000, 16383):
        for segments in (1, 2, 3, 8, 30):
            ring = max(64, power_from(count) * power_from(16 * segments))
            yield f"ibv_wq {count} {segments}", [(RQ, ring)]
            yield f"ibv_qp 0 {count} {segments} 0", [(RQ, ring)]
        yield f"ibv_qp {count} 0 1 0", [(SQ, power_from(count) * 64)]
    for count in (1, 3, 64, 1000, 16383):
        for segments in (0, 1, 2, 3, 8, 31):
            stride = power_from(max(32, 16 + 16 * segments))
            yield f"ibv_srq {count} {segments}", [(SRQ, power_from(2 * count + 1) * stride)]


@pytest.mark.parametrize("memory", ["ANON", pytest.param("HUGE", marks=pytest.mark.hugepages)])
def test_queues_of_many_sizes_come_and_go(memory):
    # CQs go last, since each would take the place of the one that the other queues name.
    cases = sorted(grid(), key=lambda case: case[0].startswith("ibv_cq"))
    script = " ".join(f"{command} regions ibv_destroy {n + 1}"
                      for n, (command, _) in enumerate(cases))
    outcome = run(f"open ibv_cq 1 64 {script} ibv_destroy 0 destroy pd destroy uar "
                  "destroy context counters",
                  env={f"MLX_{kind}_ALLOC_TYPE": memory for kind in ("CQ", "QP", "RWQ", "SRQ")})
    assert set(outcome.values("made", "errno")) == set(outcome.values("destroy", "errno")) == {0}
    rings = [ring for ring in outcome.values("region", "kind", "length") if ring[0] != RECORD]
    assert rings == [ring for _, own in cases for ring in [*own, (CQ, 128)]]
    assert outcome.one("counters").objects == 0


@pytest.mark.parametrize("command", [
    "ibv_srq 32768 1", "ibv_srq 1 32", "ibv_wq 32769 1",
    f"ibv_wq 1 1 ibv_rss 1 1 {HASH_IPV4 | HASH_IPV6}", "ibv_wq 1 1 ibv_rss 1 1 0",
    f"ibv_wq 1 1 ibv_rss 1 1 {HASH_TCP | HASH_UDP}"])
def test_the_kernel_refuses_what_is_beyond_the_limits(command):
    assert run(f"open ibv_cq 1 64 {command}").all("made")[-1].errno == errno.EINVAL


def test_a_raw_qp_needs_cap_net_raw():
    outcome = run(f"open ibv_cq 1 64 {QP}", prefix=harness.without("net_raw"))
    assert outcome.values("made", "errno") == [0, errno.EPERM]


def test_perftest_sends_and_receives():
    # In both directions, it reports only once it has received as many frames as it sent.
    mac = harness.mac_address(0)
    result = harness.run_on_model(["raw_ethernet_bw", "-d", "mlx5_0", "--client", "-b", "-F",
                                   "-E", mac, "-B", mac, "-n", "5000", "-s", "200"])
    assert re.search(r"^ *200 +5000 ", result.stdout, re.M)


def test_a_qp_can_go_to_error_before_it_sends_and_again():
    outcome = run(f"open ibv_cq 8 64 {QP} ibv_state 1 {INIT} ibv_state 1 {ERROR} "
                  f"ibv_state 1 {ERROR} ibv_query 1")
    assert outcome.values("state", "errno") == [0, 0, 0] and outcome.one("query").state == ERROR
