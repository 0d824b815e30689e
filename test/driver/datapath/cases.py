# SPDX-License-Identifier: BSD-3-Clause
"""Runs the C cases of this folder. test/stress runs some of them under sanitizers too."""

from support import c_cases, logs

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
    "a_queue_that_failed_restarts_by_itself": [
        "(syndrome 0x4); restarting it", "a compressed block of length 0x7f000002; restarting it"],
    "an_overfull_array_restarts_the_queue": ["a compressed block of length 0; restarting it"],
    ("a_repeated_or_wild_index_is_refused", "srq=cyclic"): ["named a wrong WQE, in all 0x1;"],
}


# These cases count the packets that they make the driver drop. How many it logs depends on time.
DROPPING = ["any_two_kinds_mix_without_offloads", "any_two_kinds_mix_with_every_offload",
            "an_odd_packet_is_noticed_at_each_place_in_a_full_burst"]


def run(name, devargs="", **options):
    """Runs a case on the stepped model, and checks the driver's log."""
    log = c_cases.run("driver/datapath/datapath", name, devargs, step=True, **options)
    if name in DROPPING:
        assert all("dropp" in message for message in logs.messages(log))
    else:
        logs.assert_messages(log, LOGS.get(name, LOGS.get((name, devargs.split(",")[0]), [])))
