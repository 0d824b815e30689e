# SPDX-License-Identifier: BSD-3-Clause
"""A folder of the driver uses only folders of lower layers, and its files form no circle."""

import os
import re

import pytest

from project.structure import layers
from project.structure.layers import circle, compiled, includes, references
from support import harness

DRIVER = harness.ROOT / "drivers/net/mlxring"

# From the lowest up. Folders of one layer do not use each other.
LAYERS = [
    ["base"],
    ["memory"],
    ["device"],
    ["queue"],
    ["rx", "tx", "steering"],
    ["flow", "mlx4", "mlx5"],
    ["ethdev"],
    ["probe"],
]
LAYER_OF = layers.levels(LAYERS)

# Lower folders that a folder has no business with.
KEPT_FROM = {"steering": {"queue"}, "flow": {"queue", "rx", "tx"}}

# All that the rest of the driver sees of the families: their tables of operations.
FAMILY_USES = {("ethdev/families.c", f"{family}/{name}") for family in ("mlx4", "mlx5")
               for name in ("family.h", "family.c", "steering.c")}

# An ethdev, the array of them, and the functions that return one. Its data is open to all layers.
ETHDEV = re.compile(
    r"\b(struct rte_eth_dev|rte_eth_devices|rte_eth_dev_(allocated?|get_by_name))\b")


def may_use(user, used):
    own, other = os.path.dirname(user), os.path.dirname(used)
    if own == other or used.startswith("<"):
        return True
    if other in ("mlx4", "mlx5"):
        return (user, used) in FAMILY_USES
    return LAYER_OF[other] < LAYER_OF[own] and other not in KEPT_FROM.get(own, ())


def wrong(pairs):
    return {pair for pair in pairs if not may_use(*pair)}


def folders_that_see_an_ethdev(root):
    return {os.path.dirname(name) for name in layers.files(root)
            if ETHDEV.search((root / name).read_text())}


@pytest.fixture(scope="module")
def uses():
    return includes(DRIVER) | references(layers.objects(DRIVER))


def test_every_file_is_in_a_layer_and_is_checked(uses):
    files = layers.files(DRIVER)
    assert {os.path.dirname(name) for name in files} == set(LAYER_OF)
    assert {source for source, _ in layers.objects(DRIVER)} == {
        name for name in files if name.endswith(".c")}
    assert FAMILY_USES <= uses


def test_folders_use_only_lower_layers(uses):
    assert sorted(wrong(uses)) == []


def test_files_form_no_circle(uses):
    assert circle(uses) == set()


def test_only_the_top_layers_see_an_ethdev():
    assert folders_that_see_an_ethdev(DRIVER) == {"ethdev", "probe"}


def test_the_design_page_shows_these_layers():
    page = (harness.ROOT / "doc/internals/design.md").read_text()
    picture = page.split("## Layers")[1].split("\n\n")[1]
    rows = [re.findall(r"(\w+)/", line) for line in picture.splitlines()]
    assert [row for row in reversed(rows) if row] == LAYERS


def test_each_wrong_include_is_found(tmp_path):
    added = {
        ("base/log.c", "device/port.h"),
        ("rx/ring.c", "tx/txq.h"),
        ("tx/txq.h", "steering/state.h"),
        ("steering/rules.c", "rx/rxq.h"),
        ("steering/rss.c", "queue/cq.h"),
        ("flow/parse.c", "rx/rxq.h"),
        ("mlx4/rq.c", "mlx5/desc.h"),
        ("mlx5/sq.c", "ethdev/ethdev.h"),
        ("ethdev/port.c", "mlx5/family.h"),
        ("ethdev/families.c", "mlx5/mlx5.h"),
        ("ethdev/link.c", "probe/port.h"),
    }
    assert wrong(includes(layers.copy_with_includes(DRIVER, tmp_path, added))) == added


def test_an_ethdev_in_a_low_layer_is_found(tmp_path):
    root = layers.copy_with_includes(DRIVER, tmp_path, [])
    (root / "rx/new.c").write_text("void f(struct rte_eth_dev *dev);\n")
    (root / "tx/new.c").write_text("void *p = &rte_eth_devices[0];\n")
    assert folders_that_see_an_ethdev(root) == {"ethdev", "probe", "rx", "tx"}


def test_a_wrong_call_without_an_include_is_found(tmp_path):
    upwards = ("rx/run.c", "ethdev/queues.c")
    objects = compiled(tmp_path, {upwards[0]: upwards[1], upwards[1]: "tx/run.c", "tx/run.c": None})
    assert wrong(references(objects)) == {upwards}


def test_a_circle_of_headers_is_found(tmp_path):
    root = layers.copy_with_includes(DRIVER, tmp_path, [("rx/ring.h", "group.h")])
    assert circle(includes(root)) == {"rx/ring.h", "rx/group.h"}
