# SPDX-License-Identifier: BSD-3-Clause
"""Byte-exact traffic through net_mlxring. Every run also checks that close leaves nothing."""

import collections
import dataclasses

import pytest

from support import harness
from support.harness import MLXRING, STOCK
from support.ports import NEWER
from support.traffic_runner import check_rss, check_variety, run_devices, total

# Over a lap of a 16-bit counter, or with --long over three.
LONG_RUN = 210000 if harness.LONG else 72000

MEMBERS = [1, 2, 8]
ORDERS = ["in-order", "reversed", "random"]


def run_mlxring(devices, nics, **options):
    report = run_devices(devices, nics, **options)
    assert [port["driver"] for port in report["ports"]] == ["net_mlxring"] * len(devices)
    assert report["after_close"] == dict.fromkeys(
        ["mbufs_missing", "mbufs_duplicated", "mbufs_dirty", "memzones", "heap_bytes",
         "file_descriptors", "device_objects"], 0)
    return report


@dataclasses.dataclass(frozen=True)
class Setup:
    """A family, a kind of Rx ring, and the burst functions."""

    family: str
    ring: str
    vector: bool
    newer: str = ""  # an adapter in place of the family's usual one

    def __str__(self):
        return f"{self.newer or self.family}-{self.ring}-{'vector' if self.vector else 'scalar'}"

    @property
    def nic(self):
        return self.newer or {"mlx4": "cx3", "mlx5": "cx5"}[self.family]

    @property
    def shared(self):
        return self.ring != "private"

    @property
    def has_rss(self):
        return (self.family, self.ring) != ("mlx4", "list")

    @property
    def compresses(self):
        return self.family == "mlx5" and self.ring != "list"

    @property
    def queues(self):
        """Several, where there can be."""
        return 2 if self.has_rss else 1

    @property
    def devargs(self):
        words = [f"rx_vec_en={self.vector:d}"]
        if self.family == "mlx5":
            words.append(f"txq_mpw_en={self.vector:d}")
        if self.shared:
            words.append(f"srq={self.ring}")
        return ",".join(words)

    def run(self, adapters=1, members=1, nic=None, devices=None, **options):
        """Puts that many ports on each adapter. Shared rings complete at random by default."""
        if devices is None:
            devices = [device for index in range(adapters) for device in
                       harness.mlxring_members(members, index, self.devargs, index * members)]
        if self.shared:
            options = {"share": members, "srq_order": "random", **options}
        report = run_mlxring(devices, [nic or self.nic] * adapters, rss=self.has_rss, **options)
        assert any(ring["kind"] == "srq" for ring in report["rings"]) == self.shared
        for port in report["ports"]:
            assert ("AVX2" in port["rx_burst_mode"]) == (self.vector and harness.have_avx2())
        if self.has_rss:
            queues = options.get("queues", 1)
            check_rss(report, 1 << queues.bit_length() - 1 if self.family == "mlx4" else queues)
            assert report["queues_checked"] == report["hashes_checked"]
        return report


SETUPS = [Setup(family, ring, vector)
          for family, rings in [("mlx5", ["private", "cyclic", "list"]),
                                ("mlx4", ["private", "list"])]
          for ring in rings for vector in (True, False)]
SETUPS += [dataclasses.replace(setup, newer=nic)
           for nic in NEWER for setup in SETUPS if setup.family == "mlx5"]


def setups(**wanted):
    """Repeats a test for each set-up that has these properties; on newer adapters with --long."""
    return pytest.mark.parametrize("setup", [
        pytest.param(setup, marks=[pytest.mark.long] * bool(setup.newer)) for setup in SETUPS
        if all(getattr(setup, name) == value for name, value in wanted.items())], ids=str)


def long_run(setup, members=1, frames=LONG_RUN, **options):
    report = setup.run(members=members, count=frames // members, rx_burst="random",
                       tx_burst="random", **options)
    check_variety(report)
    assert report["received"] >= frames
    return report


@setups()
def test_every_length_across_the_counter_wrap(setup):
    report = long_run(setup, compress="mixed", srq_order="in-order")
    assert (report["adapters"][0]["rx_compressed"] > 0) == setup.compresses


@pytest.mark.parametrize("setup", [Setup("mlx5", "cyclic", False, "cx6dx"),
                                   Setup("mlx5", "private", True, "cx7")], ids=str)
def test_newer_adapters(setup):
    adapter = long_run(setup, frames=20000, queues=2, srq_order="in-order")["adapters"][0]
    assert adapter["rx_compressed"] > 0 and (adapter["tx_empw_wqes"] > 0) == setup.vector


@setups(compresses=True)
@pytest.mark.parametrize("compress", ["off", "full"])
def test_compression(setup, compress):
    report = long_run(setup, compress=compress, srq_order="in-order")
    assert (report["adapters"][0]["rx_compressed"] > 0) == (compress != "off")


@setups(shared=True)
@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize("members", MEMBERS)
def test_shared_ring(setup, members, order):
    # On each set-up, every number of members and every order crosses the counter's wrap once. The
    # scalar and the vector set-up pair them differently. The other pairs do so only with --long.
    wraps = (MEMBERS.index(members) + setup.vector + 1) % 3 == ORDERS.index(order)
    frames = LONG_RUN if wraps or harness.LONG else 16000
    report = long_run(setup, members, frames, srq_order=order)
    assert [port["ipackets"] for port in report["ports"]] == [frames // members] * members
    assert (report["through_other_member"] > 0) == (members > 1)
    assert (report["adapters"][0]["rx_reordered"] > 0) == (order != "in-order")
    assert [ring["kind"] for ring in report["rings"]].count("srq") == 1


@setups(shared=True)
def test_two_share_groups_on_one_adapter(setup):
    report = setup.run(members=4, share=2, queues=setup.queues, count=5000, tx_burst="random")
    assert [ring["kind"] for ring in report["rings"]].count("srq") == 2 * setup.queues


@setups(shared=False)
def test_private_ports_on_one_adapter(setup):
    assert setup.run(members=3, queues=2, count=5000)["through_other_member"] == 0


@setups(family="mlx4")
@pytest.mark.parametrize("nic", ["cx3,cqe32", "cx3,cqe128", "cx3,vf", "cx3pro,no-vxlan"])
def test_kinds_of_connectx3(setup, nic):
    long_run(setup, nic=nic)


@setups(family="mlx4", shared=False)
def test_connectx3_pro_in_vxlan_mode(setup):
    long_run(setup, nic="cx3pro", queues=2)


@setups(family="mlx4", vector=True)
def test_each_mlx4_tx_queue_rings_its_own_doorbell(setup):
    # All queues write one register, so a polling model lets one doorbell stand in for another.
    report = setup.run(members=2, queues=setup.queues, nic="cx3,trap-doorbells", tx_burst="random")
    assert report["adapters"][0]["doorbells"] > 0


@setups(shared=True)
def test_smallest_shared_ring(setup):
    report = setup.run(members=8, rx_descriptors=16, count=5000, rx_burst="random",
                       tx_burst="random")
    check_variety(report)
    assert report["adapters"][0]["rx_reordered"] > 0


@setups(family="mlx4")
@pytest.mark.parametrize("wire", ["loop", "pair"])
def test_both_ports_of_an_adapter(setup, wire):
    report = long_run(setup, 2, nic="cx3,ports=2", wire=wire, queues=setup.queues,
                      devices=harness.mlxring_ports(devargs=setup.devargs))
    assert (report["through_other_member"] > 0) == setup.shared


@setups()
def test_bursts_of_one_across_the_counter_wrap(setup):
    report = setup.run(count=LONG_RUN, rx_burst=1, tx_burst=1)
    adapter = report["adapters"][0]
    check_variety(report)
    assert adapter["tx_send_wqes"] + adapter["tx_empw_wqes"] == LONG_RUN


@setups()
def test_device_on_its_own_thread(setup):
    long_run(setup, 2 if setup.shared else 1, step=False, queues=setup.queues)


@setups()
@pytest.mark.parametrize("rx_burst, tx_burst",
                         [(1, 33), (3, 32), (32, 3), (33, 1), (32, 32), (33, 33), (600, 200)])
def test_burst_sizes(setup, rx_burst, tx_burst):
    check_variety(setup.run(rx_burst=rx_burst, tx_burst=tx_burst, compress="full"))


@setups(shared=False)
def test_tx_burst_larger_than_the_ring(setup):
    assert setup.run(tx_descriptors=64, tx_burst=250)["short_tx_bursts"] > 0


@setups()
@pytest.mark.parametrize("descriptors", [64, 1000, 4096])
def test_ring_sizes(setup, descriptors):
    check_variety(setup.run(rx_descriptors=descriptors, tx_descriptors=descriptors, count=20000,
                            rx_burst="random", tx_burst="random"))


@setups(shared=False)
@pytest.mark.parametrize("options", [
    {"fast_free": True},
    {"two_pools": True},
    {"segments": 8},
    {"segments": 8, "fast_free": True},
    {"segments": 8, "two_pools": True, "tx_descriptors": 64},
], ids=lambda options: "-".join(options))
def test_tx_buffers(setup, options):
    check_variety(setup.run(count=20000, tx_burst="random", **options))


@setups(has_rss=True)
@pytest.mark.parametrize("queues", [2, 3, 8])
def test_rss(setup, queues):
    assert setup.run(members=2 if setup.shared else 1, queues=queues)["queues_checked"] > 0


@setups()
@pytest.mark.parametrize("wire", ["loop", "pair"])
def test_two_adapters(setup, wire):
    report = setup.run(adapters=2, wire=wire, queues=setup.queues)
    assert [adapter["rx_frames"] for adapter in report["adapters"]] == [10000, 10000]


@setups()
def test_restarts(setup):
    members = 3 if setup.shared else 1
    report = setup.run(members=members, restarts=20, count=777, queues=setup.queues)
    assert total(report["ports"], "ipackets") == 21 * 777 * members


def expected_rings(setup, members, queues):
    """What one adapter has. Each Tx queue and each Rx ring comes with a CQ."""
    tx, rx = members * queues, queues if setup.shared else members * queues
    rings = collections.Counter({"sq": tx, "srq" if setup.shared else "rq": rx, "cq": tx + rx,
                                 "doorbell_record": 2 * (tx + rx)})
    if setup.family == "mlx4":
        # libmlx4 makes no half QP. A Tx queue has an idle RQ, whose record is the QP's only
        # one, and each member of a shared ring has an idle SQ.
        rings.update(rq=tx, sq=members * queues if setup.shared else 0)
    return rings


@pytest.mark.hugepages
@setups(vector=True)
def test_every_ring_lies_in_a_hugepage_memzone(setup):
    adapters, members = 2, 2
    report = setup.run(adapters, members, queues=setup.queues, count=2000)
    rings = sorted(report["rings"], key=lambda ring: ring["address"])
    for nic in range(adapters):
        assert collections.Counter(ring["kind"] for ring in rings if ring["nic"] == nic) == \
            expected_rings(setup, members, setup.queues)
    for ring in rings:
        assert (ring["memzone"] or "").startswith("mlxring"), ring
        assert ring["page_size"] >= harness.HUGEPAGE_SIZE, ring
    for ring, following in zip(rings, rings[1:]):
        assert ring["address"] + ring["length"] <= following["address"]
    # One segment for each adapter, however many rings it holds, and on mlx5 one umem.
    assert len({(ring["nic"], ring["memzone"]) for ring in rings}) == adapters
    assert report["umems"] == (adapters if setup.family == "mlx5" else 0)


@setups(vector=True)
def test_without_hugepages(setup):
    rings = setup.run(huge=False)["rings"]
    assert rings
    for ring in rings:
        assert ring["memzone"].startswith("mlxring") and ring["page_size"] < harness.HUGEPAGE_SIZE


def test_both_families_cabled_together():
    report = run_mlxring([MLXRING.device(0), MLXRING.device(1)], ["cx5", "cx3"], wire="pair",
                         queues=2, count=LONG_RUN // 2, rx_burst="random", tx_burst="random")
    check_variety(report)
    check_rss(report)


def test_both_families_share_rings_in_one_process():
    devices = harness.mlxring_members(2) + harness.mlxring_members(2, 1, "srq=list", first=2)
    report = run_mlxring(devices, ["cx5", "cx3"], share=2, srq_order="random", count=20000,
                         rx_burst="random", tx_burst="random")
    check_variety(report)
    assert sorted(ring["nic"] for ring in report["rings"] if ring["kind"] == "srq") == [0, 1]


@pytest.mark.parametrize("nic, stock", [("cx5", "mlx5_pci"), ("cx3", "net_mlx4"),
                                        *((nic, "mlx5_pci") for nic in NEWER)])
def test_cabled_to_the_stock_driver(nic, stock):
    report = run_devices([MLXRING.device(0), STOCK.device(1)], [nic, nic], wire="pair", queues=2,
                         min_length=17)  # net_mlx4 does not pad shorter frames for its adapter
    check_rss(report)
    assert [port["driver"] for port in report["ports"]] == ["net_mlxring", stock]


def run_mlx5(nic="cx5", devargs="", **options):
    return run_mlxring([MLXRING.device(0, devargs)], [nic], **options)


def test_defaults_use_compression_and_enhanced_mpw():
    adapter = run_mlx5()["adapters"][0]
    assert adapter["rx_compressed"] > 0 and adapter["tx_empw_wqes"] > 0


@pytest.mark.parametrize("options", [{"devargs": "txq_mpw_en=0"}, {"nic": "cx5,no-empw"}],
                         ids=["by-devarg", "by-adapter"])
def test_enhanced_mpw_off(options):
    report = run_mlx5(**options)
    adapter = report["adapters"][0]
    assert (adapter["tx_empw_wqes"], adapter["tx_send_wqes"]) == (0, report["sent"])


@pytest.mark.parametrize("options",
                         [{"devargs": "rxq_cqe_comp_en=0"}, {"nic": "cx5,no-compression"}],
                         ids=["by-devarg", "by-adapter"])
def test_compression_off(options):
    assert run_mlx5(compress="full", **options)["adapters"][0]["rx_compressed"] == 0


@pytest.mark.parametrize("segments", [1, 8])
def test_adapter_that_needs_inline_headers(segments):
    # This adapter takes no frame that is shorter than the 18 bytes it wants inlined.
    report = run_mlx5(nic="cx5,inline-l2", segments=segments, min_length=18)
    check_variety(report, 18)
    assert report["adapters"][0]["tx_inlined"] == report["sent"]
