# SPDX-License-Identifier: BSD-3-Clause
"""Those cases of other folders that are hard on memory, once more under sanitizers."""

import functools
import sys

import pytest

from driver.datapath import cases as datapath
from driver.features import secondary_scenarios, striding_scenarios
from driver.features import test_flow_counters as counters
from driver.features import test_flow_random as random_rules
from driver.features import test_steering_faults as steering_faults
from driver.memory import cases as memory
from stress import sanitized
from stress.sanitized import RERUN, size
from support import c_cases, harness, secondary
from support.harness import families
from support.kernel_view import needs_admin
from support.ports import OURS
from support.puppet import Puppet

rx_paths = pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])


@pytest.mark.parametrize("name", c_cases.names("library/heap/first_fit.c"))
def test_the_allocator_agrees_with_a_naive_first_fit(name):
    for run in range(round(size(1, 67))):
        c_cases.run("library/heap/heap", name, str(int(sanitized.SEED) + run),
                    eal=harness.eal_args(huge=False), build=RERUN)


@pytest.mark.parametrize("name", [
    "bad_requests_are_refused", "only_a_live_handle_frees",
    pytest.param("usual_segment_costs_one_hugepage", marks=pytest.mark.hugepages)])
def test_the_allocators_edge_cases(name):
    c_cases.run("library/heap/heap", name, build=RERUN)


@pytest.mark.parametrize("name, nic, ring, order", [
    ("one_member", "cx3", "srq=list", "reversed"), ("two_members", "cx5", "srq=list", "in-order"),
    ("eight_members", "cx5", "srq=cyclic", "random")])
def test_a_shared_ring_in_each_order_of_completion(name, nic, ring, order):
    datapath.run(name, ring, nics=[nic], srq_order=order, build=RERUN)


@pytest.mark.parametrize("name", [
    "one_wqe_is_held_for_ten_laps", "a_member_stops_with_completions_pending",
    "a_repeated_or_wild_index_is_refused", "members_close_in_any_order"])
@pytest.mark.parametrize("nic, ring",
                         [("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list")])
def test_a_shared_ring_with_awkward_members(name, nic, ring):
    datapath.run(name, ring, nics=[nic], compress="off", build=RERUN)


@pytest.mark.parametrize("name, devargs", [
    ("any_two_kinds_mix_with_every_offload", "txqs_min_inline=0"),
    ("attached_frames_are_forwarded_and_released", "")])
def test_runs_of_sent_packets(name, devargs):
    datapath.run(name, devargs, build=RERUN)


WRAPPING_BLOCKS = [("cx5", "a_block_may_wrap_around_the_ring"),
                   ("cx6dx", "arrays_may_be_short_and_wrap_around_the_ring")]


@pytest.mark.parametrize("nic, name", [
    *WRAPPING_BLOCKS, ("cx5", "a_block_of_errors_is_dropped"),
    ("cx6dx", "arrays_share_the_error_of_their_title")])
@rx_paths
def test_compressed_blocks(nic, name, devargs):
    datapath.run(name, devargs, nics=[nic], compress="off", build=RERUN)


@sanitized.long_only
@pytest.mark.parametrize("ring", [256, 1024, 4096])
@pytest.mark.parametrize("nic, name", WRAPPING_BLOCKS)
@rx_paths
def test_compressed_blocks_in_large_rings(nic, name, ring, devargs):
    datapath.run(name, devargs, nics=[nic], compress="off", build=RERUN,
                 env={"MLXRING_RING": str(ring)})


@pytest.mark.parametrize("name, arguments", [
    ("lengths_around_a_stride_for_many_laps", [OURS, "cx5", "mixed", ["SCATTER"]]),
    ("mbufs_outlive_their_queue_and_port", [False]),
    ("impossible_completions_deliver_nothing", [])])
def test_a_striding_queue(name, arguments):
    getattr(striding_scenarios, name)(*arguments, build=RERUN)


@pytest.mark.parametrize("test, arguments", [
    (random_rules.test_the_adapter_agrees_with_a_naive_classifier, [OURS, "cx5", 3]),
    (steering_faults.test_a_group_keeps_its_rules_whatever_fails_while_it_is_laid_out_anew, []),
    (counters.test_rules_share_an_indirect_count, [OURS, "cx5"])])
def test_flow_rules(test, arguments, monkeypatch):
    monkeypatch.setattr(sys.modules[test.__module__], "Puppet",
                        functools.partial(Puppet, build=RERUN))
    test(*arguments)


@families
def test_chains_leave_from_every_slot(nic):
    datapath.run("chains_of_every_length_leave_from_every_slot", nics=[nic], build=RERUN)


@pytest.mark.hugepages
@needs_admin
@pytest.mark.parametrize("name, arguments", [
    ("a_secondary_moves_packets", [OURS, "cx3"]),
    ("a_secondary_follows_the_life_of_a_port", [OURS, "cx5"]),
    ("statistics_can_be_read_while_the_primary_reconfigures", []),
    ("the_primary_outlives_a_killed_secondary", []), ("a_secondary_outlives_a_killed_primary", [])])
def test_a_secondary_process(name, arguments):
    for _ in range(round(size(1, 40))):
        with secondary.runtime_folder() as folder:
            getattr(secondary_scenarios, name)(secondary.Processes(folder, RERUN), *arguments)


@families
@pytest.mark.parametrize("name", c_cases.names("driver/memory/external.c"))
def test_memory_that_is_mapped_again(name, nic):
    for _ in range(round(size(1, 56))):
        memory.external_memory(name, nic, RERUN)


@families
def test_a_start_with_a_full_memzone_table(nic):
    memory.a_start_with_a_full_memzone_table(nic, RERUN)


@pytest.mark.hugepages
@families
def test_a_start_beyond_the_socket_limit(nic):
    memory.a_start_beyond_the_memory_limit(nic, "--in-memory --socket-limit=16", "--socket-limit",
                                           RERUN)
