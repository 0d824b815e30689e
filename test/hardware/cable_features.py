# SPDX-License-Identifier: BSD-3-Clause
"""The feature tests that hold on a cable, with a Cable in place of their Puppet."""

import sys

import pytest

from driver.features import test_compression as compression
from driver.features import test_filters as filters
from driver.features import test_flow as flow
from driver.features import test_flow_applications as applications
from driver.features import test_lro as lro
from driver.features import test_queues as queues
from driver.features import test_mbuf_strides as mbuf_strides
from driver.features import test_rss as rss
from driver.features import test_rx_offloads as rx
from driver.features import test_scatter as scatter
from driver.features import test_tx_offloads as tx
from driver.features import test_tx_tunnels as tunnels

only_ours, quick = pytest.mark.only_ours, pytest.mark.quick
mlx4, mlx5 = pytest.mark.family("mlx4"), pytest.mark.family("mlx5")


def on_cable(original, *marks, **arguments):
    def test(driver, ends, cable, monkeypatch):
        monkeypatch.setattr(sys.modules[original.__module__], "Puppet",
                            lambda driver, nic, devargs="", **model: cable(devargs))
        original(driver, {"mlx4": "cx3", "mlx5": "cx5"}[ends[0].family], **arguments)

    for mark in marks:
        test = mark(test)
    return test


test_packet_types = on_cable(rx.test_packet_types)
test_rx_checksums = on_cable(rx.test_checksums, quick)
test_tx_checksums = on_cable(tx.test_checksums)
test_tso = on_cable(tx.test_tso)
test_tunnel_offloads = on_cable(tx.test_inner_checksums_and_tso)
test_tunnel_types = on_cable(rss.test_a_tunnel_rule_reports_inner_types_and_checksums, mlx5)
test_tso_behind_labels = on_cable(tunnels.test_tso_behind_tags_and_labels, only_ours, mlx5)
test_vlan_insert = on_cable(tx.test_vlan_insert)
test_vlan_strip = on_cable(rx.test_vlan_strip)
test_kept_crc = on_cable(rx.test_the_kept_crc_follows_the_data)
test_jumbo_frames = on_cable(scatter.test_frames_around_the_mbuf_size)
test_mbufs_as_strides = on_cable(mbuf_strides.test_long_and_short_frames_come_back, only_ours, mlx5)
test_lro = on_cable(lro.test_every_kind_of_header, only_ours, mlx5)
test_lro_follows_the_table = on_cable(
    lro.test_a_table_merges_only_while_all_its_queues_do, only_ours, mlx5)
test_promiscuous_and_all_multicast = on_cable(filters.test_the_modes_add_to_the_addresses)
test_vlan_filter = on_cable(filters.test_a_vlan_filter_with_an_id_shuts_out_untagged_frames)
test_vlan_0 = on_cable(
    filters.test_vlan_id_0_admits_untagged_and_priority_tagged_frames, only_ours, mlx5)
test_rss_fragments = on_cable(
    rss.test_fragments_are_hashed_only_by_the_ip_types, only_ours, types=rss.RSS_UDP)
test_rss = on_cable(rss.test_any_number_of_queues, queues=3)
test_rss_key = on_cable(rss.test_the_hash_changes_and_survives_a_restart, mlx5)
test_rss_table = on_cable(rss.test_the_table_changes_live_and_survives_a_restart, mlx5)
test_symmetric_rss = on_cable(
    rss.test_a_symmetric_hash_is_the_same_for_both_directions, only_ours, mlx5)
test_flow_rules = on_cable(flow.test_queue_drop_priority_destroy_and_flush)
test_flow_rss = on_cable(flow.test_a_rule_has_its_own_hash)
test_marks = on_cable(flow.test_marks_and_flags, mlx5)
test_counters = on_cable(
    applications.test_suricata_spreads_by_addresses_and_counts_what_it_drops, mlx5)
test_queues_stop_and_start = on_cable(
    queues.test_deferred_and_stopped_queues_leave_the_others_alone, only_ours)


@only_ours
@mlx5
@pytest.mark.parametrize("ring", ["private", "shared", "striding"])
def test_mini_cqe_formats(cable, ring):
    """A packet without a hash had a mini CQE. An adapter without the enhanced layout ignores it."""
    devargs, conf, queue = compression.RINGS[ring]
    frames = compression.mixed_frames()

    def receive(value):
        with cable(f"rxq_cqe_comp_en={value},{devargs}".strip(",")) as app:
            compression.start(app, compression.RESULTS, {**queue, "descs": 1024}, **conf)
            app.inject(frames)
            return app.receive()

    expected, compressed = receive(0), 0
    assert len(expected) == len(frames)
    for value in 0x82, 0x84:
        packets = receive(value)
        assert list(map(compression.fields, packets)) == list(map(compression.fields, expected))
        compressed += sum("RSS_HASH" not in packet.flags for packet in packets)
    if compressed == 0:
        pytest.skip("the adapter compressed nothing; set CQE_COMPRESSION=1 with mlxconfig")


@only_ours
@mlx4
def test_vxlan_types(driver, ends, cable, monkeypatch):
    with cable() as app:
        if "OUTER_IPV4_CKSUM" not in app.info()["tx_offloads"]:
            pytest.skip("needs a ConnectX-3 Pro")
    on_cable(rx.test_inner_checksums_and_types)(driver, ends, cable, monkeypatch)
