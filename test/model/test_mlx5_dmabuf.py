# SPDX-License-Identifier: BSD-3-Clause
"""The dma-buf heap, GPU memory, and umems and MRs on both, through libmlx5."""

import errno
import os

import pytest

from model import devx_script as d
from model.devx_script import ECHO, FINISH, POST, SEND, run
from support import harness

PAGE = 4096
RINGS = 25 * PAGE
SIZE = RINGS + 3 * PAGE
ALLOC = f"heap_alloc {SIZE} {os.O_RDWR} 0"


def start(offset=0, length=RINGS, access=1):
    return d.START.replace("open", f"open {ALLOC} dmabuf_umem {offset} {length} {access}", 1)


@pytest.mark.parametrize("length, flags, expected", [
    (1, os.O_RDWR, (PAGE, 0, 0)),
    (PAGE + 1, os.O_RDWR | os.O_CLOEXEC, (2 * PAGE, 1, 0)),
    (PAGE, os.O_RDONLY, (PAGE, 0, errno.EACCES)),
])
def test_a_buffer_has_whole_pages_and_the_flags_asked_for(length, flags, expected):
    outcome = run(f"heap_alloc {length} {flags} 0")
    assert outcome.values("buffer", "size", "cloexec", "map_errno") == [expected]


@pytest.mark.parametrize("words", ["0 2 0", f"1 {os.O_NONBLOCK} 0", "1 2 1"])
def test_the_heap_refuses(words):
    assert run(f"heap_alloc {words}").one("heap_alloc").errno == errno.EINVAL


def test_a_sync_needs_a_direction():
    outcome = run(f"{ALLOC} dmabuf_sync 3 dmabuf_sync 7 dmabuf_sync 4 dmabuf_sync 11")
    assert outcome.values("sync", "errno") == [0, 0, errno.EINVAL, errno.EINVAL]


@pytest.mark.parametrize("offset", [0, 3 * PAGE])
def test_rings_work_at_an_offset_and_show_in_the_programs_mapping(offset):
    def rings(outcome):
        return [each for each in outcome.values("region", "kind", "offset", "length")
                if 0 <= each[1] < RINGS]

    outcome = run(f"{start(offset)} dmabuf_drop descriptor {ECHO} regions")
    assert outcome.values("rx_cq", "data") == [d.payload(60)]
    assert len(rings(outcome)) == 13
    assert sorted(rings(outcome)) == sorted(rings(run(f"{d.START} regions")))


def test_the_umem_holds_the_buffer_until_it_goes():
    outcome = run(f"{start()} {POST} {SEND} ring sq0 dmabuf_drop mapping dmabuf_drop descriptor "
                  f"step dmabuf_census {d.TEARDOWN} dmabuf_census counters")
    assert outcome.values("census", "mappings", "unmapped") == [(1, 13), (0, 0)]
    assert outcome.values("counters", "rx_frames", "objects") == [(1, 0)]


@pytest.mark.parametrize("script, error", [
    (f"{ALLOC} dmabuf_umem 0 {SIZE} 1", 0),
    (f"heap_alloc {PAGE} {os.O_RDONLY} 0 dmabuf_umem 0 {PAGE} 1", 0),
    (f"{ALLOC} dmabuf_umem 0 {SIZE + 1} 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_umem {PAGE} {SIZE} 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_umem {2**64 - PAGE} {2 * PAGE} 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_umem 0 0 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_umem 0 {SIZE} 2", errno.EINVAL),
    (f"{ALLOC} dmabuf_drop descriptor dmabuf_umem 0 {SIZE} 1", errno.EBADF),
    (f"memfd {SIZE} dmabuf_umem 0 {SIZE} 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_pin mr", errno.EFAULT),
    (f"{ALLOC} dmabuf_pin umem", errno.EFAULT),
    (f"memfd {SIZE} dmabuf_pin umem", 0),
    (f"{ALLOC} dmabuf_mr 8 {SIZE - 8} {2**40 + 8} 1", 0),
    (f"{ALLOC} dmabuf_mr 8 {PAGE} {2**40} 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_mr {PAGE} {SIZE} 0 1", errno.EINVAL),
    (f"{ALLOC} dmabuf_mr 0 {SIZE} 0 32", errno.EINVAL),
    (f"memfd {SIZE} dmabuf_mr 0 {SIZE} 0 1", errno.EINVAL),
    ("gpu peer 65536 dmabuf_pin mr", 0),
    ("gpu dmabuf 65536 dmabuf_pin mr", errno.EFAULT),
    ("gpu dmabuf 65536 dmabuf_mr 0 65536 0 1", 0),
])
def test_registration(script, error):
    assert run(f"open {script}").one("register").errno == error


@pytest.mark.parametrize("umem, rule", [
    ({"length": RINGS - PAGE}, "dma-out-of-bounds"), ({"offset": 64}, "misaligned"),
    ({"access": 0}, "wrong-key")])
def test_the_rules_of_any_umem_hold(umem, rule):
    assert run(f"{start(**umem)} {FINISH}", breaks=rule).one("refused").part == "tx_cq"


def test_a_dmabuf_is_not_locked_memory():
    limit = ["prlimit", f"--memlock={2 * PAGE}", *harness.without("ipc_lock")]
    outcome = run(f"open {ALLOC} dmabuf_umem 0 {SIZE} 1 register umem 2 1 rw register umem 1 1 rw",
                  prefix=limit)
    assert outcome.values("register", "errno") == [0, 0, errno.ENOMEM]
