# SPDX-License-Identifier: BSD-3-Clause
"""libmlxring, through its public header."""

import pytest

from support import c_cases, harness

PROGRAM = "library/heap/heap"
CASES = c_cases.names("library/heap/heap.c", "library/heap/rings.c")
NEED_HUGEPAGES = {"usual_segment_costs_one_hugepage", "exhaustion_is_reported_and_recoverable"}


@pytest.mark.parametrize("name", sorted(set(CASES) - NEED_HUGEPAGES))
def test_the_heap_and_its_rings_keep_their_contract(name):
    c_cases.run(PROGRAM, name)


@pytest.mark.parametrize("seed", ["1", "2"])
@pytest.mark.parametrize("name", c_cases.names("library/heap/first_fit.c", "library/heap/srq.c"))
def test_random_operations_agree_with_a_naive_model(name, seed):
    # Preallocated memory makes the many segments that come and go cheap.
    c_cases.run(PROGRAM, name, seed, eal=harness.eal_args(huge=False))


@pytest.mark.hugepages
def test_usual_segment_costs_one_hugepage():
    c_cases.run(PROGRAM, "usual_segment_costs_one_hugepage")


@pytest.mark.hugepages
def test_exhaustion_names_size_socket_and_remedy():
    log = c_cases.run(PROGRAM, "exhaustion_is_reported_and_recoverable",
                      eal=[*harness.eal_args(), "--socket-limit", "16"])
    assert "cannot reserve 2016 KiB of ring memory on socket 0" in log
    assert "--socket-limit" in log
