# SPDX-License-Identifier: BSD-3-Clause
"""libmlxring, through its public header."""

import pytest

import c_cases
import harness

NEED_HUGEPAGES = {"usual_segment_costs_one_hugepage", "exhaustion_is_reported_and_recoverable"}


@pytest.mark.parametrize(
    "name", sorted(set(c_cases.names("unit/heap.c", "unit/rings.c")) - NEED_HUGEPAGES))
def test_case(name):
    c_cases.run("unit/unit", name)


@pytest.mark.parametrize("seed", ["1", "2"])
@pytest.mark.parametrize("name", c_cases.names("unit/first_fit.c", "unit/srq.c"))
def test_property(name, seed):
    # Preallocated memory makes the many segments that come and go cheap.
    c_cases.run("unit/unit", name, seed, eal=harness.eal_args(huge=False))


@pytest.mark.hugepages
def test_usual_segment_costs_one_hugepage():
    c_cases.run("unit/unit", "usual_segment_costs_one_hugepage")


@pytest.mark.hugepages
def test_exhaustion_names_size_socket_and_remedy():
    log = c_cases.run("unit/unit", "exhaustion_is_reported_and_recoverable",
                      eal=[*harness.eal_args(), "--socket-limit", "16"])
    assert "cannot reserve 2016 KiB of ring memory on socket 0" in log
    assert "--socket-limit" in log
