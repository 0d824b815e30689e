# SPDX-License-Identifier: BSD-3-Clause
"""Byte-exact traffic through net_mlxring. Every run also checks that close leaves nothing."""

import collections

import pytest

import harness
from harness import MLXRING, STOCK
from traffic_runner import check_rss, check_variety, run_traffic

# Over three laps of a 16-bit counter.
LONG_RUN = 210000

# Each test that takes `run` is repeated for each of these.
SETUPS = {
    "cx5-vector": {"nic": "cx5", "devargs": "rx_vec_en=1,txq_mpw_en=1"},
    "cx5-scalar": {"nic": "cx5", "devargs": "rx_vec_en=0,txq_mpw_en=0"},
}


def run_mlxring(ports=1, **options):
    report = run_traffic(*[MLXRING] * ports, **options)
    assert [port["driver"] for port in report["ports"]] == ["net_mlxring"] * ports
    assert report["after_close"] == dict.fromkeys(
        ["mbufs_missing", "mbufs_duplicated", "mbufs_dirty", "memzones", "heap_bytes",
         "file_descriptors", "device_objects"], 0)
    return report


@pytest.fixture(params=SETUPS.values(), ids=SETUPS.keys())
def run(request):
    return lambda **options: run_mlxring(**request.param, **options)


@pytest.mark.parametrize("compress", ["off", "mixed", "full"])
def test_every_length_across_the_counter_wrap(run, compress):
    report = run(count=LONG_RUN, compress=compress, rss=True, rx_burst="random",
                 tx_burst="random")
    check_variety(report)
    check_rss(report)
    assert (report["adapters"][0]["rx_compressed"] > 0) == (compress != "off")


def test_bursts_of_one_across_the_counter_wrap(run):
    report = run(count=LONG_RUN, rx_burst=1, tx_burst=1)
    adapter = report["adapters"][0]
    check_variety(report)
    assert adapter["tx_send_wqes"] + adapter["tx_empw_wqes"] == LONG_RUN


def test_device_on_its_own_thread(run):
    check_variety(run(count=LONG_RUN, step=False, queues=2, rx_burst="random", tx_burst="random"))


@pytest.mark.parametrize("rx_burst, tx_burst",
                         [(1, 33), (3, 32), (32, 3), (33, 1), (32, 32), (33, 33), (600, 200)])
def test_burst_sizes(run, rx_burst, tx_burst):
    check_variety(run(rx_burst=rx_burst, tx_burst=tx_burst, compress="full", rss=True))


def test_tx_burst_larger_than_the_ring(run):
    assert run(tx_descriptors=64, tx_burst=250)["short_tx_bursts"] > 0


@pytest.mark.parametrize("descriptors", [64, 1000, 4096])
def test_ring_sizes(run, descriptors):
    check_variety(run(rx_descriptors=descriptors, tx_descriptors=descriptors, count=20000,
                      rx_burst="random", tx_burst="random"))


@pytest.mark.parametrize("options", [
    {"fast_free": True},
    {"two_pools": True},
    {"segments": 8},
    {"segments": 8, "fast_free": True},
    {"segments": 8, "two_pools": True, "tx_descriptors": 64},
], ids=lambda options: "-".join(options))
def test_tx_buffers(run, options):
    check_variety(run(count=20000, tx_burst="random", **options))


@pytest.mark.parametrize("queues", [2, 3, 8])
def test_rss(run, queues):
    check_rss(run(queues=queues))


@pytest.mark.parametrize("wire", ["loop", "pair"])
def test_two_ports(run, wire):
    report = run(ports=2, wire=wire, queues=2)
    check_rss(report)
    assert [adapter["rx_frames"] for adapter in report["adapters"]] == [10000, 10000]


def test_restarts(run):
    check_rss(run(restarts=20, count=777, queues=2))


@pytest.mark.hugepages
def test_every_ring_lies_in_a_hugepage_memzone(run):
    ports, queues = 2, 4
    report = run(ports=ports, queues=queues, count=2000)
    rings = sorted(report["rings"], key=lambda ring: ring["address"])
    assert collections.Counter(ring["kind"] for ring in rings) == {
        "sq": ports * queues, "rq": ports * queues, "cq": 2 * ports * queues,
        "doorbell_record": 4 * ports * queues}
    for ring in rings:
        assert (ring["memzone"] or "").startswith("mlxring"), ring
        assert ring["page_size"] >= harness.HUGEPAGE_SIZE, ring
    for ring, following in zip(rings, rings[1:]):
        assert ring["address"] + ring["length"] <= following["address"]
    # One umem for each segment and adapter, however many rings it holds.
    assert report["umems"] == len({(ring["nic"], ring["memzone"]) for ring in rings}) == ports


def test_without_hugepages(run):
    rings = run(huge=False)["rings"]
    assert rings
    for ring in rings:
        assert ring["memzone"].startswith("mlxring") and ring["page_size"] < harness.HUGEPAGE_SIZE


def test_defaults_use_compression_and_enhanced_mpw():
    adapter = run_mlxring()["adapters"][0]
    assert adapter["rx_compressed"] > 0 and adapter["tx_empw_wqes"] > 0


@pytest.mark.parametrize("options", [{"devargs": "txq_mpw_en=0"}, {"nic": "cx5,no-empw"}],
                         ids=["by-devarg", "by-adapter"])
def test_enhanced_mpw_off(options):
    report = run_mlxring(**options)
    adapter = report["adapters"][0]
    assert (adapter["tx_empw_wqes"], adapter["tx_send_wqes"]) == (0, report["sent"])


@pytest.mark.parametrize("options",
                         [{"devargs": "rxq_cqe_comp_en=0"}, {"nic": "cx5,no-compression"}],
                         ids=["by-devarg", "by-adapter"])
def test_compression_off(options):
    assert run_mlxring(compress="full", **options)["adapters"][0]["rx_compressed"] == 0


@pytest.mark.parametrize("segments", [1, 8])
def test_adapter_that_needs_inline_headers(segments):
    # This adapter takes no frame that is shorter than the 18 bytes it wants inlined.
    report = run_mlxring(nic="cx5,inline-l2", segments=segments, min_length=18)
    check_variety(report, 18)
    assert report["adapters"][0]["tx_inlined"] == report["sent"]


def test_cabled_to_the_stock_driver():
    report = run_traffic(MLXRING, STOCK, wire="pair", queues=2)
    check_rss(report)
    assert [port["driver"] for port in report["ports"]] == ["net_mlxring", "mlx5_pci"]
