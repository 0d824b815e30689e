# SPDX-License-Identifier: BSD-3-Clause
"""libmlxring's policies, with the memory's real kind read from the kernel."""

import errno

import pytest

from support import c_cases, harness, logs

PROGRAM = "library/heap/heap"
CASES = c_cases.names("library/heap/policies.c", "library/heap/pages.c")
SMALL, HUGE = "4096", str(harness.HUGEPAGE_SIZE)
CHOICES = "eal, huge, contig, anon, prefer_huge, prefer_contig, all or dmabuf"


def report(argument="", huge=False, **variables):
    """Returns the words that follow each kind's name, and the library's log."""
    command = c_cases.command(PROGRAM, "report", argument, harness.eal_args(huge=huge))
    log = harness.run(command, env=variables).stderr
    lines = map(str.split, log.splitlines())
    got = {words[1]: words[2:] for words in lines if words[:1] == ["got"]}
    return got, logs.messages(log, logs.LIBRARY)


@pytest.mark.parametrize("name", [name for name in CASES if name != "report"])
def test_policies_and_pages_keep_their_contract(name):
    c_cases.run(PROGRAM, name)


def test_fork_protection_on_pages_that_stay_mapped():
    c_cases.run(PROGRAM, "fork_protection_is_paired", eal=harness.eal_args(huge=False))


@pytest.mark.hugepages
@pytest.mark.parametrize("policy, expected", [
    ("eal", ["eal", HUGE, "inside"]), ("HUGE", ["huge", HUGE, "inside"]),
    ("Contig", ["contig", HUGE, "inside"]), ("anon", ["anon", SMALL, "outside"]),
    ("PREFER_huge", ["huge", HUGE, "inside"]), ("prefer_contig", ["contig", HUGE, "inside"]),
    ("all", ["huge", HUGE, "inside"])])
def test_each_policy_gets_its_first_choice_of_memory(policy, expected):
    got, log = report(huge=True, MLX_CQ_ALLOC_TYPE=policy)
    assert got["cq"][:3] == expected and got["sq"][0] == "eal" and not log


@pytest.mark.parametrize("policy, argument, failed, memory", [
    ("prefer_huge", "", "huge", "anon"), ("all", "", "huge", "contig"),
    ("prefer_contig", "no-memzones", "contig", "anon"), ("all", "no-memzones", "huge", "anon")])
def test_a_fallback_is_logged_once_and_truthfully(policy, argument, failed, memory):
    got, log = report(argument, MLX_CQ_ALLOC_TYPE=policy)
    assert got["cq"][0] == memory and got["cq"][-2:] == ["fallbacks", "2"]
    (line,) = [line for line in log if " of cq" in line]
    assert f"on socket 0 ({failed} memory for 100000 bytes of cq" in line
    assert line.endswith(f"using {memory} memory instead")


@pytest.mark.parametrize("policy, argument, error, remedy", [
    ("huge", "", errno.ENOTSUP, "drop --no-huge"),
    ("contig", "no-memzones", errno.ENOSPC, "memzone table is full"),
    ("dmabuf", "", errno.ENOTSUP, "cannot register a dma-buf")])
def test_a_strict_policy_fails(policy, argument, error, remedy):
    got, log = report(argument, MLX_CQ_ALLOC_TYPE=policy)
    assert got["cq"] == ["error", str(error)] and remedy in log[0]


def test_contig_does_not_retry_what_smaller_blocks_cannot_mend():
    command = c_cases.command(PROGRAM, "report", "no-memzones", harness.eal_args(huge=False))
    # EAL complains once per attempt: for the last filler, and for each of the six kinds.
    log = harness.run(command, env={"MLX_CQ_ALLOC_TYPE": "contig"}).stderr
    assert log.count("exceeds RTE_MAX_MEMZONE") == 7


@pytest.mark.parametrize("prefix, kind", [
    ("MLX_CQ", "cq"), ("MLX_QP", "sq"), ("MLX_RWQ", "rq"), ("MLX_SRQ", "srq"), ("MLX_MR", "other")])
def test_each_kind_has_its_variables(prefix, kind):
    got, _ = report(**{f"{prefix}_ALLOC_TYPE": "contig", f"{prefix}_MAX_LOG2_CONTIG_BSIZE": "15"})
    assert [name for name, words in got.items() if words[0] != "eal"] == [kind]
    assert got[kind][3:5] == ["order", "15"]


@pytest.mark.hugepages
def test_huge_switches_set_only_the_default():
    got, _ = report(huge=True, HUGE_CQ="y", HUGE_RAW_ETH="y", MLX_QP_ALLOC_TYPE="anon")
    assert [got[kind][0] for kind in ("cq", "sq", "rq")] == ["huge", "anon", "eal"]


@pytest.mark.parametrize("on, off", [("1", "0"), ("Yes", "n"), ("TRUE", "false"), (" on\r", "Off")])
def test_huge_switches_take_the_usual_words(on, off):
    """Without hugepages, only the policy huge fails."""
    got, _ = report(HUGE_CQ=on, HUGE_RAW_ETH=off)
    assert got["cq"] == ["error", str(errno.ENOTSUP)] and got["sq"][0] == "eal"


@pytest.mark.parametrize("order", ["0xf", " 15 ", "015"])
def test_variables_as_people_type_them(order):
    got, _ = report(MLX_CQ_ALLOC_TYPE=" Contig\r", MLX_CQ_MAX_LOG2_CONTIG_BSIZE=order,
                    MLX_QP_ALLOC_TYPE=" ")
    assert got["cq"][0] == "contig" and got["cq"][3:5] == ["order", "15"] and got["sq"][0] == "eal"


@pytest.mark.parametrize("name, value, choices", [
    ("HUGE_CQ", "2M", "no or yes, false or true"), ("HUGE_RAW_ETH", "2", "false or true"),
    ("MLX_CQ_ALLOC_TYPE", "hueg", CHOICES), ("MLX_SRQ_ALLOC_TYPE", "x" * 300, CHOICES),
    ("MLX_CQ_MAX_LOG2_CONTIG_BSIZE", "16junk", "12 to 23"),
    ("MLX_CQ_MAX_LOG2_CONTIG_BSIZE", "24", "12 to 23"),
    ("MLX_QP_MIN_LOG2_CONTIG_BSIZE", "abc", "12 to 14"),
    ("MLX_QP_MIN_LOG2_CONTIG_BSIZE", "15", "12 to 14"),
    ("MLX_QP_MIN_LOG2_CONTIG_BSIZE", "4294967308", "12 to 14")])
def test_a_bad_variable_is_quoted(name, value, choices):
    got, (line,) = report(**{"MLX_QP_MAX_LOG2_CONTIG_BSIZE": "14", name: value})
    assert got == {"heap": ["error", str(errno.EINVAL)]}
    assert f'bad value "{value}" for {name}' in line and line.endswith(choices)
