# SPDX-License-Identifier: BSD-3-Clause
"""A folder of the model uses only folders of lower layers, and its files form no circle."""

import graphlib
import json
import os
import re
import shutil
from pathlib import Path

import pytest

from project.structure.build_record import symbols
from support import harness

MODEL = harness.ROOT / "lib/mlxsim"

# From the lowest up. Folders of one layer do not use each other.
LAYERS = [
    ["include", "base"],
    ["setup"],
    ["device/core", "device/frame"],
    ["device/memory", "device/fault"],
    ["device/queue", "device/wire"],
    ["device/engine", "device/mlx4", "device/mlx5"],
    ["preload/process", "preload/sysfs"],
    ["preload/netdev"],
    ["preload/uverbs"],
    ["preload/mlx4", "preload/mlx5", "preload/record"],
    ["preload/entry"],
]
LAYER_OF = {folder: level for level, folders in enumerate(LAYERS) for folder in folders}

# This file takes over functions of libc, so a call of one of its names is a call of libc.
INTERPOSER = "preload/entry/interpose.c"


def includes(root):
    """The (file, header) pairs of all #include lines. A header outside the model keeps its name."""
    pairs = set()
    for path in root.rglob("*.[ch]"):
        for name in re.findall(r'^\s*#\s*include\s*["<](.*)[">]', path.read_text(), re.MULTILINE):
            found = [place / name for place in (path.parent, root, root / "include")
                     if (place / name).exists()]
            pairs.add((os.path.relpath(path, root),
                       os.path.relpath(found[0], root) if found else f"<{name}>"))
    return pairs


def references(objects):
    """The (source, source) pairs that the linker connects. objects maps sources to object files."""
    definers = {name: source for source, path in objects.items() if source != INTERPOSER
                for name in symbols(path, "--defined-only", "--extern-only")}
    return {(source, definers[name]) for source, path in objects.items()
            for name in symbols(path, "--undefined-only") if name in definers}


def may_use(user, used):
    if used.startswith("<"):
        return user.startswith("preload/") or not used.startswith(("<rdma/", "<infiniband/"))
    own, other = os.path.dirname(user), os.path.dirname(used)
    if {os.path.basename(own), os.path.basename(other)} == {"mlx4", "mlx5"}:
        return False
    return own == other or LAYER_OF[other] < LAYER_OF[own]


def wrong(pairs):
    return {pair for pair in pairs if not may_use(*pair)}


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


@pytest.fixture(scope="module")
def objects():
    commands = json.loads(harness.built("compile_commands.json").read_text())
    return {os.path.relpath(Path(entry["directory"], entry["file"]).resolve(), MODEL):
            Path(entry["directory"], entry["output"])
            for entry in commands if entry["output"].startswith("lib/mlxsim/libmlxsim.so.p/")}


@pytest.fixture(scope="module")
def uses(objects):
    return includes(MODEL) | references(objects)


def test_every_file_is_in_a_layer_and_is_checked(objects, uses):
    files = {os.path.relpath(path, MODEL) for path in MODEL.rglob("*.[ch]")}
    assert {os.path.dirname(name) for name in files} == set(LAYER_OF)
    assert set(objects) == {name for name in files if name.endswith(".c")}
    assert {("preload/mlx5/devx.c", "device/mlx5/firmware.h"),
            ("preload/mlx5/devx.c", "device/mlx5/firmware.c")} <= uses


def test_folders_use_only_lower_layers(uses):
    assert sorted(wrong(uses)) == []


def test_files_form_no_circle(uses):
    assert circle(uses) == set()


def test_each_wrong_include_is_found(tmp_path):
    added = {
        ("device/mlx5/rq.c", "preload/uverbs/uverbs.h"),
        ("device/core/object.h", "device/memory/dma.h"),
        ("device/queue/srq.c", "device/wire/wire.h"),
        ("preload/mlx4/qp.c", "device/mlx5/layout.h"),
        ("device/mlx4/rss.c", "<rdma/mlx4-abi.h>"),
        ("setup/config.h", "<infiniband/verbs.h>"),
    }
    root = Path(shutil.copytree(MODEL, tmp_path / "model"))
    for name, header in added:
        with open(root / name, "a") as file:
            file.write(f"#include {header}\n" if "<" in header else f'#include "{header}"\n')
    assert wrong(includes(root)) == added


def compiled(folder, calls):
    """Object files in which each source calls another, through a declaration of its own."""
    names = {source: f"function_{number}" for number, source in enumerate(calls)}
    for source, called in calls.items():
        body = f"void {names[called]}(void); {names[called]}();" if called else ""
        (folder / f"{names[source]}.c").write_text(f"void {names[source]}(void) {{ {body} }}\n")
    harness.run(["cc", "-c", *(f"{name}.c" for name in names.values())], cwd=folder)
    return {source: folder / f"{name}.o" for source, name in names.items()}


def test_a_wrong_call_without_an_include_is_found(tmp_path):
    upwards = ("device/wire/wire.c", "preload/netdev/netdev.c")
    objects = compiled(tmp_path, {upwards[0]: upwards[1], upwards[1]: "base/util.c",
                                  "base/util.c": None})
    assert wrong(references(objects)) == {upwards}


def test_a_circle_inside_a_folder_is_found(tmp_path):
    cq, uar, send = (f"device/mlx5/{name}.c" for name in ("cq", "uar", "send"))
    pairs = references(compiled(tmp_path, {cq: uar, uar: send, send: cq}))
    assert wrong(pairs) == set()
    assert circle(pairs) == {cq, uar, send}
