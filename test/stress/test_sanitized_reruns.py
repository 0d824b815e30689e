# SPDX-License-Identifier: BSD-3-Clause
"""Tests of the other folders that are stress scenarios too, once more under sanitizers."""

import importlib
import tempfile

import pytest

from stress import sanitized
from stress.sanitized import size
from support import c_cases, harness
from support.kernel_view import needs_admin

families = pytest.mark.parametrize("nic", ["cx5", "cx3"])


@pytest.fixture(autouse=True)
def borrow(monkeypatch):
    """Makes the harness run the sanitized programs. Gives a function that imports a test module."""
    built, eal_args = harness.built, harness.eal_args
    monkeypatch.setattr(harness, "built", lambda path: (
        sanitized.built(path) if path.startswith("test/") else built(path)))
    monkeypatch.setattr(harness, "DRIVER_DIR", sanitized.built("drivers/net/mlxring"))
    # EAL's usual address is in AddressSanitizer's shadow.
    monkeypatch.setattr(harness, "eal_args", lambda *args, **keywords: [
        *eal_args(*args, **keywords), "--base-virtaddr=0x200000000000"])
    for name, value in sanitized.ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    # These programs count leaks themselves, and leave some ports open at exit.
    monkeypatch.setenv("LSAN_OPTIONS", "detect_leaks=0")

    def module(folder, name):
        return importlib.import_module(f"driver.{folder}.{name}")
    return module


@pytest.mark.parametrize("name", c_cases.names("library/heap/first_fit.c"))
def test_s1_first_fit(name):
    for run in range(round(size(1, 67))):
        c_cases.run("library/heap/heap", name, str(int(sanitized.SEED) + run),
                    eal=harness.eal_args(huge=False))


@pytest.mark.parametrize("name", [
    "bad_requests_are_refused", "only_a_live_handle_frees",
    pytest.param("usual_segment_costs_one_hugepage", marks=pytest.mark.hugepages)])
def test_s1_edges(name):
    c_cases.run("library/heap/heap", name)


def test_free_chunks_and_slack_are_poisoned():
    sanitized.run_case("stress", "free_memory_and_slack_are_poisoned", ["cx5"])


@pytest.mark.parametrize("name, nic, ring, order", [
    ("one_member", "cx3", "srq=list", "reversed"), ("two_members", "cx5", "srq=list", "in-order"),
    ("eight_members", "cx5", "srq=cyclic", "random")])
def test_s5_members(name, nic, ring, order, borrow):
    borrow("datapath", "test_datapath").run(name, ring, nics=[nic], srq_order=order)


@pytest.mark.parametrize("name", [
    "one_wqe_is_held_for_ten_laps", "a_member_stops_with_completions_pending",
    "a_repeated_or_wild_index_is_refused", "members_close_in_any_order"])
@pytest.mark.parametrize("nic, ring",
                         [("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list")])
def test_s5_awkward_members(name, nic, ring, borrow):
    borrow("datapath", "test_datapath").run(name, ring, nics=[nic], compress="off")


@pytest.mark.parametrize("name", [
    "a_block_may_wrap_around_the_ring", "a_block_of_errors_is_dropped"])
@pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])
def test_s7_compressed_blocks(name, devargs, borrow):
    borrow("datapath", "test_datapath").run(name, devargs, compress="off")


@sanitized.long_only
@pytest.mark.parametrize("ring", [256, 1024, 4096])
@pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])
def test_s7_compressed_blocks_in_large_rings(ring, devargs, borrow, monkeypatch):
    monkeypatch.setenv("MLXRING_RING", str(ring))
    test_s7_compressed_blocks("a_block_may_wrap_around_the_ring", devargs, borrow)


@pytest.mark.parametrize("name, arguments", [
    ("lengths_around_a_stride_for_many_laps", [harness.MLXRING, "cx5", "mixed", ["SCATTER"]]),
    ("mbufs_outlive_their_queue_and_port", [False]),
    ("impossible_completions_deliver_nothing", [])])
def test_s7_strides(name, arguments, borrow):
    getattr(borrow("features", "test_striding"), f"test_{name}")(*arguments)


@families
def test_s8_chains_leave_from_every_slot(nic, borrow):
    borrow("datapath", "test_datapath").run("chains_of_every_length_leave_from_every_slot",
                                            nics=[nic])


@pytest.mark.hugepages
@needs_admin
@pytest.mark.parametrize("name, arguments", [
    ("a_secondary_moves_packets", [harness.MLXRING, "cx3"]),
    ("a_secondary_follows_the_life_of_a_port", [harness.MLXRING, "cx5"]),
    ("statistics_can_be_read_while_the_primary_reconfigures", []),
    ("the_primary_outlives_a_killed_secondary", []), ("a_secondary_outlives_a_killed_primary", [])])
def test_s11_secondary(name, arguments, borrow):
    tests = borrow("features", "test_secondary")
    for _ in range(round(size(1, 40))):
        with tempfile.TemporaryDirectory(prefix="mlxring.", dir="/tmp") as folder:
            getattr(tests, f"test_{name}")(tests.Processes(folder), *arguments)


@families
@pytest.mark.parametrize("name", c_cases.names("driver/memory/external.c"))
def test_s12_memory_mapped_again(name, nic, borrow):
    for _ in range(round(size(1, 56))):
        borrow("memory", "test_memory_cases").test_external_memory(name, nic)


@families
def test_s12_a_full_memzone_table(nic, borrow):
    borrow("memory", "test_memory_cases").test_a_start_with_a_full_memzone_table(nic)


@pytest.mark.hugepages
@families
def test_s12_a_socket_limit(nic, borrow):
    borrow("memory", "test_memory_cases").test_a_start_beyond_the_memory_limit(
        nic, "--in-memory --socket-limit=16", "--socket-limit")
