# SPDX-License-Identifier: BSD-3-Clause
"""Which part of the project may use which. Each check lists the (user, used) pairs that may not."""

import os
import re

from project.structure.build_record import stem

DRIVER = "drivers/net/mlxring/"

# The first folder that fits gives a file its part.
PARTS = {
    "lib/mlxsim/include/": "model interface",
    "lib/mlxsim/": "model",
    "app/mlxsim/": "model",
    "app/launch/": "launching",
    "lib/mlxring/": "library",
    DRIVER: "driver",
    "app/": "programs",
    "examples/": "programs",
    "test/": "tests",
}

# Libraries outside the tree, by their stems. DPDK 23.11 split librte_log from EAL.
FOREIGN_LIBRARIES = {
    "librte_(eal|log)": "EAL",
    "librte_.*": "DPDK",
    "libibverbs|libmlx[45]": "verbs",
}

# What each part may use, besides itself and the system. Tests may use anything. "unplaced" is the
# rest of the tree, where DPDK's driver headers can be.
BELOW_DRIVER = {"library", "EAL", "ethdev", "DPDK", "verbs", "unplaced"}
MAY_USE = {
    "launching": set(),
    "model": {"model interface", "launching"},
    "library": {"EAL", "unplaced"},
    "verbs adapters": {"library", "EAL", "verbs", "unplaced"},
    "driver": BELOW_DRIVER,
    "programs": BELOW_DRIVER | {"driver", "verbs adapters", "model interface", "launching"},
}

BURST_SOURCE = re.compile(DRIVER + r"mlx[45]/[rt]x[^/]*\.c")
# By name, since an inline function belongs to no library.
NOT_IN_A_BURST = re.compile("|".join([
    r"(_?ibv|verbs|mlx[45]dv)_.*",
    r"(pthread|sem|mtx|cnd)_.*|rte_(spin|rw|ticket|mcs|pf|seq)lock_.*",
    r"(rte_)?([mcz]|re)alloc(_socket|array)?|(rte_)?free|aligned_alloc|(posix_)?memalign|strn?dup",
    r"mmap(64)?|munmap|rte_memzone_.*|mlxring_(?!srq_).*",
    r"rte_v?log|.*printf(_chk)?|f?put[sc]|putchar|fwrite|perror|v?(syslog|warnx?|errx?)",
    r"mx_(verbs|pin)_failed",
]))


def part_in_tree(name):
    return next((part for folder, part in PARTS.items() if name.startswith(folder)), "unplaced")


def part_of_header(name):
    # DPDK installs the headers of all its libraries into one folder, which need not be its own.
    # Each of them includes one whose name starts with rte_.
    if re.match("rte_ethdev|rte_flow|ethdev_", os.path.basename(name)):
        return "ethdev"
    if os.path.basename(name).startswith("rte_"):
        return "EAL"
    if "/infiniband/" in name:
        return "verbs"
    return "system" if os.path.isabs(name) else part_in_tree(name)


def part_of_output(build, path):
    """Meson keeps the objects of a target in a folder that is named after it."""
    name = str(path.relative_to(build.folder))
    return "verbs adapters" if "/libmlxring_verbs." in name else part_in_tree(name)


def part_of_library(build, name):
    for binary in build.binaries:
        if binary.is_library and stem(binary.name) == name:
            return part_of_output(build, binary.path)
    return next((part for pattern, part in FOREIGN_LIBRARIES.items()
                 if re.fullmatch(pattern, name)), "system")


def may_use(user, used):
    return user not in MAY_USE or used in (user, "system") or used in MAY_USE[user]


def part_of_unit(build, unit):
    """The verbs adapters have a target of their own, but no folder."""
    part = part_in_tree(unit.source)
    return part_of_output(build, unit.path) if part == "library" else part


def wrong_includes(build):
    return {(unit.source, header) for unit in build.units
            for user in [part_of_unit(build, unit)] for header in unit.headers
            if not may_use(user, part_of_header(header))}


def checked_binaries(build):
    parts = ((binary, part_of_output(build, binary.path)) for binary in build.binaries)
    return [(binary, part) for binary, part in parts if part in MAY_USE]


def wrong_links(build):
    return {(binary.name, library) for binary, user in checked_binaries(build)
            for library in binary.needed() if not may_use(user, part_of_library(build, library))}


def wrong_symbols(build):
    """A module's or a weak reference needs no DT_NEEDED. One allowed definer is enough, since the
    model also exports functions of libc."""
    return {(binary.name, symbol) for binary, user in checked_binaries(build)
            for symbol in binary.undefined() & build.definers.keys()
            if not any(may_use(user, part_of_library(build, library))
                       for library in build.definers[symbol])}


def burst_units(build):
    return [unit for unit in build.units if BURST_SOURCE.fullmatch(unit.source)]


def wrong_burst_calls(build):
    """Direct calls only: a burst function leaves its usual path by a call to another file."""
    return {(unit.source, function) for unit in burst_units(build)
            for function in unit.called() | unit.described() if NOT_IN_A_BURST.fullmatch(function)}
