# SPDX-License-Identifier: BSD-3-Clause
"""What Linux's devx.c makes of a umem and of a mailbox's header."""

import errno

import pytest

from model.devx_script import ECHO, START, payload, run

EVERY_SIZE = 2 ** 64 - 4096
LOCAL_WRITE, REMOTE_ATOMIC, HUGETLB, RELAXED_ORDERING = 1, 1 << 3, 1 << 7, 1 << 20


# The rings are 16 KiB apart.
@pytest.mark.parametrize("start, pages, sizes", [
    (0, 512, 4096), (0, 512, 16384), (4, 512, EVERY_SIZE), (0, 508, EVERY_SIZE)])
def test_rings_may_lie_on_the_pages_of_their_umem(start, pages, sizes):
    script = START.replace("open", f"open umem {start} {pages} {sizes}")
    assert run(f"{script} {ECHO}").one("rx_cq").data == payload(60)


@pytest.mark.parametrize("start, pages, sizes, page_size", [
    (0, 512, EVERY_SIZE, 2 << 20), (0, 512, 32768 | 4096, 32768), (8, 504, EVERY_SIZE, 32768)])
def test_a_ring_inside_a_page_of_its_umem(start, pages, sizes, page_size):
    outcome = run(f"open umem {start} {pages} {sizes} create 1", breaks="misaligned")
    assert outcome.one("refused").part == "rx_cq"
    assert f"pages may have {page_size} bytes" in outcome.stderr


@pytest.mark.parametrize("sizes, error", [
    (0, errno.EINVAL), (2048, errno.EINVAL), (1 << 18, errno.EINVAL), (1 << 17, 0)])
def test_some_page_size_must_suit(sizes, error):
    assert run(f"open umem 0 25 {sizes}").one("register").errno == error


@pytest.mark.parametrize("sizes, error", [(4096, errno.EINVAL), (32768, errno.EINVAL), (65536, 0)])
def test_an_old_kernel_allows_no_page_below_the_processors(sizes, error):
    assert run(f"open umem 0 512 {sizes}", nic="cx5,old-umem").one("register").errno == error


@pytest.mark.parametrize("flag, error", [
    (REMOTE_ATOMIC, errno.EINVAL), (HUGETLB, errno.EINVAL), (RELAXED_ORDERING, 0)])
def test_a_umem_takes_fewer_access_flags_than_an_mr(flag, error):
    access = LOCAL_WRITE | flag
    outcome = run(f"open register mr 1 {access} rw register umem 1 {access} rw")
    assert outcome.values("register", "errno") == [0, error]


def test_a_command_for_another_function():
    refusal = run("patch tis 0x20 16 1 open create 1").one("refused")
    assert (refusal.part, refusal.errno, refusal.status) == ("tis", errno.EINVAL, 0)
