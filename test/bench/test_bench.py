# SPDX-License-Identifier: BSD-3-Clause
"""mlxring-bench runs, and its output is well formed. Nothing here judges speed."""

import json
import re
import shutil
import textwrap

import pytest

import harness

COLUMNS = {"rx", "tx", "total"}


def bench(*args, **options):
    return harness.run([harness.built("app/bench/mlxring-bench"), *args], timeout=600, **options)


def check_side(side):
    instructions = side["instructions"]
    assert side["packets"] > 0
    assert set(instructions) == set(side["ticks"]) == COLUMNS
    assert min(instructions.values()) > 0
    assert instructions["total"] == pytest.approx(instructions["rx"] + instructions["tx"], 1e-3)
    # The device reads and writes each 64-byte frame, and descriptors besides.
    assert side["dma_read_bytes"] > 64 and side["dma_write_bytes"] > 64
    assert side["dma_reads"] > 0 and 0 < side["doorbells"] <= 1


def test_json_has_every_case():
    names = [line.split()[0] for line in bench("--list").stdout.splitlines()]
    cases = json.loads(bench("--json", "--pairs", "3").stdout)["cases"]
    assert [case["name"] for case in cases] == names
    for case in cases:
        stock, ours, ratio = case["stock"], case["mlxring"], case["ratio"]["instructions"]
        assert stock["driver"] == ("net_mlx4" if case["name"].startswith("mlx4") else "mlx5_pci")
        assert ours["driver"] == "net_mlxring"
        for side in stock, ours:
            check_side(side)
            assert (side["compressed"] > 0) == (case["name"] == "compressed")
        for column in COLUMNS:
            assert ratio[column] == pytest.approx(
                ours["instructions"][column] / stock["instructions"][column], 1e-3)
        assert case["meets_target"] == (ratio["total"] <= case["target"])


def test_table_of_one_case(tmp_path):
    table = bench("--pairs", "1", "plain", cwd="/", env={"TMPDIR": str(tmp_path)}).stdout
    assert re.findall(r"^([\w-]+): ", table, re.MULTILINE) == ["plain"]
    for row, cells in ("stock", 10), ("mlxring", 10), ("ratio", 6):
        assert re.search(rf"^  {row}( *-?\d+\.\d+){{{cells}}}", table, re.MULTILINE)
    assert re.search(r"target: at most 0\.\d+ of stock's instructions: (met|NOT MET)", table)
    assert "not an adapter's packet rate" in table
    assert not list(tmp_path.iterdir())


def test_eight_ports_share_one_ring_of_mbufs():
    census = json.loads(bench("--mbufs", "--json").stdout)
    assert (census["ports"], census["descriptors"]) == (8, 1024)
    # A linked list never posts its tail.
    expected = {"mlx5-private": 8 * 1024, "mlx5-cyclic": 1024, "mlx5-list": 1023,
                "mlx4-private": 8 * 1024, "mlx4-list": 1023}
    assert {rings["name"]: rings["started"] for rings in census["rings"]} == expected
    for rings in census["rings"]:
        assert (rings["after_traffic"], rings["closed"]) == (rings["started"], 0)


def test_the_manual_shows_the_measured_mbufs():
    table = textwrap.indent(bench("--mbufs").stdout, "    ")
    assert "mlx5-cyclic" in table
    assert table in (harness.ROOT / "doc/performance.md").read_text()


@pytest.mark.parametrize("args, message", [
    (["quick"], "there is no case 'quick'; see --list"),
    (["--pairs", "0"], "--pairs takes a number from 1 to"),
    (["--pairs", "3x"], "--pairs takes a number from 1 to"),
    (["--mbufs", "plain"], "--mbufs takes no case; leave out 'plain'"),
    (["--fast"], "see --help"),
])
def test_refuses_wrong_arguments(args, message):
    result = bench(*args, check=False)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_says_what_it_misses_outside_the_build_tree(tmp_path):
    moved = shutil.copy(harness.built("app/bench/mlxring-bench"), tmp_path)
    result = harness.run([moved], check=False)
    assert result.returncode == 1
    assert "mlxsim is missing; run config/setup.sh" in result.stderr


def test_allocation_report():
    report = json.loads(bench("--alloc", "--json").stdout)
    few, many = report["populations"]
    assert (few["rings"], many["rings"]) == (1000, 10000)
    assert many["segments"] > 5 * few["segments"] > 0
    assert min(few["nanoseconds"], many["nanoseconds"], report["ratio"]) > 0
