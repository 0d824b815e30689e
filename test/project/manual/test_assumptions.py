# SPDX-License-Identifier: BSD-3-Clause
"""doc/internals/hardware.md against the sources and the tests that it names."""

import collections
import re

from driver.commands.configurations import CONFIGURATIONS
from support.harness import ROOT

PAGE = (ROOT / "doc/internals/hardware.md").read_text()
DRIVER = ROOT / "drivers/net/mlxring"


def column(title):
    """Its cells, in every table."""
    rows = [[cell.strip() for cell in line.split("|")] for line in PAGE.splitlines()
            if line.startswith("| ")]
    index = rows[0].index(title)
    return [row[index] for row in rows if row != rows[0]]


def test_every_marked_assumption_has_a_row():
    marked = collections.Counter({str(file.relative_to(DRIVER)): file.read_text().count("ASSUMED")
                                  for file in DRIVER.rglob("*.[ch]")})
    assert collections.Counter(cell.strip("`") for cell in column("Marked in") if cell) == +marked


def test_every_row_names_tests_that_exist():
    suites = "".join(file.read_text() for file in (ROOT / "test/hardware").glob("cable_*.py"))
    # Each test, with the decorators before it.
    tests = {name: decorators for decorators, name in re.findall(
        r"^((?:@.*\n(?:[ \]].*\n)*)*)(?:def )?test_(\w+)", suites, re.M)}
    for cell in column("Test"):
        names = re.findall(r"`(\w+)(?:\[([\w-]+)\])?`", cell)
        assert names and not cell.startswith("none"), f"a row needs a test, not {cell!r}"
        for name, case in names:
            assert name in tests, cell
            assert not case or f'"{case}"' in tests[name], cell


def test_the_count_of_configurations():
    assert f"in {sum(map(len, CONFIGURATIONS.values()))} configurations" in PAGE
