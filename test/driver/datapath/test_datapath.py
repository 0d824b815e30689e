# SPDX-License-Identifier: BSD-3-Clause
"""The C cases in this folder, on the stepped model."""

import pytest

from driver.datapath.cases import DROPPING, run
from support import c_cases, harness
from support.harness import families

COMPARISON = "scalar_and_vector_return_identical_mbufs"
MLX5_MISMATCH = "mlx5_members_that_differ_are_refused"
IN_EACH_ORDER = ["one_member", "two_members", "eight_members"]
DOORBELLS = "every_queue_sends_without_a_further_call"
FREES_PAGES = "heap_memory_is_deregistered_when_eal_frees_it"

shared_rings = pytest.mark.parametrize("nic, ring", [
    ("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list"),
    ("cx3pro,no-vxlan,cqe32", "srq=list")])
rx_paths = pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])


def cases(source):
    return pytest.mark.parametrize("name", [
        pytest.param(name, marks=[pytest.mark.hugepages] if name == FREES_PAGES else [])
        for name in c_cases.names(f"driver/datapath/{source}")
        if name not in (COMPARISON, MLX5_MISMATCH, *IN_EACH_ORDER)])


@cases("control.c")
@families
def test_starting_and_stopping(name, nic):
    run(name, nics=[nic])


@cases("memory.c")
@families
@rx_paths
def test_registering_packet_memory(name, nic, devargs):
    run(name, devargs, nics=[nic])


@cases("receive.c")
@families
@rx_paths
def test_receiving(name, nic, devargs):
    run(name, devargs, nics=[nic])


@cases("send.c")
@pytest.mark.parametrize("nic", ["cx5", "cx5,no-empw", "cx5,inline-l2", "cx3", "cx3,vf,cqe32"])
def test_sending(name, nic):
    run(name, nics=[nic])


SENDERS = [("cx5", ""), ("cx5", "txqs_min_inline=0"), ("cx4lx", ""), ("cx3", "")]
RARE_SENDERS = [("cx5,no-empw", ""), ("cx4lx", "txqs_min_inline=0"), ("cx5", "txq_inline_min=40"),
                ("cx5", "txqs_min_inline=0,txq_inline_mpw=24"), ("cx3,vf,cqe32", "")]


@pytest.mark.parametrize("name", [*DROPPING, "any_two_kinds_mix_with_fast_free"])
@pytest.mark.parametrize("nic, devargs", SENDERS + (RARE_SENDERS if harness.LONG else []))
def test_sending_runs(name, nic, devargs):
    run(name, devargs, nics=[nic])


def test_protocols_tags_and_pools_do_not_split_a_batch():
    run("protocols_tags_and_pools_do_not_split_a_batch")


@pytest.mark.parametrize("devargs", ["", "txqs_min_inline=0"])
def test_attached_frames_are_forwarded_and_released(devargs):
    run("attached_frames_are_forwarded_and_released", devargs)


@cases("share.c")
@shared_rings
@rx_paths
def test_sharing_a_ring(name, nic, ring, devargs):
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


@cases("mlx5_arrays.c")
@rx_paths
def test_arrays_of_the_enhanced_layout(name, devargs):
    run(name, devargs, nics=["cx6dx"], compress="off")


@pytest.mark.skipif(not harness.have_avx2(), reason="needs AVX2")
@pytest.mark.parametrize("nic, compress, devargs", [
    ("cx5", "off", ""), ("cx5", "mixed", ""), ("cx5", "full", ""), ("cx5", "mixed", "srq=cyclic"),
    ("cx5", "off", "srq=list"), ("cx3", "off", ""), ("cx3,cqe32", "off", ""),
    ("cx3", "off", "srq=list"), ("cx5", "mixed", "rx_prefetch=1"), ("cx7", "mixed", ""),
    ("cx7", "full", "rxq_cqe_comp_en=0x84"), ("cx5", "mixed", "rxq_cqe_comp_en=2"),
    ("cx5", "mixed", "mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=3")])
def test_scalar_and_vector_return_identical_mbufs(nic, compress, devargs):
    run(COMPARISON, devargs, nics=[nic, nic], compress=compress)


def test_a_pool_is_deregistered_without_memory_events():
    run("a_pool_first_seen_on_tx_lasts_until_it_is_freed", eal=harness.eal_args(huge=False))
