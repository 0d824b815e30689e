# SPDX-License-Identifier: BSD-3-Clause
"""The installed libmlx4 and libmlx5 take their rings from libmlxring_verbs, on the model."""

import collections
import re

import pytest

from support import c_cases, harness
from support.harness import families

every_attachment = pytest.mark.parametrize(
    "nic, mode", [("cx3", "context"), ("cx5", "context"), ("cx5", "domain")])
both_page_sizes = pytest.mark.parametrize(
    "huge", [pytest.param(True, marks=pytest.mark.hugepages), False], ids=["huge", "no-huge"])


def run(name, nic, mode="context", huge=None):
    return c_cases.run("library/verbs/allocators", name, mode, eal=harness.eal_args(huge=huge),
                       nics=[nic], step=True)


def run_plain(*arguments, nic="cx3", **keywords):
    return harness.run_on_model([harness.built("test/library/verbs/plain"), *arguments], nics=[nic],
                                step=True, **keywords)


@both_page_sizes
@every_attachment
def test_rings_lie_in_memzones(nic, mode, huge):
    log = run("rings_lie_in_memzones", nic, mode, huge)
    assert "cannot detach while buffers are in use" in log
    # The empty half of a QP must come and go in silence.
    assert "is not from this allocator" not in log


@both_page_sizes
@every_attachment
def test_plain_program_with_fork_protection(nic, mode, huge):
    result = run_plain(mode, *([] if huge else ["--no-huge --no-shconf -m 64"]), nic=nic)
    assert "passed" in result.stdout
    assert "EAL has not been started; call mlxring_verbs_start_eal()" in result.stderr


@pytest.mark.hugepages
def test_loading_the_library_makes_hugepages_safe(monkeypatch):
    monkeypatch.delenv("RDMAV_HUGEPAGES_SAFE", raising=False)
    assert "passed" in run_plain("register").stdout
    without = run_plain("register", env={"PLAIN_WITHOUT_HUGEPAGES_SAFE": "1"}, check=False)
    assert "mr != NULL is 0" in without.stderr


@pytest.mark.parametrize("options, message", [
    ("--no-such-option", 'cannot start EAL with "--no-such-option"'),
    ("-v " * 70, "too many EAL options"),
    ("--file-prefix " + "x" * 1024, "too many EAL options"),
], ids=["unknown", "many", "long"])
def test_bad_eal_options(options, message):
    result = run_plain("context", options, check=False)
    assert result.returncode == 1
    assert message in result.stderr


@every_attachment
def test_queue_fails_cleanly_without_memory(nic, mode):
    assert "raise -m" in run("queue_fails_cleanly_without_memory", nic, mode, huge=False)


@families
@pytest.mark.parametrize("name", ["doorbell_page_outlives_its_queue",
                                  "detaching_restores_the_provider"])
def test_context(name, nic):
    run(name, nic)


def test_mlx4_misuse_is_reported():
    log = run("mlx4_misuse_is_reported", "cx3")
    assert "needs mlx5; use mlxring_verbs_attach()" in log
    assert "call mlxring_verbs_attach() before creating any queue" in log


def test_large_alignment_is_left_to_the_provider():
    log = run("large_alignment_is_left_to_the_provider", "cx5", "domain")
    assert "the heap's limit is 32768; leaving it to the provider" in log
    assert "is not from this allocator" not in log


def listed_buffers(nic, mode):
    log = run("buffers_are_listed", nic, mode)
    return collections.Counter(re.findall(r"^buffer: (.*)", log, re.MULTILINE))


@pytest.mark.hugepages
def test_domain_applies_each_kinds_policy(monkeypatch):
    monkeypatch.setenv("MLX_CQ_ALLOC_TYPE", "anon")
    monkeypatch.setenv("MLX_RWQ_ALLOC_TYPE", "huge")
    assert listed_buffers("cx5", "domain") == {
        "mlx5_0 cq, cq, anon": 1,
        "mlx5_0 wq, rq, huge": 1,
        "mlx5_0 srq, srq, contig": 1,
        "mlx5_0 qp, sq, eal": 3,  # two SQs and one RQ
        "mlx5_0 doorbell, doorbell, eal": 5,
    }


def test_context_has_one_policy(monkeypatch):
    monkeypatch.setenv("MLX_MR_ALLOC_TYPE", "anon")
    # Five rings, and a doorbell page each for CQs and for receive queues.
    assert listed_buffers("cx3", "context") == {"mlx4_0 verbs, other, anon": 7}
