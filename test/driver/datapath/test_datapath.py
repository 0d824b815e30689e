# SPDX-License-Identifier: BSD-3-Clause
"""The C cases in this folder, on the stepped model."""

from pathlib import Path

import pytest

from support import c_cases, harness

COMPARISON = "scalar_and_vector_return_identical_mbufs"
MLX5_MISMATCH = "mlx5_members_that_differ_are_refused"
IN_EACH_ORDER = ["one_member", "two_members", "eight_members"]
DOORBELLS = "every_queue_sends_without_a_further_call"
FREES_PAGES = "heap_memory_is_deregistered_when_eal_frees_it"

# The driver's whole log, by case or by case and first devarg: a fragment of each line.
LOGS = {
    "a_failed_start_can_be_retried": ["Rx queue 2 needs 64 mbufs, but pool pool0 has 10 free"],
    "the_mtu_must_fit_the_mbufs": ["MTU 2031 needs mbufs with 2177 bytes of data room"],
    "a_port_may_only_send": ["Tx queue 0 is not set up"],
    "unknown_memory_is_dropped_and_blocks_nothing": [
        "is in no mempool or EAL heap", "since its memory cannot be registered"],
    "a_bad_packet_never_blocks_the_next": ["port 0 txq 0 dropped a packet"],
    "members_that_differ_are_refused": [
        "the mempool is pool1", "the descriptor count is 128, not 64",
        "rx_free_thresh is 4, not 16", "the descriptor count is 64, not 128"],
    "mlx5_members_that_differ_are_refused": [
        "srq is list, not cyclic", "rxq_cqe_comp_en is 0, not 1", "the RSS types are 0x4, not 0",
        "Rx queues 0 and 1 have one share_qid"],
    "a_queue_that_failed_restarts_by_itself": ["(syndrome 0x4); restarting it"],
    ("a_repeated_or_wild_index_is_refused", "srq=cyclic"): ["named a wrong WQE, in all 0x1;"],
}

families = pytest.mark.parametrize("nic", ["cx5", "cx3"])
shared_rings = pytest.mark.parametrize("nic, ring", [
    ("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list"),
    ("cx3pro,no-vxlan,cqe32", "srq=list")])
rx_paths = pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])


def cases(source):
    return pytest.mark.parametrize("name", [
        pytest.param(name, marks=[pytest.mark.hugepages] if name == FREES_PAGES else [])
        for name in c_cases.names(f"driver/datapath/{source}")
        if name not in (COMPARISON, MLX5_MISMATCH, *IN_EACH_ORDER)])


def run(name, devargs="", **options):
    log = c_cases.run("driver/datapath/datapath", name, devargs, step=True, **options)
    lines = [line for line in log.splitlines() if line.startswith("net_mlxring:")]
    expected = LOGS.get(name, LOGS.get((name, devargs.split(",")[0]), []))
    assert len(lines) == len(expected)
    for line, fragment in zip(lines, expected):
        assert fragment in line


@cases("control.c")
@families
def test_control(name, nic):
    run(name, nics=[nic])


@cases("memory.c")
@families
@rx_paths
def test_memory(name, nic, devargs):
    run(name, devargs, nics=[nic])


@cases("receive.c")
@families
@rx_paths
def test_receive(name, nic, devargs):
    run(name, devargs, nics=[nic])


@cases("send.c")
@pytest.mark.parametrize("nic", ["cx5", "cx5,no-empw", "cx5,inline-l2", "cx3", "cx3,vf,cqe32"])
def test_send(name, nic):
    run(name, nics=[nic])


@cases("share.c")
@shared_rings
@rx_paths
def test_sharing(name, nic, ring, devargs):
    run(name, f"{ring},{devargs}", nics=[nic], compress="off")


@pytest.mark.parametrize("name", IN_EACH_ORDER)
@pytest.mark.parametrize("order", ["in-order", "reversed", "random"])
@pytest.mark.parametrize("nic, ring",
                         [("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list")])
def test_sharing_in_each_order(name, order, nic, ring):
    run(name, ring, nics=[nic], srq_order=order)


@rx_paths
def test_a_stopped_members_compressed_block_is_dropped(devargs):
    run("a_member_stops_with_completions_pending", devargs, compress="full")


def test_each_mlx4_queue_rings_its_own_doorbell():
    run(DOORBELLS, nics=["cx3,trap-doorbells"])


def test_mlx5_members_that_differ_are_refused():
    run(MLX5_MISMATCH)


@cases("mlx5_cqes.c")
@rx_paths
def test_mlx5_completions(name, devargs):
    run(name, devargs, compress="off")


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
@pytest.mark.parametrize("nic, compress, devargs", [
    ("cx5", "off", ""), ("cx5", "mixed", ""), ("cx5", "full", ""), ("cx5", "mixed", "srq=cyclic"),
    ("cx5", "off", "srq=list"), ("cx3", "off", ""), ("cx3,cqe32", "off", ""),
    ("cx3", "off", "srq=list")])
def test_scalar_and_vector_return_identical_mbufs(nic, compress, devargs):
    run(COMPARISON, devargs, nics=[nic, nic], compress=compress)


def test_a_pool_is_deregistered_without_memory_events():
    run("a_pool_first_seen_on_tx_lasts_until_it_is_freed", eal=harness.eal_args(huge=False))
