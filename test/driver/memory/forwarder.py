# SPDX-License-Identifier: BSD-3-Clause
"""Stock testpmd sends a capture through net_mlxring's looped cable, and records what returns."""

import contextlib
import json
import os
import random
import re
import socket
import struct
import types

from support import harness, kernel_view, logs
from support.testpmd import Testpmd

# The cable has no flow control. With more descriptors than frames, no delay can lose one.
FRAMES, DESCRIPTORS = 500, 1024
PCAP_PORT, PORT = 0, 1
PCAP_HEADER, PCAP_RECORD = struct.Struct("IHHiIII"), struct.Struct("IIII")
RING_KINDS = ("cq", "sq", "rq", "srq", "db")
SEGMENT_PREFIX = "mlxring_seg_"


def make_frames():
    rng = random.Random(1)
    header = bytes.fromhex(harness.mac_address(0).replace(":", "") + "020000000001" + "88b5")
    lengths = [60, 1514, *(rng.randint(60, 1514) for _ in range(FRAMES - 2))]
    return [header + rng.randbytes(length - len(header)) for length in lengths]


def write_pcap(path, frames):
    records = (PCAP_RECORD.pack(0, 0, len(frame), len(frame)) + frame for frame in frames)
    path.write_bytes(PCAP_HEADER.pack(0xa1b2c3d4, 2, 4, 0, 0, 65535, 1) + b"".join(records))


def read_pcap(path):
    data, offset, frames = path.read_bytes(), PCAP_HEADER.size, []
    while offset < len(data):
        length = PCAP_RECORD.unpack_from(data, offset)[2]
        offset += PCAP_RECORD.size + length
        frames.append(data[offset - length:offset])
    return frames


def is_stub(region, regions):
    """libmlx4 gives a QP that only sends an RQ of one entry, which follows its SQ in one buffer."""
    return region.kind == "rq" and region.length < DESCRIPTORS and any(
        other.kind == "sq" and other.addr + other.length == region.addr for other in regions)


class Snapshot:
    """The device's regions, each with the memzone (or None) and the mappings that hold it."""

    def __init__(self, line):
        report = json.loads(line, object_hook=lambda fields: types.SimpleNamespace(**fields))
        self.pid, self.iova_mode, self.objects = report.pid, report.iova_mode, report.objects
        self.regions = [region for region in report.regions if not is_stub(region, report.regions)]
        self.segments = [zone for zone in report.zones if zone.name.startswith(SEGMENT_PREFIX)]
        self.mappings = kernel_view.mappings(self.pid)
        for region in self.regions:
            start, end = region.addr, region.addr + region.length
            region.zones = [zone for zone in report.zones
                            if zone.addr < end and start < zone.addr + zone.length]
            region.zone = next((zone for zone in region.zones
                                if zone.addr <= start and end <= zone.addr + zone.length), None)
            region.mappings = [each for each in self.mappings
                               if each.start < end and start < each.end]
            assert region.mappings

    def of(self, *kinds):
        found = [region for region in self.regions if region.kind in kinds]
        assert found
        return found

    @property
    def rings(self):
        rings = self.of(*RING_KINDS)
        assert {ring.kind for ring in rings} in ({"cq", "sq", "rq", "db"},
                                                 {"cq", "sq", "srq", "db"})
        return rings


def memory_of(region):
    """(whether it lies in a ring segment of EAL, what backs it, the size of its pages)"""
    ((backing, page_size),) = {(each.backing, each.page_size) for each in region.mappings}
    if region.zone:
        assert region.zone.page_size == page_size
    return bool(region.zone and region.zone.name.startswith(SEGMENT_PREFIX)), backing, page_size


HUGE_ZONE = (True, "hugetlb", harness.HUGEPAGE_SIZE)
SMALL_ZONE = (True, "file", kernel_view.PAGE)  # --no-huge uses one memfd
ANONYMOUS = (False, "anonymous", kernel_view.PAGE)
DMABUF = (False, "dmabuf", kernel_view.PAGE)


def check_fallbacks(log, kinds, wanted, got):
    """The log must have one line for each of these kinds of ring, and no other."""
    pattern = rf"\({wanted} memory for \d+ bytes of (\w+): .*; using {got} memory instead$"
    matches = [re.search(pattern, line) for line in log]
    assert all(matches), log
    assert sorted(match[1] for match in matches) == sorted(kinds)


class Forwarder:
    def __init__(self, pmd, inspector, folder):
        self.pmd, self._inspector, self._folder = pmd, inspector, folder

    def snapshot(self):
        self._inspector.sendall(b"?")
        with self._inspector.makefile() as answers:
            return Snapshot(answers.readline())

    def forward(self):
        """Checks every byte that comes back, and returns a snapshot of the running port."""
        assert "Driver name: net_mlxring" in self.pmd.command(f"show port info {PORT}")
        self.pmd.command("start")
        self.pmd.wait_for_packets(PORT, FRAMES)
        self.pmd.command("stop")
        assert read_pcap(self._folder / "out.pcap") == read_pcap(self._folder / "in.pcap")
        return self.snapshot()

    def close(self, running):
        """Closes the port, and checks that nothing of the snapshot's rings is left."""
        self.pmd.command(f"port stop {PORT}")
        self.pmd.command(f"port close {PORT}")
        closed = self.snapshot()
        assert (closed.objects, closed.regions, closed.segments) == (0, [], [])
        assert not [each for each in closed.mappings if each.backing == "dmabuf"]
        assert not [path for path in kernel_view.descriptors(closed.pid)
                    if path.startswith(kernel_view.DMABUF_NAMES)]
        # "dc" keeps a mapping from a child. Whatever stays at a ring's address must lose it.
        for ring in running.rings:
            assert all("dc" in each.flags for each in ring.mappings)
            for each in closed.mappings:
                if each.start <= ring.addr < each.end and "dc" in each.flags:
                    assert each.backing == "hugetlb"
                    assert not kernel_view.hugepages_can_be_inherited_again()

    def log(self):
        """What the driver and the library have said."""
        return logs.messages(self.pmd.output, logs.DRIVER, logs.LIBRARY)


@contextlib.contextmanager
def forwarder(folder, nic, memory, devargs="", app_args=(), env=None, wrapper=()):
    """memory is the list of EAL's memory options."""
    write_pcap(folder / "in.pcap", make_frames())
    plugin = harness.built("test/driver/memory/libinspector.so")
    devices = ["-d", plugin.name,
               f"--vdev=net_pcap0,rx_pcap={folder}/in.pcap,tx_pcap={folder}/out.pcap",
               *harness.MLXRING.probe_args(devargs=devargs)]
    app_args = ["--no-flush-rx", f"--rxd={DESCRIPTORS}", f"--txd={DESCRIPTORS}",
                "--total-num-mbufs=4096", *app_args]
    ours, theirs = socket.socketpair()
    ours.settimeout(harness.TIMEOUT)
    search_path = filter(None, [str(plugin.parent), os.environ.get("LD_LIBRARY_PATH")])
    env = {"INSPECTOR_FD": str(theirs.fileno()), "RUNTIME_DIRECTORY": str(folder),
           "LD_LIBRARY_PATH": os.pathsep.join(search_path), **(env or {})}
    with ours, theirs, Testpmd(devices, app_args, memory=memory, env=env, wrapper=wrapper,
                               pass_fds=[theirs.fileno()], nics=[nic]) as pmd:
        yield Forwarder(pmd, ours, folder)
