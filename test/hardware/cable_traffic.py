# SPDX-License-Identifier: BSD-3-Clause
"""Byte-exact traffic in both directions. run.py collects this file, and runs it first."""

import json

import pytest

from hardware import interfaces
from support import harness, traffic_runner
from support.frames import udp

only_ours, quick = pytest.mark.only_ours, pytest.mark.quick
RANDOM = {"rx_burst": "random", "tx_burst": "random"}


@quick
def test_frames_cross_the_cable(cable):
    with cable() as app:
        app.run()
        app.fence(app.far)
        app.send([udp(60), udp(1514)])
        assert app.frames() == [udp(60), udp(1514)]


@pytest.fixture
def exchange(driver, frames):
    def run(devices, wire="pair", **options):
        # Some adapters want 18 bytes inlined, and an inlining net_mlx5 takes only longer frames.
        options = {"count": frames, "min_length": 19, **options}
        eal = [*harness.eal_args(), *traffic_runner.load_args(devices)]
        report = json.loads(harness.run(traffic_runner.command(
            eal, devices, wire=wire, real_cable=True, **options), timeout=600).stdout)
        ports, left = report["ports"], report["after_close"]
        assert report["received"] == \
            options["count"] * (options.get("restarts", 0) + 1) * len(devices)
        assert traffic_runner.total(ports, "opackets") == report["received"]
        assert traffic_runner.total(ports, "ipackets") == report["received"] + report["strays"]
        for name in "ierrors", "oerrors", "rx_nombuf":
            assert traffic_runner.total(ports, name) == 0, name
        assert left["mbufs_duplicated"] == 0
        assert driver is harness.STOCK or not any(left.values())
        return report

    return run


def case(name, *marks, devargs="", **options):
    return pytest.param(devargs, options, id=name, marks=[*marks, *[only_ours] * bool(devargs)])


@pytest.mark.parametrize("devargs, options", [
    case("plain", quick, **RANDOM),
    case("scalar", devargs="rx_vec_en=0", **RANDOM),
    case("no-compression", devargs="rxq_cqe_comp_en=0", **RANDOM),
    case("enhanced-layout", devargs="rxq_cqe_comp_en=0x81", **RANDOM),
    case("no-mpw", devargs="txq_mpw_en=0", **RANDOM),
    case("striding", pytest.mark.family("mlx5", both=True), devargs="mprq_en=1,rxqs_min_mprq=1",
         **RANDOM),
    case("bursts-of-1", only_ours, rx_burst=1, tx_burst=1),
    case("rss", queues=4),
    case("inlined", queues=8, max_length=300, **RANDOM),
    case("chains", only_ours, segments=8, two_pools=True, **RANDOM),
    case("fast-free", only_ours, fast_free=True),
    case("smallest-rings", only_ours, rx_descriptors=16, tx_descriptors=64, **RANDOM),
    case("large-rings", rx_descriptors=4096, tx_descriptors=4096),
    case("restarts", restarts=10, count=777, queues=2),
])
def test_traffic(exchange, driver, ends, devargs, options):
    report = exchange(interfaces.devices(driver, ends, devargs), **options)
    if "queues" in options:
        traffic_runner.check_rss(report)


@only_ours
@pytest.mark.parametrize("policy", [
    "eal", pytest.param("huge", marks=pytest.mark.hugepages),
    pytest.param("contig", marks=pytest.mark.hugepages), "anon",
    pytest.param("dmabuf", marks=pytest.mark.family("mlx5", both=True))])
def test_ring_memory(exchange, driver, ends, policy):
    if policy == "dmabuf" and not interfaces.has_dma_heap():
        pytest.skip("there is no /dev/dma_heap/system")
    exchange(interfaces.devices(driver, ends, f"alloc={policy}"), queues=2)


@only_ours
@pytest.mark.parametrize("ring", [
    pytest.param("cyclic", marks=pytest.mark.family("mlx5", both=True)),
    pytest.param("list", marks=quick)])
def test_shared_ring(exchange, ends, ring):
    devices = [interfaces.ours(end, 2 * side + member, f"srq={ring}", member)
               for side, end in enumerate(ends) for member in range(2)]
    assert exchange(devices, "halves", share=2, **RANDOM)["through_other_member"] > 0
