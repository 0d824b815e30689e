# SPDX-License-Identifier: BSD-3-Clause
"""Runs a command that sees only hugetlbfs mounts of its own. They go when it ends."""

import argparse
import mmap
import os
import subprocess
import sys

HUGEPAGE_SIZE = 2 << 20
# --legacy-mem maps every page that it can get while it starts, which would starve other programs.
OPTIONS = "pagesize=2M,size=128M"
DIRT = b"\xa5"


def wrapper(mounts, dirty_files=()):
    """The words that go before the command."""
    return ["unshare", "--mount", "--propagation=private", sys.executable, __file__,
            *(f"--mount={path}" for path in mounts),
            *(f"--dirty={path}" for path in dirty_files), "--"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mount", action="append", default=[])
    parser.add_argument("--dirty", action="append", default=[], help="a used page to leave there")
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()

    if os.readlink("/proc/self/ns/mnt") == os.readlink(f"/proc/{os.getppid()}/ns/mnt"):
        parser.error("this needs a mount namespace of its own; use wrapper()")
    subprocess.run(["umount", "--all", "--lazy", "--types=hugetlbfs"], check=True)
    for path in args.mount:
        os.makedirs(path)
        subprocess.run(["mount", "-t", "hugetlbfs", "-o", OPTIONS, "none", path], check=True)
    for path in args.dirty:
        with open(path, "w+b") as file:
            file.truncate(HUGEPAGE_SIZE)
            with mmap.mmap(file.fileno(), HUGEPAGE_SIZE) as page:
                page.write(DIRT * HUGEPAGE_SIZE)
    os.execvp(args.command[0], args.command)


if __name__ == "__main__":
    main()
