# SPDX-License-Identifier: BSD-3-Clause
"""A folder of the model uses only folders of lower layers, and its files form no circle."""

import os

import pytest

from project.structure import layers
from project.structure.layers import circle, compiled, includes, references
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
    ["pci", "preload/process", "preload/sysfs"],
    ["preload/netdev"],
    ["preload/uverbs"],
    ["preload/mlx4", "preload/mlx5", "preload/record"],
    ["preload/entry"],
]
LAYER_OF = layers.levels(LAYERS)

# This file takes over functions of libc, so a call of one of its names is a call of libc.
INTERPOSER = "preload/entry/interpose.c"


def may_use(user, used):
    if used.startswith("<"):
        return user.startswith("preload/") or not used.startswith(("<rdma/", "<infiniband/"))
    own, other = os.path.dirname(user), os.path.dirname(used)
    if other == "pci" and own != other:
        return False
    if {os.path.basename(own), os.path.basename(other)} == {"mlx4", "mlx5"}:
        return False
    return own == other or LAYER_OF[other] < LAYER_OF[own]


def wrong(pairs):
    return {pair for pair in pairs if not may_use(*pair)}


@pytest.fixture(scope="module")
def uses():
    return includes(MODEL) | references(layers.objects(MODEL), not_definers=[INTERPOSER])


def test_every_file_is_in_a_layer_and_is_checked(uses):
    files = layers.files(MODEL)
    assert {os.path.dirname(name) for name in files} == set(LAYER_OF)
    assert {source for source, _ in layers.objects(MODEL)} == {
        name for name in files if name.endswith(".c")}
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
        ("preload/entry/control.c", "pci/serve.h"),
        ("device/queue/srq.c", "device/wire/wire.h"),
        ("preload/mlx4/qp.c", "device/mlx5/layout.h"),
        ("device/mlx4/rss.c", "<rdma/mlx4-abi.h>"),
        ("setup/config.h", "<infiniband/verbs.h>"),
    }
    assert wrong(includes(layers.copy_with_includes(MODEL, tmp_path, added))) == added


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
