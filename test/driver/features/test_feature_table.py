# SPDX-License-Identifier: BSD-3-Clause
"""The lists in doc/guide/features/ agree with the manual's tables and with what ports offer."""

import configparser
import errno
import shutil

import pytest

from support import actions, harness, releases
from support.frames import udp
from support.ports import OURS, STOCK
from support.puppet import MAC, Puppet, Refused, mbuf
from support.steering import (DROP, FLAG, GROUP, MICROSOFT_KEY, OTHER, RSS_ALL, item, mark, rss,
                              to_queue, udp_to)

DOC = harness.ROOT / "doc/guide"
SCRIPT = harness.ROOT / "config/feature-table.py"
PROFILES = [("cx5,flex=1", ""), ("cx5,flex=3", ""), ("cx7", "")]
# Each list's driver, with adapters and devargs. The later ones only add flags and rules to the
# first. net_mlx5's vector path stops no queue.
COLUMNS = {"mlxring_mlx5": (OURS, [("cx5", ""), *PROFILES]),
           "net_mlx5": (STOCK, [("cx5", "rx_vec_en=0,l3_vxlan_en=1"), *PROFILES]),
           "mlxring_mlx4": (OURS, [("cx3pro", ""), ("cx3", "srq=list")]),
           "net_mlx4": (STOCK, [("cx3pro", "")])}
QUEUES = 2
LSC_FLAG, RMV_FLAG = 1 << 1, 1 << 3  # RTE_ETH_DEV_INTR_*

# The offloads and capabilities of rte_eth_dev_info_get() that make up a feature.
FLAGS = {
    "Fast mbuf free": "tx.MBUF_FAST_FREE",
    "Runtime Rx queue setup": "RUNTIME_RX_QUEUE_SETUP",
    "Runtime Tx queue setup": "RUNTIME_TX_QUEUE_SETUP",
    "Shared Rx queue": "RXQ_SHARE",
    "Buffer split on Rx": "rx.BUFFER_SPLIT",
    "Scattered Rx": "rx.SCATTER",
    "LRO": "rx.TCP_LRO",
    "TSO": "tx.TCP_TSO",
    "RSS hash": "rx.RSS_HASH",
    "VLAN filter": "rx.VLAN_FILTER",
    "CRC offload": "rx.KEEP_CRC",
    "VLAN offload": "rx.VLAN_STRIP tx.VLAN_INSERT",
    "L3 checksum offload": "rx.IPV4_CKSUM tx.IPV4_CKSUM",
    "L4 checksum offload": "rx.TCP_CKSUM rx.UDP_CKSUM tx.TCP_CKSUM tx.UDP_CKSUM",
    "Timestamp offload": "rx.TIMESTAMP",
    "Send scheduling": "tx.SEND_ON_TIMESTAMP",
    "Inner L3 checksum": "tx.OUTER_IPV4_CKSUM tx.IPV4_CKSUM",
    "Inner L4 checksum": "tx.OUTER_IPV4_CKSUM tx.TCP_CKSUM tx.UDP_CKSUM",
    "Multi-segment Tx": "tx.MULTI_SEGS",
    "VXLAN and GRE TSO": "tx.VXLAN_TNL_TSO tx.GRE_TNL_TSO",
    "Geneve TSO": "tx.GENEVE_TNL_TSO",
    "TSO in any UDP or IP tunnel": "tx.UDP_TNL_TSO tx.IP_TNL_TSO",
    "Rules kept over a restart": "FLOW_RULE_KEEP",
    "Indirect actions kept too": "FLOW_SHARED_OBJECT_KEEP",
}

# A port does not tell these. They have tests of their own.
UNTOLD = {"SR-IOV", "Multiprocess aware", "Striding RQ", "Recovery of a queue in error",
          "Compressed marks and types", "Enhanced CQE compression"}
# net_mlx5's own list has these. The model lacks what it needs for them.
ONLY_WITH_SOFTWARE_STEERING = {"of_pop_vlan", "set_tag", "tag", "modify_field"}


def takes(op, **request):
    """A check that the port accepts a call."""
    return lambda app: app.call(op, **request) is not None


def takes_rule(pattern, *steps, **attributes):
    return takes("flow_validate", pattern=pattern, actions=list(steps or [to_queue(0)]),
                 **attributes)


def takes_change(pattern, *steps):
    return takes_rule(pattern, *steps, to_queue(0))


def restarts_a_queue(app):
    return app.rx_stop(queue=1) == app.rx_start(queue=1) == 0


def updates_the_rss_table(app):
    size = app.info()["reta_size"]
    return size > 0 and app.set_reta(table=[0] * size) == 0


def reports_packet_types(app):
    app.inject([udp()])
    (packet,) = [packet for queue in range(QUEUES) for packet in app.receive(queue=queue)]
    return "L4_UDP" in packet.type


def sends_from_device_memory(app, kind):
    block = app.gpu_alloc(kind=kind)
    app.gpu_map(block=block)
    before = app.model_counters()["tx_frames"]
    app.send_from_gpu(block=block, frame=udp(dst=OTHER))
    app.step()
    return app.model_counters()["tx_frames"] == before + 1


def counts_waiting_frames(app):
    """Later releases of ethdev answer 0 for a driver that cannot count."""
    app.inject([udp()])
    try:
        return sum(app.rx_count(queue=queue) for queue in range(QUEUES)) > 0
    finally:
        for queue in range(QUEUES):
            app.receive(queue=queue)


def counts_missed_frames(app):
    app.inject([udp()] * 100)
    return app.stats()["imissed"] > 0


def prepare_refuses_an_unknown_offload(app):
    try:
        app.send([mbuf(udp(), flags=["IPV4", "SCTP_CKSUM"])], prepare=True)
    except Refused:
        return True
    return False


def loops_back_without_a_cable(app):
    app.flow_isolate(on=False)
    app.run(loopback=True)
    app.cable(plugged=False)
    return app.send([udp()]) == 1 and app.frames() == [udp()]


OWN_IPV4 = [item("ETH", dst=MAC), item("IPV4")]
IN_VXLAN = [*OWN_IPV4, item("UDP"), item("VXLAN", vni=5)]
# The other features, by what a started port answers. ENOTSUP means no.
CALLS = {
    "Speed capabilities": lambda app: app.info()["speed_capa"] != 0,
    "Link status": lambda app: app.link()["up"],
    "Link status event": lambda app: app.info()["dev_flags"] & LSC_FLAG,
    "Removal event": lambda app: app.info()["dev_flags"] & RMV_FLAG,
    "Rx interrupt": takes("rx_arm"),
    "Free Tx mbuf on demand": takes("tx_cleanup"),
    "Queue start/stop": restarts_a_queue,
    "Burst mode info": lambda app: app.rx_info()["mode"] and app.tx_info()["mode"],
    "Power mgmt address monitor": takes("monitor"),
    "MTU update": takes("set_mtu", mtu=1400),
    "Promiscuous mode": takes("promiscuous"),
    "Allmulticast mode": takes("all_multicast"),
    "Unicast MAC filter": takes("add_mac", mac=OTHER),
    "Multicast MAC filter": takes("set_multicast", macs=[GROUP]),
    "RSS key update": takes("set_rss", key=MICROSOFT_KEY, types=RSS_ALL),
    "RSS reta update": updates_the_rss_table,
    "Inner RSS": takes_rule(IN_VXLAN, rss(range(QUEUES), level=2, types=RSS_ALL)),
    "Flow control": takes("flow_ctrl"),
    "Rate limitation": takes("set_rate", mbps=1000),
    "Packet type parsing": reports_packet_types,
    "Rx descriptor status": takes("rx_status"),
    "Tx descriptor status": takes("tx_status"),
    "Basic stats": takes("stats"),
    "Extended stats": lambda app: "rx_phy_packets" in app.xstats(),
    "Stats per queue": lambda app: "rx_q1_packets" in app.xstats(),
    "FW version": takes("firmware"),
    "Module EEPROM dump": takes("module_info"),
    "FEC": takes("fec"),
    "Selective Rx": lambda app: app.can_discard(),
    "Packets in device memory": lambda app: sends_from_device_memory(app, "peer"),
    "Packets in a dma-buf": lambda app: sends_from_device_memory(app, "dmabuf"),
    "Tx preparation": prepare_refuses_an_unknown_offload,
    "Rx queue count": counts_waiting_frames,
    "Count of missed frames": counts_missed_frames,
    "Hairpin queues": takes("hairpin_caps"),
    "rte_flow isolation": lambda app: app.stop() == app.flow_isolate() == 0,
}
# These come after all others, on a stopped port.
LAST_CALLS = {
    "Loopback mode": loops_back_without_a_cable,
    "Port reset": takes("reset"),
}
OWN_IPV6, TAGGED = [OWN_IPV4[0], item("IPV6")], [OWN_IPV4[0], item("VLAN", tci=(7, 0xfff))]
IN_NVGRE = [*OWN_IPV4, item("NVGRE")]
TUNNEL = [item("ETH", dst=MAC), item("IPV4", dst="10.0.0.1")]
RULES = {
    **{name.lower(): takes_rule([*OWN_IPV4, item(name)]) for name in ("ESP", "ICMP", "NVGRE")},
    **{name.lower(): takes_rule([*OWN_IPV6, item(name)]) for name in ("ICMP6", "IPV6_FRAG_EXT")},
    **{name.lower(): takes_rule([*OWN_IPV4, item("UDP"), item(name)])
       for name in ("GENEVE", "GTP", "MPLS", "VXLAN_GPE")},
    **{f"set_{name.lower()}": takes_change(OWN_IPV6 if "6" in name else udp_to(1),
                                           actions.rewrite(name, 1))
       for name in ["TTL", "IPV4_DSCP", "IPV6_DSCP", *(
           f"{layer}_{side}" for layer in ("MAC", "IPV4", "IPV6", "TP")
           for side in ("SRC", "DST"))]},
    "gre_key": takes_rule([*OWN_IPV4, item("GRE"), item("GRE_KEY", key=1)]),
    "tag": takes_rule([actions.tag_is(0, 1), *OWN_IPV4], group=1),
    "age": takes_change(OWN_IPV4, actions.age(1)),
    "count": takes_change(OWN_IPV4, actions.COUNT),
    "dec_ttl": takes_change(OWN_IPV4, actions.DEC_TTL),
    "jump": takes_rule(OWN_IPV4, actions.jump(1)),
    "modify_field": takes_change(OWN_IPV4, actions.modify("IPV4_TTL", 1)),
    "set_tag": takes_change(OWN_IPV4, actions.set_tag(0, 1)),
    "of_pop_vlan": takes_change(TAGGED, actions.POP_VLAN),
    "of_push_vlan": takes_rule(OWN_IPV4, actions.push_vlan(), egress=True),
    "of_set_vlan_pcp": takes_rule(OWN_IPV4, actions.push_vlan(), actions.vlan_priority(1),
                                  egress=True),
    "of_set_vlan_vid": takes_change(TAGGED, actions.vlan_id(1)),
    "nvgre_decap": takes_change(IN_NVGRE, actions.NVGRE_DECAP),
    "vxlan_decap": takes_change(IN_VXLAN, actions.VXLAN_DECAP),
    "raw_decap": takes_change(IN_VXLAN, actions.raw_decap(50)),
    "nvgre_encap": takes_rule(OWN_IPV4, actions.encap("NVGRE", *TUNNEL, item("NVGRE", tni=1)),
                              egress=True),
    "vxlan_encap": takes_rule(OWN_IPV4, actions.encap("VXLAN", *TUNNEL, item("UDP", sport=1),
                                                      item("VXLAN", vni=1)), egress=True),
    "raw_encap": takes_rule(OWN_IPV4, actions.raw_encap(udp()[:50]), egress=True),
    "eth": takes_rule(OWN_IPV4[:1]),
    "gre": takes_rule([*OWN_IPV4, item("GRE")]),
    "ipv4": takes_rule(OWN_IPV4),
    "ipv6": takes_rule(OWN_IPV6),
    "tcp": takes_rule([*OWN_IPV4, item("TCP", dport=1)]),
    "udp": takes_rule(udp_to(1)),
    "vlan": takes_rule(TAGGED),
    "vxlan": takes_rule(IN_VXLAN),
    "drop": takes_rule(udp_to(1), DROP),
    "flag": takes_rule(udp_to(1), FLAG, to_queue(0)),
    "mark": takes_rule(udp_to(1), mark(1), to_queue(0)),
    "queue": takes_rule(udp_to(1), to_queue(0)),
    "rss": takes_rule(udp_to(1), rss([0])),
}


def listed(name):
    parser = configparser.ConfigParser()
    parser.optionxform = str
    parser.read_string((DOC / f"features/{name}.ini").read_text())
    return {feature for section in parser.values() for feature in section}


def answer(check, app):
    try:
        return check(app)
    except Refused as error:
        assert error.errno == errno.ENOTSUP
        return False


def answered(driver, nic, devargs):
    with Puppet(driver, nic, devargs=devargs) as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL, rx_interrupts=True, rx={"descs": 64})
        # Isolation stops the port, so it goes last.
        order = sorted(CALLS, key="rte_flow isolation".__eq__)
        found = {name for name in order if answer(CALLS[name], app)}
        return found | {name for name in LAST_CALLS if answer(LAST_CALLS[name], app)}


def advertised(driver, nic, devargs):
    """The port's flags, and the rules that it takes."""
    with Puppet(driver, nic, devargs=devargs) as app:
        app.run(rx_queues=min(QUEUES, app.info()["max_rx_queues"]))
        info, rules = app.info(), {name for name in RULES if answer(RULES[name], app)}
    offloads = {f"{side}.{flag}" for side in ("rx", "tx") for flag in info[f"{side}_offloads"]}
    return {*info["capabilities"], *offloads}, rules


def test_each_row_has_a_check():
    assert listed("default") == {*FLAGS, *CALLS, *LAST_CALLS, *RULES, *UNTOLD}


@pytest.mark.parametrize("column", COLUMNS)
def test_the_list_has_exactly_what_ports_offer(column):
    driver, setups = COLUMNS[column]
    flags, rules = (set().union(*found)
                    for found in zip(*(advertised(driver, *setup) for setup in setups)))
    rules |= ONLY_WITH_SOFTWARE_STEERING if column == "net_mlx5" else set()
    flagged = {name for name, needed in FLAGS.items() if flags >= set(needed.split())}
    expected = listed(column) - UNTOLD - {"Selective Rx"}
    # Older releases of ethdev do not have this, and the lists' net_mlx5 is that of one of them.
    if releases.HAS_SELECTIVE_RX and column.endswith("mlx5"):
        expected.add("Selective Rx")
    if releases.STOCK_LIMITS_RATES and column == "net_mlx5":
        expected.add("Rate limitation")
    assert flagged | rules | answered(driver, *setups[0]) == expected
    if driver is OURS:
        assert flags == {flag for name in flagged for flag in FLAGS[name].split()}


@pytest.fixture
def page(tmp_path):
    shutil.copytree(DOC / "features", tmp_path / "features")
    return tmp_path / shutil.copy(DOC / "features.md", tmp_path)


def test_the_page_is_made_from_the_lists(page):
    current = page.read_text()
    page.write_text(current.replace("| ✓ |", "| |"))
    harness.run([SCRIPT, page])
    assert "| ✓ |" in current and page.read_text() == current, f"run {SCRIPT}"


@pytest.mark.parametrize("line, message", [("jmup = Y", "default.ini has no 'jmup'"),
                                           ("mark = yes", "'mark' is 'yes'; give Y or P"),
                                           ("drop = Y", "'drop' in section")])
def test_a_wrong_line_is_named_and_the_page_kept(page, line, message):
    with open(page.parent / "features/net_mlx4.ini", "a") as file:
        print(line, file=file)
    result = harness.run([SCRIPT, page], check=False)
    assert result.returncode == 1 and "net_mlx4.ini" in result.stderr and message in result.stderr
    assert page.read_text() == (DOC / "features.md").read_text()
