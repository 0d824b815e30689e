# SPDX-License-Identifier: BSD-3-Clause
"""What the kernel says about another process's memory."""

import dataclasses
import functools
import mmap
import re
import struct
from pathlib import Path

import pytest

PAGE = mmap.PAGESIZE
CAP_SYS_ADMIN = 21
MAP_HUGETLB = 0x40000
DMABUF_NAMES = ("/dmabuf:", "/memfd:mlxsim-dmabuf")


def is_admin():
    status = Path("/proc/self/status").read_text()
    return bool(int(re.search(r"CapEff:\s*(\w+)", status)[1], 16) >> CAP_SYS_ADMIN & 1)


needs_admin = pytest.mark.skipif(
    not is_admin(), reason="mounts and physical addresses need CAP_SYS_ADMIN; run as root")


@functools.cache
def hugepages_can_be_inherited_again():
    """Some kernels answer MADV_DOFORK on hugetlb memory with EINVAL."""
    with mmap.mmap(-1, 2 << 20, mmap.MAP_SHARED | MAP_HUGETLB) as page:
        try:
            page.madvise(mmap.MADV_DOFORK)
        except OSError:
            return False
    return True


@dataclasses.dataclass(frozen=True)
class Mapping:
    start: int
    end: int
    path: str
    page_size: int
    flags: frozenset

    @property
    def backing(self):
        if "ht" in self.flags:
            return "hugetlb"
        if self.path.startswith(DMABUF_NAMES):
            return "dmabuf"
        return "file" if self.path.startswith("/") else "anonymous"


def mappings(pid):
    entries = re.findall(
        r"^([0-9a-f]+)-([0-9a-f]+) \S+ \S+ \S+ \d+ *(.*)\n(?:.*\n)*?KernelPageSize: *(\d+) kB\n"
        r"(?:.*\n)*?VmFlags: (.*)", Path(f"/proc/{pid}/smaps").read_text(), re.MULTILINE)
    return [Mapping(int(start, 16), int(end, 16), path, int(size) << 10, frozenset(flags.split()))
            for start, end, path, size, flags in entries]


def descriptors(pid):
    return [str(link.readlink()) for link in Path(f"/proc/{pid}/fd").iterdir()]


def read(pid, addr, length):
    with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
        memory.seek(addr)
        return memory.read(length)


def page_frames(pid, addr, length):
    """The physical page behind each base page (Documentation/admin-guide/mm/pagemap.rst)."""
    count = (addr + length - 1) // PAGE - addr // PAGE + 1
    with open(f"/proc/{pid}/pagemap", "rb", buffering=0) as pagemap:
        pagemap.seek(addr // PAGE * 8)
        entries = struct.unpack(f"{count}Q", pagemap.read(count * 8))
    frames = [entry & (1 << 55) - 1 for entry in entries]
    assert all(entry >> 63 for entry in entries) and all(frames)
    return frames
