# SPDX-License-Identifier: BSD-3-Clause
"""The C cases in this folder, on the stepped model."""

from pathlib import Path

import pytest

import c_cases
import harness

COMPARISON = "scalar_and_vector_return_identical_mbufs"
FREES_PAGES = "heap_memory_is_deregistered_when_eal_frees_it"

# The driver's whole log, by case: a fragment of each line.
LOGS = {
    "a_failed_start_can_be_retried": ["Rx queue 2 needs 64 mbufs, but pool pool0 has 10 free"],
    "the_mtu_must_fit_the_mbufs": ["MTU 2035 needs mbufs with 2177 bytes of data room"],
    "a_port_may_only_send": ["Tx queue 0 is not set up"],
    "unknown_memory_is_dropped_and_blocks_nothing": ["is in no mempool or EAL heap"],
    "a_queue_that_failed_works_after_a_restart": ["a compressed block of length", "syndrome 0x4"],
}

rx_paths = pytest.mark.parametrize("devargs", ["rx_vec_en=0", "rx_vec_en=1"])


def cases(source):
    return pytest.mark.parametrize("name", [
        pytest.param(name, marks=[pytest.mark.hugepages] if name == FREES_PAGES else [])
        for name in c_cases.names(f"driver/{source}") if name != COMPARISON])


def run(name, devargs="", **options):
    log = c_cases.run("driver/driver", name, devargs, step=True, **options)
    lines = [line for line in log.splitlines() if line.startswith("net_mlxring:")]
    expected = LOGS.get(name, [])
    assert len(lines) == len(expected)
    for line, fragment in zip(lines, expected):
        assert fragment in line


@cases("control.c")
def test_control(name):
    run(name)


@cases("memory.c")
@rx_paths
def test_memory(name, devargs):
    run(name, devargs)


@cases("receive.c")
@rx_paths
def test_receive(name, devargs):
    run(name, devargs)


@cases("send.c")
@pytest.mark.parametrize("nic", ["cx5", "cx5,no-empw", "cx5,inline-l2"])
def test_send(name, nic):
    run(name, nics=[nic])


@cases("mlx5_cqes.c")
@rx_paths
def test_mlx5_completions(name, devargs):
    run(name, devargs, compress="off")


@pytest.mark.skipif("avx2" not in Path("/proc/cpuinfo").read_text(), reason="needs AVX2")
@pytest.mark.parametrize("compress", ["off", "mixed", "full"])
def test_scalar_and_vector_return_identical_mbufs(compress):
    run(COMPARISON, nics=["cx5", "cx5"], compress=compress)


def test_a_pool_is_deregistered_without_memory_events():
    run("a_pool_first_seen_on_tx_lasts_until_it_is_freed", eal=harness.eal_args(huge=False))
