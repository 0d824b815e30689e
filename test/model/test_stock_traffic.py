# SPDX-License-Identifier: BSD-3-Clause
"""Stock net_mlx5 and net_mlx4, which were written for real adapters, vouch for the model."""

import pytest

from support import releases
from support.harness import STOCK, families
from support.ports import since_cx5
from support.testpmd import Testpmd
from support.traffic_runner import check_rss, check_variety, run_traffic

# net_mlx5 refuses a frame of 18 bytes or less if it inlines it, or if it comes in segments.
MIN_INLINE_LENGTH = 19
# ConnectX-3 sends no shorter frame, and net_mlx4 pads none.
MLX4_MIN_LENGTH = 17


@pytest.mark.parametrize("step", [True, False], ids=["stepped", "threaded"])
@since_cx5
def test_without_devargs(step, nic):
    report = run_traffic(STOCK, nic=nic, step=step, count=70000)
    check_variety(report)
    assert report["ports"][0]["driver"] == "mlx5_pci"
    assert report["adapters"][0]["tx_empw_wqes"] > 0


@pytest.mark.parametrize("compress", ["off", "mixed", "full"])
@pytest.mark.parametrize("devargs, mode", [("rx_vec_en=1", "Vector"), ("rx_vec_en=0", "Scalar")])
@since_cx5
def test_net_mlx5_receives_every_byte(devargs, mode, compress, nic):
    report = run_traffic(STOCK, nic=nic, devargs=devargs, compress=compress, rss=True,
                         count=70000, rx_burst="random", tx_burst="random")
    check_variety(report)
    check_rss(report)
    assert mode in report["ports"][0]["rx_burst_mode"]
    assert (report["adapters"][0]["rx_compressed"] > 0) == (compress != "off")


def test_compression_turned_off_by_the_driver():
    report = run_traffic(STOCK, devargs="rxq_cqe_comp_en=0", compress="full")
    assert report["adapters"][0]["rx_compressed"] == 0


@pytest.mark.parametrize("inline", [False, True], ids=["pointers", "inlined"])
@pytest.mark.parametrize("empw", [False, True], ids=["send", "empw"])
@since_cx5
def test_net_mlx5_sends_every_byte(empw, inline, nic):
    devargs = f"txq_mpw_en={empw:d}" + (",txqs_min_inline=0" if inline else "")
    min_length = MIN_INLINE_LENGTH if inline else 14
    report = run_traffic(STOCK, nic=nic, devargs=devargs, min_length=min_length, count=70000,
                         tx_burst="random")
    adapter = report["adapters"][0]
    check_variety(report, min_length)
    assert (adapter["tx_inlined"] > 0) == inline
    if empw:
        assert adapter["tx_empw_wqes"] > 0
    else:
        assert (adapter["tx_empw_wqes"], adapter["tx_send_wqes"]) == (0, report["sent"])


@pytest.mark.parametrize("options", [
    {"fast_free": True},
    {"two_pools": True},
    {"segments": 5, "min_length": MIN_INLINE_LENGTH},
    {"segments": 5, "min_length": MIN_INLINE_LENGTH, "devargs": "txqs_min_inline=0"},
], ids=["fast-free", "two-pools", "segments", "segments-inlined"])
@since_cx5
def test_tx_buffers(options, nic):
    check_variety(run_traffic(STOCK, nic=nic, **options), options.get("min_length", 14))


def test_full_tx_ring():
    report = run_traffic(STOCK, tx_descriptors=64, tx_burst=200)
    assert report["short_tx_bursts"] > 0


@pytest.mark.parametrize("queues", [3, 4])
@since_cx5
def test_rss(queues, nic):
    report = run_traffic(STOCK, nic=nic, queues=queues)
    check_rss(report)
    assert report["queues_checked"] == report["hashes_checked"]


@since_cx5
def test_pair_of_ports_with_restarts(nic):
    report = run_traffic(STOCK, STOCK, nic=nic, wire="pair", restarts=2, count=3000)
    assert [adapter["rx_frames"] for adapter in report["adapters"]] == [9000, 9000]
    assert report["after_close"]["device_objects"] == 0


def test_adapter_without_enhanced_mpw():
    adapter = run_traffic(STOCK, nic="cx5,no-empw")["adapters"][0]
    assert adapter["tx_empw_wqes"] == 0


def test_adapter_without_compression():
    # net_mlx5 22.11 does not read this capability, so it has to be told.
    report = run_traffic(STOCK, nic="cx5,no-compression", devargs="rxq_cqe_comp_en=0",
                         compress="full")
    assert report["adapters"][0]["rx_compressed"] == 0


def test_adapter_that_needs_inline_headers():
    report = run_traffic(STOCK, nic="cx5,inline-l2", min_length=MIN_INLINE_LENGTH)
    assert report["adapters"][0]["tx_inlined"] == report["sent"]


@pytest.mark.parametrize("compress", ["off", "full"])
@pytest.mark.parametrize("order", ["in-order", "reversed", "random"])
@since_cx5
def test_shared_rx_queue(order, compress, nic):
    kept = 512 if releases.STOCK_KEEPS_MBUFS_OF_A_SHARED_RING else 0
    report = run_traffic(STOCK, nic=nic, share=1, srq_order=order, compress=compress, rss=True,
                         count=70000, rx_descriptors=512, mbufs_kept=kept, rx_burst="random",
                         tx_burst="random")
    check_variety(report)
    check_rss(report)
    assert [ring["kind"] for ring in report["rings"]].count("srq") == 1
    assert (report["adapters"][0]["rx_reordered"] > 0) == (order != "in-order")


def run_mlx4(*others, nic="cx3", **options):
    return run_traffic(STOCK, *others, nic=nic, min_length=MLX4_MIN_LENGTH, **options)


@pytest.mark.parametrize("nic", ["cx3", "cx3,cqe32", "cx3,vf", "cx3pro"])
@pytest.mark.parametrize("step", [True, False], ids=["stepped", "threaded"])
def test_net_mlx4_moves_every_byte(nic, step):
    report = run_mlx4(nic=nic, step=step, rss=True, count=70000, rx_burst="random",
                      tx_burst="random")
    check_variety(report, MLX4_MIN_LENGTH)
    check_rss(report)
    assert report["ports"][0]["driver"] == "net_mlx4"


@pytest.mark.parametrize("queues, spread", [(3, 2), (4, 4)])
def test_mlx4_rss(queues, spread):
    check_rss(run_mlx4(queues=queues), spread)


@pytest.mark.parametrize("options", [{"two_pools": True}, {"segments": 8}], ids="-".join)
def test_mlx4_tx_buffers(options):
    check_variety(run_mlx4(tx_burst="random", **options), MLX4_MIN_LENGTH)


def test_mlx4_second_port():
    # net_mlx4 counts ports from 0.
    check_variety(run_mlx4(nic="cx3,ports=2", devargs="port=1"), MLX4_MIN_LENGTH)


def test_mlx4_pair_of_adapters_with_restarts():
    report = run_mlx4(STOCK, wire="pair", restarts=2, count=3000)
    assert [adapter["rx_frames"] for adapter in report["adapters"]] == [9000, 9000]


@families
def test_testpmd_forwards(nic):
    with Testpmd(STOCK.probe_args(), nics=[nic]) as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 70000)
        pmd.command("stop")
        stats = pmd.port_stats(0)
    assert stats["tx_packets"] == stats["rx_packets"] + 32
    assert stats["rx_bytes"] == 64 * stats["rx_packets"]
    assert stats["tx_bytes"] == 64 * stats["tx_packets"]
    assert stats["rx_errors"] == stats["tx_errors"] == 0
