# SPDX-License-Identifier: BSD-3-Clause
"""Each row of the manual's feature table names tests that exist."""

import re

import harness


def test_each_tick_has_a_test():
    rows = [line for line in (harness.ROOT / "doc/features.md").read_text().splitlines()
            if "✓" in line]
    assert len(rows) > 40
    for row in rows:
        tests = re.findall(r"`(\w+)`: `(\w+)`", row.split("|")[-2])
        assert tests, row
        for module, name in tests:
            source = harness.ROOT / f"test/features/test_{module}.py"
            assert f"def test_{name}(" in source.read_text(), row
