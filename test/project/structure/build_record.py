# SPDX-License-Identifier: BSD-3-Clause
"""What the compiler and the linker really used, read from a Meson build."""

import dataclasses
import functools
import json
import os
import re
import subprocess
from pathlib import Path

LINKED = ("shared library", "shared module", "executable")


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True,
                          env={**os.environ, "LC_ALL": "C"}).stdout


def symbols(path, *options):
    """The names that nm lists, without their versions."""
    lines = output_of("nm", "--portability", *options, path).splitlines()
    return {re.split("[ @]", line)[0] for line in lines}


def stem(library):
    """librte_eal for /usr/lib/librte_eal.so.23."""
    return Path(library).name.split(".so")[0]


@dataclasses.dataclass
class Unit:
    """An object file. A name counts from the top of the tree, or is absolute if it is outside."""

    path: Path
    source: str
    headers: set

    def called(self):
        return symbols(self.path, "--undefined-only")

    def described(self):
        """The functions in its debug information, which alone shows those that were inlined."""
        entries = output_of("readelf", "--debug-dump=info", "--dwarf-depth=2", self.path)
        return set(re.findall(r"\(DW_TAG_subprogram\)\n(?:.*DW_AT_.*\n)*?.*DW_AT_name .* (\w+)\n",
                              entries))


@dataclasses.dataclass
class Binary:
    """A library or a program."""

    path: Path
    name: str  # from the top of the build
    is_library: bool

    def needed(self):
        dynamic = output_of("readelf", "--dynamic", self.path)
        return {stem(name) for name in re.findall(r"\(NEEDED\).*\[(.*)\]", dynamic)}

    def undefined(self):
        return symbols(self.path, "--dynamic", "--undefined-only")

    def loaded(self):
        """The files that the dynamic linker brings in with it."""
        return set(re.findall(r"=> (/.*) \(0x", output_of("ldd", self.path)))


class Build:
    def __init__(self, root, folder):
        self.root, self.folder = root.resolve(), folder.resolve()
        self._name = functools.cache(self._name)
        self.units = self._read_units()
        targets = json.loads((self.folder / "meson-info/intro-targets.json").read_text())
        self.binaries = [Binary(Path(path), self._name(path), target["type"] != "executable")
                         for target in targets if target["type"] in LINKED
                         for path in target["filename"] if os.path.exists(path)]

    def _name(self, path):
        """A generated file counts as if it were beside its sources."""
        path = (self.folder / path).resolve()
        for top in self.folder, self.root:
            if path.is_relative_to(top):
                return str(path.relative_to(top))
        return str(path)

    def _read_units(self):
        log = output_of("ninja", "-C", self.folder, "-t", "deps")
        units = []
        for output, lines in re.findall(r"^(.*): #deps .*\n((?:    .*\n)+)", log, re.MULTILINE):
            source, *headers = (self._name(line.strip()) for line in lines.splitlines())
            units.append(Unit(self.folder / output, source, set(headers)))
        return units

    @functools.cached_property
    def definers(self):
        """For each symbol, the libraries that export it: the build's, and all that those load."""
        libraries = [binary for binary in self.binaries if binary.is_library]
        paths = {os.path.realpath(path) for library in libraries
                 for path in (library.path, *library.loaded())}
        found = {}
        for path in paths:
            for symbol in symbols(path, "--dynamic", "--defined-only"):
                found.setdefault(symbol, set()).add(stem(path))
        return found
