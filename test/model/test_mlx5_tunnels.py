# SPDX-License-Identifier: BSD-3-Clause
"""The software parser and Geneve, with net_mlx5 as the witness and scapy's frames as the answer."""

import pytest
from scapy.layers.inet import TCP, UDP
from scapy.layers.vxlan import VXLAN

from model import devx_script as d
from model.devx_script import FINISH, POST, START, run
from support import harness
from support.puppet import Puppet
from support.tunnels import (BAD, CHECKSUMS, ETHER, GTP, IP_IN_IP, MSS, OTHER_VXLAN, Frame, geneve,
                             udp)

TUNNEL_TSO = {"UDP_TNL_TSO", "IP_TNL_TSO", "GENEVE_TNL_TSO"}
INNER_L3, INNER_L4, L3 = 0x10, 0x20, 0x40
INNER_IPV6, INNER_UDP, OUTER_IPV6, OUTER_UDP = 0x01, 0x02, 0x10, 0x20
ALLOW_SWP = f"patch sq0 {d.SQ_ALLOW_SWP} 1"


def start(app, tso=False, vlan=False):
    offloads = ["TCP_TSO", *TUNNEL_TSO.intersection(app.info()["tx_offloads"])] if tso else []
    app.run(tx_offloads=CHECKSUMS + offloads + ["VLAN_INSERT"] * vlan)
    app.promiscuous()


def check_offloads(app, kind, tunnel, tso, vlan):
    for outer, inner, tag in (4, 4, 0), (4, 4, 7), (4, 6, 7), (6, 4, 0):
        tcp = Frame(tunnel, outer, inner, TCP, tag * vlan)
        frames = [tcp, tcp, tcp._replace(l4=UDP)]
        app.send([frame.request(kind) for frame in frames])
        assert app.frames() == [frame.build() for frame in frames]
        if tso:
            app.send([tcp.request(kind, tso=True)])
            assert app.frames() == tcp.segments()


@pytest.mark.parametrize("nic, offered", [
    ("cx5", TUNNEL_TSO), ("cx5,no-swp", {"GENEVE_TNL_TSO"}),
    ("cx4lx", {"UDP_TNL_TSO", "IP_TNL_TSO"}), ("cx4lx,no-swp", set())])
def test_net_mlx5_reads_the_capabilities(nic, offered):
    with Puppet(harness.STOCK, nic) as app:
        assert TUNNEL_TSO.intersection(app.info()["tx_offloads"]) == offered


# net_mlx5 has a burst function for both TSO and tags only where it inlines. Where it does not
# inline, it has the adapter insert the tags.
@pytest.mark.parametrize("nic, devargs, tso, vlan", [
    ("cx5", "", True, False), ("cx5", "", False, True), ("cx5", "txqs_min_inline=0", True, True),
    ("cx4lx", "", True, True)])
def test_net_mlx5_offloads_any_tunnel_through_the_software_parser(nic, devargs, tso, vlan):
    with Puppet(harness.STOCK, nic, devargs=devargs) as app:
        start(app, tso, vlan)
        for kind, tunnel in [("UDP", GTP), ("UDP", OTHER_VXLAN), ("UDP", geneve(15) / ETHER),
                             ("IP", IP_IN_IP)]:
            check_offloads(app, kind, tunnel, tso, vlan)
        assert (app.model_counters()["tx_empw_wqes"] > 0) == (nic == "cx5")


def test_net_mlx5_offloads_geneve_without_the_software_parser():
    with Puppet(harness.STOCK, "cx5,no-swp", devargs="txqs_min_inline=0") as app:
        start(app, tso=True, vlan=True)
        for words in 0, 2, 14:
            check_offloads(app, "GENEVE", geneve(words) / ETHER, tso=True, vlan=True)


@pytest.mark.parametrize("nic, words", [("cx5", 15), ("cx4lx", 0)])
def test_inner_checksums_stay_wrong_in_a_tunnel_that_the_adapter_cannot_parse(nic, words):
    """net_mlx5 gives no offsets for a tunnel that the mbuf names."""
    cases = [("GTP", Frame(GTP)), ("IPIP", Frame(IP_IN_IP)), ("VXLAN", Frame(OTHER_VXLAN)),
             ("GENEVE", Frame(geneve(words) / ETHER))]
    with Puppet(harness.STOCK, nic) as app:
        start(app)
        app.send([frame.request(kind) for kind, frame in cases])
        assert app.frames() == [frame.build(BAD) for _, frame in cases]


def sending(frame, offsets, flags=OUTER_UDP, header=0, patches=ALLOW_SWP):
    """The offsets are in bytes: outer L3 and L4, then inner L3 and L4."""
    word = bytes(offsets[index] // 2 for index in (1, 0, 3, 2)).hex()
    data = frame.build(BAD, BAD)
    return (f"{patches} {START} {POST} load {data.hex()} patch send {d.SEND_SWP_OFFSETS} 0x{word} "
            f"patch send {d.SEND_SWP_FLAGS} {flags} "
            f"patch send {d.SEND_CHECKSUMS} {L3 | INNER_L3 | INNER_L4} "
            f"send sq0 {header} 0 {len(data) - header} ring sq0 {FINISH}")


def assert_refused(outcome):
    assert outcome.values("tx_cq", "syndrome") == [d.OPERATION] and not outcome.all("rx_cq")


@pytest.mark.parametrize("nic, rule", [("cx5", "swp-not-allowed"),
                                       ("cx5,no-swp", "unadvertised-capability")])
@pytest.mark.parametrize("offsets, flags", [((14, 0, 0, 0), 0), ((0, 0, 0, 0), OUTER_UDP)])
def test_software_parser_fields_need_allow_swp(nic, rule, offsets, flags):
    assert_refused(run(sending(Frame(GTP), offsets, flags, patches=""), nic=nic, breaks=rule))


def test_allow_swp_needs_the_capability():
    outcome = run(f"{ALLOW_SWP} {d.CREATE}", nic="cx5,no-swp", breaks="unadvertised-capability")
    assert outcome.one("refused").part == "sq0"


def test_unknown_software_parser_flags_are_refused():
    assert_refused(run(sending(Frame(GTP), (14, 34, 50, 70), OUTER_UDP | 4),
                       breaks="malformed-wqe"))


@pytest.mark.parametrize("offsets, flags, wrong", [
    ((0, 34, 50, 70), OUTER_UDP, "outer L3"), ((18, 38, 54, 74), OUTER_UDP, "outer L3"),
    ((50, 70, 0, 0), 0, "outer L3"), ((14, 34, 50, 70), OUTER_UDP | OUTER_IPV6, "outer L3"),
    ((14, 36, 50, 70), OUTER_UDP, "outer L4"), ((14, 34, 50, 70), 0, "outer L4"),
    ((14, 34, 0, 70), OUTER_UDP, "inner L3"), ((14, 34, 14, 34), OUTER_UDP, "inner L3"),
    ((14, 34, 42, 70), OUTER_UDP, "inner L3"), ((14, 34, 510, 0), OUTER_UDP, "inner L3"),
    ((14, 34, 50, 70), OUTER_UDP | INNER_IPV6, "inner L3"),
    ((14, 34, 50, 72), OUTER_UDP, "inner L4"),
    ((14, 34, 50, 70), OUTER_UDP | INNER_UDP, "inner L4")])
def test_each_offset_must_point_at_the_header_that_its_flag_names(offsets, flags, wrong):
    outcome = run(sending(Frame(GTP), offsets, flags), breaks="bad-swp-offset")
    assert f"the {wrong} offset" in outcome.stderr
    assert_refused(outcome)


def test_the_offsets_of_a_large_send_must_lie_in_its_inline_header():
    lso = f"{ALLOW_SWP} patch send {d.SEND_OPCODE} 0x0e patch send {d.SEND_MSS} {MSS}"
    assert_refused(run(sending(Frame(GTP), (14, 34, 50, 70), header=70, patches=lso),
                       breaks="bad-swp-offset"))


def test_the_offsets_all_count_an_inserted_tag_or_none_does():
    tag = f"{ALLOW_SWP} patch send {d.SEND_TAG} 0x80000007"
    for offsets in (14, 34, 50, 70), (18, 38, 54, 74):
        outcome = run(sending(Frame(GTP), offsets, patches=tag))
        assert outcome.values("rx_cq", "data") == [Frame(GTP, tag=7).build().hex()]
    assert_refused(run(sending(Frame(GTP), (14, 34, 54, 74), patches=tag), breaks="bad-swp-offset"))


@pytest.mark.parametrize("nic, checksum", [("cx5", None), ("cx4lx", BAD)])
def test_an_offset_stops_only_an_older_adapter_from_parsing_by_itself(nic, checksum):
    frame = Frame(udp(4789) / VXLAN(vni=5) / ETHER)
    outcome = run(sending(frame, (14, 34, 0, 0), header=18), nic=nic)
    assert outcome.values("rx_cq", "data") == [frame.build(checksum).hex()]


@pytest.mark.parametrize("nic, tunnelled", [("cx5", 1), ("cx4lx", 0)])
def test_tunnel_offload_finds_geneve_in_received_frames(nic, tunnelled):
    frames = [Frame(tunnel).build().hex()
              for tunnel in (geneve(2) / ETHER, geneve(0, 0x0800), geneve(15) / ETHER)]
    outcome = run(f"patch direct {d.TIR_TUNNELS} 1 {START} {POST} "
                  + "".join(f"inject 1 {frame} " for frame in frames) + FINISH, nic=nic)
    assert outcome.values("rx_cq", "tunnel") == [tunnelled, tunnelled, 0]
