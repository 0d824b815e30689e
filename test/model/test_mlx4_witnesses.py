# SPDX-License-Identifier: BSD-3-Clause
"""Unmodified programs on mlx4 adapters: ibv_devinfo, testpmd with net_mlx4, and perftest."""

import json
import re

import pytest

from model.stock_testpmd import LENGTH, circulate, stock
from support import harness


@pytest.mark.parametrize("nic, part, ports, inner", [
    ("cx3", 0x1003, 1, False), ("cx3,ports=2", 0x1003, 2, False), ("cx3,vf", 0x1004, 1, False),
    ("cx3pro", 0x1007, 1, True), ("cx3pro,no-vxlan", 0x1007, 1, False)])
def test_ibv_devinfo(nic, part, ports, inner):
    text = harness.run_on_model(["ibv_devinfo", "-v", "-d", "mlx4_1"], nics=["cx5", nic]).stdout
    assert re.search(rf"vendor_part_id:\s+{part}\n", text)
    assert text.count("PORT_ACTIVE (4)") == ports
    assert len(re.findall(r"link_layer:\s+Ethernet", text)) == ports
    assert re.search(r"max_rwq_indirection_table_size:\s+128\n", text)
    assert re.search(rf"rx_hash_fields_mask:\s+{inner << 31 | 0xff:#x}\n", text, re.I)
    assert re.search(r"max_tso:\s+131072\n\s+supported_qp:\s+SUPPORT_RAW_PACKET", text)
    assert "RAW_IP_CSUM" in text and "Scatter FCS offload" in text


@pytest.mark.parametrize("nic", ["cx3", "cx3,cqe32", "cx3pro", "cx3,vf"])
def test_one_queue_passes_the_16_bit_wrap(nic):
    with stock([nic]) as pmd:
        info = pmd.command("show port info 0")
        assert "net_mlx4" in info and "Link status: up" in info
        assert harness.mac_address(0) in info.lower()
        circulate(pmd, [0], 70000)


def test_four_queues_all_get_traffic_and_the_port_restarts():
    with stock(["cx3pro,cqe32"], queues=4) as pmd:
        for _ in range(2):
            pmd.command("clear port xstats 0")
            circulate(pmd, [0], 20000)
            counts = re.findall(r"rx_q\d_packets: (\d+)", pmd.command("show port xstats 0"))
            assert len(counts) == 4 and "0" not in counts
            assert "Fail" not in pmd.command("port stop 0") + pmd.command("port start 0")


def test_wqes_of_three_blocks_wrap():
    with stock(["cx3"], packet="44,8,8,8,8,8,8,8", options=["--tx-offloads=0x8000"]) as pmd:
        pmd.command("set fwd rxonly")
        for burst in range(1, 41):
            pmd.command("start tx_first")
            pmd.wait_for_packets(0, 32 * burst)
            pmd.command("stop")
        stats = pmd.port_stats(0)
    assert stats["rx_packets"] == stats["tx_packets"] == 40 * 32
    assert stats["rx_bytes"] == 40 * 32 * LENGTH


@pytest.mark.parametrize("nics, driver, mac", [
    (["cx3,ports=2"], "net_mlx4", "02:00:00:01:5e:00"),
    (["cx3", "cx5"], "mlx5_pci", harness.mac_address(1))])
def test_a_pair_is_cabled_crosswise(nics, driver, mac):
    with stock(nics, queues=2, wire="pair") as pmd:
        first, second = circulate(pmd, [0, 1], 20000)
        assert first["rx_packets"] == second["tx_packets"]
        info = pmd.command("show port info 1")
        assert driver in info and mac in info.lower()


@pytest.mark.parametrize("nic, size, options, inlined", [
    ("cx3", 64, "", False), ("cx3,cqe32", 1500, "--post_list 4", False),
    ("cx3pro", 64, "--inline_size 64", True), ("cx3,vf", 400, "--inline_size 400", True)])
def test_raw_ethernet_bw(nic, size, options, inlined):
    count, mac = 2000, harness.mac_address(0)
    line = (f"raw_ethernet_bw --client --bidirectional --CPU-freq --source_mac {mac} "
            f"--dest_mac {mac} --size {size} --iters {count} --rx-depth {count} {options}")
    preload = {"LD_PRELOAD": str(harness.built("test/model/programs/libcounters_at_exit.so"))}
    lines = harness.run_on_model(line.split(), nics=[nic], env=preload).stdout.splitlines()
    counters = json.loads(lines[-1])
    assert any(each.split()[:2] == [str(size), str(count)] for each in lines)
    assert counters["tx_frames"] == counters["rx_frames"] == count
    # perftest counts the FCS in its size.
    assert counters["tx_bytes"] == counters["rx_bytes"] == count * (size - 4)
    assert counters["tx_inlined"] == count * inlined
