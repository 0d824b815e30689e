# SPDX-License-Identifier: BSD-3-Clause
"""The C cases in this folder, on the stepped model."""

import re

import pytest

from driver.memory import cases
from driver.memory.cases import PROGRAM, run
from driver.memory.forwarder import check_fallbacks
from support import c_cases, harness, logs
from support.harness import EXIT_RULE_BROKEN, families

hugepages = pytest.mark.hugepages


@families
@pytest.mark.parametrize("name", c_cases.names("driver/memory/external.c"))
def test_external_memory(name, nic):
    cases.external_memory(name, nic)


def test_a_pool_is_not_freed_while_a_start_looks_at_the_pools():
    assert not run("a_pool_is_not_freed_while_a_start_looks_at_the_pools", "cx5")


@families
def test_an_external_heap_needs_a_mapping_where_eal_has_no_events(nic):
    log = run("an_external_heap_is_added_again_at_one_address", nic,
              ["--no-huge", "--no-shconf", "-m", "64"])
    assert "which an external heap needs too" in log[0]


@hugepages
@families
@pytest.mark.parametrize("options", ["", "--single-file-segments", "--match-allocations"])
def test_the_model_catches_a_key_that_outlives_its_eal_pages(nic, options):
    name = "a_key_outlives_its_eal_pages"
    eal = harness.eal_args(memory=["--in-memory", *options.split()])
    result = harness.run_on_model(c_cases.command(PROGRAM, name, eal=eal), check=False, nics=[nic],
                                  step=True)
    assert f"{name} passed" in result.stdout
    assert logs.broken_rules(result.stderr) == ["stale-registration"]
    assert result.returncode == EXIT_RULE_BROKEN


@families
@pytest.mark.parametrize("options, option", [
    pytest.param("--in-memory --socket-limit=16", "--socket-limit", marks=hugepages),
    ("--no-huge --no-shconf -m 32", "-m")], ids=["socket-limit", "no-huge"])
def test_a_start_beyond_the_memory_limit(nic, options, option):
    cases.a_start_beyond_the_memory_limit(nic, options, option)


@families
def test_a_start_with_a_full_memzone_table(nic):
    cases.a_start_with_a_full_memzone_table(nic)


@families
@pytest.mark.parametrize("policy, first", [
    pytest.param("prefer_huge", "huge", marks=hugepages),
    pytest.param("all", "huge", marks=hugepages), ("prefer_contig", "contig")])
def test_a_fallback_lasts_only_while_memzones_lack(nic, policy, first):
    log = run("a_fallback_lasts_only_while_memzones_lack", nic, devargs=f"alloc={policy}")
    check_fallbacks(log, ["cq", "sq", "rq", "doorbell"], first, "anon")


@hugepages
@families
def test_queues_on_a_socket_without_memory(nic):
    log = run("queues_on_a_socket_without_memory", nic)
    assert len(log) == 2
    for line in log:
        assert re.search(r"\d+ bytes .* on socket [1-9]\d*\b.*--socket-mem", line)
