# SPDX-License-Identifier: BSD-3-Clause
"""testpmd forwards under each allocation policy, and the kernel confirms what the rings got."""

import pytest

from driver.memory.forwarder import (ANONYMOUS, DMABUF, HUGE_ZONE, PORT, SMALL_ZONE,
                                     check_fallbacks, forwarder, memory_of)
from support import kernel_view
from support.harness import families

HUGE, NO_HUGE = ["--in-memory"], ["--no-huge", "--no-shconf", "-m", "64"]
PHYSICAL = [*HUGE, "--iova-mode=pa"]
VARIABLES = {"cq": "MLX_CQ", "sq": "MLX_QP", "rq": "MLX_RWQ", "srq": "MLX_SRQ"}
SHARED = {"devargs": "srq=list", "app_args": ["--rxq-share"]}

# What memory_of() says, and whether the ring has its memzone or mapping to itself.
SEGMENT, BLOCKS = (*HUGE_ZONE, False), (*HUGE_ZONE, True)
SMALL_SEGMENT, SMALL_BLOCKS = (*SMALL_ZONE, False), (*SMALL_ZONE, True)
ANON, HEAP_BUFFER = (*ANONYMOUS, True), (*DMABUF, True)
SEGMENT_SIZE = 63 * 32768

ON_HUGEPAGES = {"eal": SEGMENT, "huge": SEGMENT, "contig": BLOCKS, "anon": ANON,
                "prefer_huge": SEGMENT, "prefer_contig": BLOCKS, "all": SEGMENT,
                "dmabuf": HEAP_BUFFER}

hugepages = pytest.mark.hugepages
each_policy = pytest.mark.parametrize("nic, policy", [
    (nic, policy) for nic in ("cx5", "cx3") for policy in ON_HUGEPAGES
    if (nic, policy) != ("cx3", "dmabuf")])


def placement(ring):
    return (*memory_of(ring), ring.zone is None or ring.zone.length != SEGMENT_SIZE)


def run(folder, nic, memory, usual, exceptions=None, **settings):
    """Every ring must be in the usual memory, unless its kind is an exception. Returns the log."""
    exceptions = exceptions or {}
    with forwarder(folder, nic, memory, **settings) as port:
        running = port.forward()
        assert set(exceptions) <= {ring.kind for ring in running.rings}
        for ring in running.rings:
            assert placement(ring) == exceptions.get(ring.kind, usual), ring.kind
        port.close(running)
    return port.log()


def alloc_types(policy, kinds=VARIABLES):
    return {f"{VARIABLES[kind]}_ALLOC_TYPE": policy for kind in kinds}


@hugepages
@each_policy
def test_a_devarg_chooses_the_memory_of_every_ring(tmp_path, nic, policy):
    assert not run(tmp_path, nic, HUGE, ON_HUGEPAGES[policy], devargs=f"alloc={policy}")


@hugepages
@each_policy
def test_variables_choose_the_memory_of_every_ring(tmp_path, nic, policy):
    # No variable covers doorbell records.
    assert not run(tmp_path, nic, HUGE, ON_HUGEPAGES[policy], {"db": SEGMENT},
                   env=alloc_types(policy.upper()))


@families
@pytest.mark.parametrize("kind", ["cq", "sq", "rq", "srq", "db"])
def test_one_kind_by_devarg(tmp_path, nic, kind):
    settings = dict(SHARED) if kind == "srq" else {"devargs": ""}
    settings["devargs"] = f"alloc=Contig,alloc_{kind}=ANON,{settings['devargs']}".rstrip(",")
    assert not run(tmp_path, nic, NO_HUGE, SMALL_BLOCKS, {kind: ANON}, **settings)


@families
@pytest.mark.parametrize("kind", VARIABLES)
def test_one_kind_by_variable(tmp_path, nic, kind):
    assert not run(tmp_path, nic, NO_HUGE, SMALL_SEGMENT, {kind: ANON},
                   env=alloc_types("anon", [kind]), **(SHARED if kind == "srq" else {}))


@hugepages
@pytest.mark.parametrize("ring", ["cyclic", "list"])
def test_four_kinds_of_memory_in_one_port(tmp_path, ring):
    devargs = f"srq={ring},alloc_srq=dmabuf,alloc_cq=contig,alloc_db=anon"
    assert not run(tmp_path, "cx5", HUGE, SEGMENT, {"srq": HEAP_BUFFER, "cq": BLOCKS, "db": ANON},
                   devargs=devargs, app_args=["--rxq-share"])


@families
@pytest.mark.parametrize("devargs, usual, exceptions", [
    ("alloc=eal", SMALL_SEGMENT, {}),
    ("alloc_cq=contig", ANON, {"cq": SMALL_BLOCKS, "db": SMALL_SEGMENT})], ids=["all", "one"])
def test_a_devarg_wins_over_a_variable(tmp_path, nic, devargs, usual, exceptions):
    assert not run(tmp_path, nic, NO_HUGE, usual, exceptions, devargs=devargs,
                   env=alloc_types("anon"))


@families
@pytest.mark.parametrize("policy, got, memory", [("prefer_huge", "anon", ANON),
                                                 ("all", "contig", SMALL_BLOCKS)])
def test_fallback_without_hugepages(tmp_path, nic, policy, got, memory):
    log = run(tmp_path, nic, NO_HUGE, memory, devargs=f"alloc={policy}")
    check_fallbacks(log, ["cq", "sq", "rq", "doorbell"], "huge", got)


@families
def test_huge_does_not_fall_back(tmp_path, nic):
    with forwarder(tmp_path, nic, NO_HUGE, "alloc_sq=huge", ["--disable-device-start"]) as port:
        before = port.snapshot()
        assert f"Fail to start port {PORT}" in port.pmd.command(f"port start {PORT}")
        after = port.snapshot()
    assert after.segments == before.segments == []
    (line,) = port.log()
    assert "bytes of sq" in line and "drop --no-huge" in line


def is_contiguous(pid, zone, block):
    frames = kernel_view.page_frames(pid, zone.addr, zone.length)
    pages = block // kernel_view.PAGE
    return all(frame == frames[n - n % pages] + n % pages for n, frame in enumerate(frames))


def assert_no_complaint_about_rings(port):
    """A Tx ring that is larger than the pool earns a warning of its own."""
    assert not [line for line in port.log() if "until Rx starves" not in line]


@hugepages
@kernel_view.needs_admin
@pytest.mark.parametrize("nic, descriptors, order", [
    ("cx5", 8192, 17), ("cx5", 32768, 20), ("cx3", 8192, 17), ("cx3", 8192, 19)])
def test_the_variables_set_the_size_of_contiguous_blocks(tmp_path, nic, descriptors, order):
    env = {f"MLX_QP_{end}_LOG2_CONTIG_BSIZE": str(order) for end in ("MIN", "MAX")}
    with forwarder(tmp_path, nic, PHYSICAL, "alloc=contig", [f"--txd={descriptors}"],
                   env=env) as port:
        running = port.forward()
        for ring in running.rings:
            assert placement(ring) == BLOCKS
            block = 1 << order if ring.kind == "sq" else ring.zone.length
            assert is_contiguous(running.pid, ring.zone, block)
            if ring.kind == "sq":
                assert ring.zone.length > block and ring.zone.addr % block == 0
        port.close(running)
    assert_no_complaint_about_rings(port)


@hugepages
@kernel_view.needs_admin
def test_a_ring_that_spans_hugepages_is_whole_or_in_halves(tmp_path):
    with forwarder(tmp_path, "cx5", PHYSICAL, "alloc=contig", ["--txd=32768"]) as port:
        running = port.forward()
        (sq,) = running.of("sq")
        assert sq.length == 2 << 20
        # Whether two adjacent pages can be had is up to the kernel. Half of one always can.
        assert is_contiguous(running.pid, sq.zone, 2 << 20) or sq.addr % (1 << 20) == 0
        assert is_contiguous(running.pid, sq.zone, 1 << 20)
        port.close(running)
    assert_no_complaint_about_rings(port)
