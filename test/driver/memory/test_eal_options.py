# SPDX-License-Identifier: BSD-3-Clause
"""testpmd forwards under each of EAL's memory options, with its rings where the option says."""

import json
import os
import re
from pathlib import Path

import pytest

from driver.memory.forwarder import HUGE_ZONE, SMALL_ZONE, forwarder, memory_of
from support import harness, kernel_view, private_hugetlbfs, traffic_runner
from support.harness import families
from support.kernel_view import PAGE, needs_admin
from support.releases import FIRST_LIST, PAGE_NUMBER

PREFIX = "matrix"
BASE = 0x2000000000
PAGE_FILE = rf"/first/{PREFIX}map_{PAGE_NUMBER}$"

hugepages = pytest.mark.hugepages
iova_modes = pytest.mark.parametrize("mode", [pytest.param("pa", marks=needs_admin), "va"])


def check_rings(snapshot, memory, path):
    for ring in snapshot.rings:
        assert memory_of(ring) == memory
        assert all(re.search(path, mapping.path) for mapping in ring.mappings)


def run(folder, nic, options, memory, path, **settings):
    with forwarder(folder, nic, options, **settings) as port:
        running = port.forward()
        check_rings(running, memory, path)
        port.close(running)
    assert not port.log()
    return running


def run_mounted(folder, nic, options, path=PAGE_FILE):
    wrapper = private_hugetlbfs.wrapper([folder / "first", folder / "second"])
    running = run(folder, nic, [f"--file-prefix={PREFIX}", *options], HUGE_ZONE, path,
                  wrapper=wrapper)
    assert str(folder) not in Path("/proc/self/mounts").read_text()
    return running


def hugetlb_mib(snapshot):
    return sum(each.end - each.start for each in snapshot.mappings
               if each.backing == "hugetlb") >> 20


@hugepages
@needs_admin
@families
@pytest.mark.parametrize("options, path", [pytest.param(*row, id=row[0] or "default") for row in [
    ("", PAGE_FILE),
    ("--single-file-segments", rf"/first/{PREFIX}map_\d$"),
    ("--huge-unlink", rf"/first/{PREFIX}map_{PAGE_NUMBER} \(deleted\)$"),
    ("--match-allocations", PAGE_FILE),
]])
def test_on_hugetlbfs(tmp_path, nic, options, path):
    running = run_mounted(tmp_path, nic, options.split(), path)
    files = {each.path for each in running.mappings if each.backing == "hugetlb"}
    assert len(files) == (1 if "single" in options else hugetlb_mib(running) // 2)


@hugepages
@needs_admin
@families
@pytest.mark.parametrize("options", ["-m 64", "--socket-mem=64",
                                     "--legacy-mem -m 64 --iova-mode=va"])
def test_preallocated(tmp_path, nic, options):
    path = rf"/first/{PREFIX}map_\d+$" if "legacy" in options else PAGE_FILE
    assert hugetlb_mib(run_mounted(tmp_path, nic, options.split(), path)) == 64


@hugepages
@needs_admin
@families
def test_legacy_memory_with_physical_addresses(tmp_path, nic):
    # In this mode an allocation needs physically adjacent pages. testpmd's own port table takes
    # several, so it starts only by luck. The traffic program and a segment need only one.
    eal = ["-l", str(min(os.sched_getaffinity(0))), "--no-telemetry", f"--file-prefix={PREFIX}",
           "--legacy-mem", "-m", "64", "--iova-mode=pa", *harness.MLXRING.load_args]
    command = traffic_runner.command(eal, [harness.MLXRING.device()], count=10000)
    result = harness.run([*private_hugetlbfs.wrapper([tmp_path / "first"]),
                          *harness.on_model(command, nics=[nic], step=True)],
                         env={"RUNTIME_DIRECTORY": str(tmp_path)})
    report = json.loads(result.stdout)
    assert report["passed"] and report["received"] == 10000
    assert report["rings"] and not any(report["after_close"].values())
    for ring in report["rings"]:
        assert ring["memzone"].startswith("mlxring_seg")
        assert ring["page_size"] == harness.HUGEPAGE_SIZE


@hugepages
@needs_admin
@families
def test_socket_limit(tmp_path, nic):
    assert hugetlb_mib(run_mounted(tmp_path, nic, ["--socket-limit=32"])) <= 32


@hugepages
@needs_admin
@families
def test_huge_dir(tmp_path, nic):
    run_mounted(tmp_path, nic, [f"--huge-dir={tmp_path}/second"],
                PAGE_FILE.replace("first", "second"))


@hugepages
@needs_admin
@families
def test_base_virtaddr(tmp_path, nic):
    running = run_mounted(tmp_path, nic, [f"--base-virtaddr={BASE:#x}"])
    assert all(BASE <= ring.addr < 2 * BASE for ring in running.rings)


@hugepages
@needs_admin
@families
@pytest.mark.parametrize("mode", ["pa", "va"])
def test_iova_mode(tmp_path, nic, mode):
    assert run_mounted(tmp_path, nic, [f"--iova-mode={mode}"]).iova_mode == mode


@hugepages
@needs_admin
@families
def test_huge_unlink_never_over_dirty_pages(tmp_path, nic):
    mount = tmp_path / "first"
    wrapper = private_hugetlbfs.wrapper(
        [mount], [mount / f"{PREFIX}map_{FIRST_LIST}{n}" for n in range(32)])
    options = [f"--file-prefix={PREFIX}", "--huge-unlink=never"]
    with forwarder(tmp_path, nic, options, wrapper=wrapper) as port:
        running = port.forward()
        check_rings(running, HUGE_ZONE, PAGE_FILE)
        # The chunks that no ring took show what the others held.
        for zone in running.segments:
            assert kernel_view.read(running.pid, zone.addr + zone.length - PAGE, PAGE) == \
                private_hugetlbfs.DIRT * PAGE
        port.close(running)
    assert not port.log()


@hugepages
@families
@pytest.mark.parametrize("options", ["--in-memory", "--in-memory --single-file-segments"])
def test_in_memory(tmp_path, nic, options):
    run(tmp_path, nic, options.split(), HUGE_ZONE, "^/memfd:seg_")


@families
def test_no_huge(tmp_path, nic):
    running = run(tmp_path, nic, ["--no-huge", "-m", "64"], SMALL_ZONE, "^/memfd:nohuge")
    assert hugetlb_mib(running) == 0


@hugepages
@families
@iova_modes
@pytest.mark.parametrize("pool, backing, path, zone", [pytest.param(*row, id=row[0]) for row in [
    ("native", "hugetlb", "/memfd:seg_", r"MP_mb_pool_0_\d+"),
    ("anon", "file", "/dev/zero", None),  # shared anonymous memory
    ("xmem", "anonymous", "", r"MP_mb_pool_0_\d+"),
    ("xmemhuge", "hugetlb", "/anon_hugepage", r"MP_mb_pool_0_\d+"),
    ("xbuf", "hugetlb", "/memfd:seg_", r"MP_mb_pool_0_xb_\d+"),
]])
def test_mp_alloc(tmp_path, nic, mode, pool, backing, path, zone):
    running = run(tmp_path, nic, ["--in-memory", f"--iova-mode={mode}"], HUGE_ZONE, "^/memfd:seg_",
                  app_args=[f"--mp-alloc={pool}"])
    assert running.iova_mode == mode
    for region in running.of("mr"):
        assert bool(region.zones) == bool(zone)
        assert all(re.fullmatch(zone, each.name) for each in region.zones)
        for mapping in region.mappings:
            assert mapping.backing == backing and mapping.path.startswith(path)
