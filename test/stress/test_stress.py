# SPDX-License-Identifier: BSD-3-Clause
"""The C cases in this folder, under sanitizers. doc/internals/testing.md has the scenarios."""

import pytest

from stress.sanitized import TSAN, long_only, run_case, size
from support import harness, private_hugetlbfs
from support.harness import LONG, families
from support.kernel_view import needs_admin

# Ways to receive and to send: an adapter, and the case's argument.
PLAIN = [("cx5", ""), ("cx3", "")]
SHARED = [("cx5", "srq=cyclic"), ("cx5", "srq=list"), ("cx3", "srq=list")]
SCATTER = [("cx5", "scatter,"), ("cx3", "scatter,rx_vec_en=0")]
OTHER = [("cx5", "rx_vec_en=0"), ("cx3,cqe32", "rx_vec_en=0"), ("cx5", "scatter,srq=cyclic"),
         ("cx3", "scatter,srq=list")]
MBUF_STRIDES = [("cx5", "scatter,rx_mbuf_strides=1")]
STRIDING = [("cx5", "mprq_en=1,rxqs_min_mprq=1")] + MBUF_STRIDES
EVERY_RX = PLAIN + SHARED + SCATTER + OTHER
EVERY_TX = PLAIN + [("cx5", "txqs_min_inline=0"), ("cx4lx", "txqs_min_inline=0")]
ENHANCED = [("cx6dx", ""), ("cx6dx", "rxq_cqe_comp_en=0x84,srq=cyclic"),
            ("cx7", "rxq_cqe_comp_en=0x82,mprq_en=1,rxqs_min_mprq=1,mprq_log_stride_num=3")]


def modes(usual, full=None):
    """Runs a test in the usual modes, or with --long in the full list of them."""
    return pytest.mark.parametrize("nic, mode", (full or EVERY_RX) if LONG else usual)


def run(name, nic, mode, scale=1, **options):
    return run_case("stress", name, [nic], mode, scale, **options)


def test_free_chunks_and_slack_are_poisoned():
    run("free_memory_and_slack_are_poisoned", "cx5", "")


@modes(PLAIN, EVERY_RX + STRIDING)
@pytest.mark.parametrize("what", ["command", "allocation"])
def test_a_failure_at_any_step_leaks_nothing(what, nic, mode):
    assert run(f"each_{what}_fails_in_turn", nic, mode, leaking="leaks_on_failure.txt")


@modes(PLAIN, PLAIN + SHARED)
def test_each_destroy_may_be_refused(nic, mode):
    # Each refusal may cost a segment for good.
    assert run("each_destroy_fails_in_turn", nic, mode, leaking="leaks_on_refusal.txt",
               eal=harness.eal_args(memory=["--no-huge", "--no-shconf", "-m", "1024"]))


@modes(PLAIN + SHARED[:1])
def test_preset_counters_wrap(nic, mode):
    assert not run("counters_cross_2_to_the_24_and_32", nic, mode)


@long_only
@modes(PLAIN, PLAIN + SHARED)
def test_real_counters_wrap(nic, mode):
    assert not run("bursts_of_every_size_wrap_the_rings", nic, mode, size(1, 100),
                   srq_order="random")


@modes(PLAIN + SCATTER + SHARED[2:] + MBUF_STRIDES, EVERY_RX + MBUF_STRIDES)
def test_receive_resumes_after_the_pool_ran_dry(nic, mode):
    assert not run("receive_resumes_within_two_polls_of_a_shortage", nic, mode, size(1, 100))


@modes(PLAIN + SCATTER[:1] + SHARED[:1])
def test_recovery_outlasts_a_dry_pool(nic, mode):
    assert run("recovery_outlasts_a_shortage", nic, mode, size(1, 100))


@modes(PLAIN + SHARED[::2] + ENHANCED[:1], EVERY_RX + STRIDING + ENHANCED)
def test_each_rx_error_at_each_slot(nic, mode):
    run("each_rx_error_at_each_slot", nic, mode)


@modes(PLAIN, EVERY_TX)
def test_each_tx_error_at_each_slot(nic, mode):
    run("each_tx_error_at_each_slot", nic, mode)


@modes(PLAIN + SHARED[:1], PLAIN + SHARED)
def test_oversize_frames_reset_nothing(nic, mode):
    assert len(run("oversize_frames_reset_nothing", nic, mode)) <= 10


@modes(EVERY_TX, EVERY_TX)
def test_every_length_leaves_from_every_block(nic, mode):
    run("every_length_leaves_from_every_block", nic, mode)


@modes(EVERY_TX, EVERY_TX)
def test_awkward_packets_are_sent_or_counted(nic, mode):
    run("awkward_packets_are_sent_or_counted", nic, mode, size(1, 100))


@modes(PLAIN, PLAIN + SHARED[:2])
def test_random_calls_under_traffic(nic, mode):
    run("random_calls_under_traffic", nic, mode, size(1, 100))


@modes(PLAIN, PLAIN)
def test_random_calls_with_the_most_queues(nic, mode):
    run("random_calls_with_the_most_queues", nic, mode, size(1, 20))


@modes(PLAIN + SHARED[:1], PLAIN + SHARED)
def test_control_calls_do_not_race_with_bursts(nic, mode):
    run_case("threads", "control_calls_run_beside_the_data_path", [nic],
             mode, size(1, 100), TSAN)


@modes([("cx5", ""), ("cx4lx", "scatter,")], [("cx5", ""), ("cx4lx", "scatter,")] + STRIDING)
def test_rules_counters_and_aging_do_not_race(nic, mode):
    run_case("threads", "rules_change_in_several_threads", [nic], mode, size(1, 20), TSAN)


@modes(PLAIN + SHARED[:1], PLAIN + SHARED)
def test_removal_in_a_burst(nic, mode):
    for _ in range(round(size(3, 125))):
        run_case("stress", "each_adapter_is_removed_in_a_burst", [nic] * 8, mode,
                 leaking="leaks_on_removal.txt")


@modes(PLAIN, PLAIN)
def test_a_pool_in_600_pieces_works(nic, mode):
    assert not run("a_pool_in_600_pieces_works", nic, mode)


@pytest.mark.hugepages
@families
def test_random_calls_while_hugepages_come_and_go(nic):
    run("random_calls_under_traffic", nic, "", size(0.04, 4), eal=harness.eal_args())


@pytest.mark.hugepages
@pytest.mark.alone
@needs_admin
def test_random_calls_in_legacy_memory(tmp_path):
    memory = ["--legacy-mem", "-m", "96", "--no-shconf", "--iova-mode=va"]
    run("random_calls_under_traffic", "cx5", "", 0.04, eal=harness.eal_args(memory=memory),
        wrapper=private_hugetlbfs.wrapper([tmp_path / "pages"]))


@modes(PLAIN + STRIDING, PLAIN + SHARED[::2] + STRIDING)
def test_a_soak_with_faults_keeps_memory_flat(nic, mode):
    run("soak", nic, mode, size(0.5, 240))
