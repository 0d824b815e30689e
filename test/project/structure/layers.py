# SPDX-License-Identifier: BSD-3-Clause
"""Which file of a folder tree uses which, by an #include line or through the linker."""

import graphlib
import json
import os
import re
import shutil
from pathlib import Path

from project.structure.build_record import symbols
from support import harness


def levels(layers):
    """Each folder's level, from lists of folders that start with the lowest layer."""
    return {folder: level for level, folders in enumerate(layers) for folder in folders}


def files(root):
    return {os.path.relpath(path, root) for path in root.rglob("*.[ch]")}


def includes(root):
    """The (file, header) pairs of all #include lines. A header outside root is named as <name>."""
    pairs = set()
    for path in root.rglob("*.[ch]"):
        for name in re.findall(r'^\s*#\s*include\s*["<](.*)[">]', path.read_text(), re.MULTILINE):
            found = [place / name for place in (path.parent, root, root / "include")
                     if (place / name).exists()]
            pairs.add((os.path.relpath(path, root),
                       os.path.relpath(found[0], root) if found else f"<{name}>"))
    return pairs


def objects(root):
    """The (source, object file) pairs of the library that is built from root."""
    commands = json.loads(harness.built("compile_commands.json").read_text())
    return {(os.path.relpath(Path(entry["directory"], entry["file"]).resolve(), root),
             Path(entry["directory"], entry["output"])) for entry in commands
            if entry["output"].startswith(f"{root.relative_to(harness.ROOT)}/")}


def references(objects, not_definers=()):
    """The (source, source) pairs that the linker connects."""
    definers = {name: source for source, path in objects if source not in not_definers
                for name in symbols(path, "--defined-only", "--extern-only")}
    return {(source, definers[name]) for source, path in objects
            for name in symbols(path, "--undefined-only") if definers.get(name, source) != source}


def circle(pairs):
    """The files of one circle, if there is any."""
    sorter = graphlib.TopologicalSorter()
    for user, used in pairs:
        sorter.add(user, used)
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        return set(error.args[1])
    return set()


def copy_with_includes(root, folder, added):
    """Copies a tree, and adds a line for each (file, header) pair."""
    copy = Path(shutil.copytree(root, folder / root.name))
    for name, header in added:
        with open(copy / name, "a") as file:
            file.write(f"#include {header}\n" if "<" in header else f'#include "{header}"\n')
    return copy


def compiled(folder, calls):
    """Object files in which each source calls another, through a declaration of its own."""
    names = {source: f"function_{number}" for number, source in enumerate(calls)}
    for source, called in calls.items():
        body = f"void {names[called]}(void); {names[called]}();" if called else ""
        (folder / f"{names[source]}.c").write_text(f"void {names[source]}(void) {{ {body} }}\n")
    harness.run(["cc", "-c", *(f"{name}.c" for name in names.values())], cwd=folder)
    return {(source, folder / f"{name}.o") for source, name in names.items()}
