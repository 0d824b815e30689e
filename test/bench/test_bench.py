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


def cases_of(*args):
    return {case["name"]: case for case in json.loads(bench("--json", *args).stdout)["cases"]}


@pytest.fixture(scope="module")
def cases():
    """Every case, with the worker's own checks of frames, mbufs and counters."""
    return cases_of("--no-count", "--pairs", "1")


def sides(case):
    return case["stock"], case["mlxring"]


def test_json_has_every_case(cases):
    assert list(cases) == [line.split()[0] for line in bench("--list").stdout.splitlines()]
    for name, case in cases.items():
        assert case["stock"]["driver"] == ("net_mlx4" if name.startswith("mlx4") else "mlx5_pci")
        assert case["mlxring"]["driver"] == "net_mlxring"
        assert case["meets_target"] is None
        for side in sides(case):
            assert side["packets"] > 0
            assert set(side["ticks"]) == set(side["other_core_ticks"]) == COLUMNS
            if name.endswith("empty"):
                assert side["dma_reads"] == side["dma_write_bytes"] == side["doorbells"] == 0
            else:
                # The device reads and writes each frame, and descriptors besides.
                assert side["dma_read_bytes"] > 64 and side["dma_write_bytes"] > 64
                assert side["dma_reads"] > 0 and 0 < side["doorbells"] <= 1


def test_the_cases_do_what_their_names_say(cases):
    for name, case in cases.items():
        for side in sides(case):
            assert (side["compressed"] > 0) == (name in ("compressed", "mixed")), name
    for side in "stock", "mlxring":
        assert cases["mixed"][side]["compressed"] < cases["compressed"][side]["compressed"]
        for name, burst in ("burst-1", 1), ("burst-4", 4), ("burst-64", 64), ("queues-64", 32):
            assert cases[name][side]["doorbells"] == pytest.approx(1 / burst, abs=1e-4)
        for name, inlined in ("plain", 0), ("cx4lx", 1):
            assert cases[name][side]["inlined"] == inlined
        assert cases["9000-scattered"][side]["dma_reads"] > cases["9000"][side]["dma_reads"] + 4
        assert cases["9000"][side]["dma_write_bytes"] > 9000
        assert "AVX" not in cases["no-avx2"][side]["rx_mode"] + cases["no-avx2"][side]["tx_mode"]


def test_instructions_of_an_empty_poll():
    case = cases_of("--pairs", "1", "empty")["empty"]
    stock, ours = (side["instructions"] for side in sides(case))
    ratio = case["ratio"]["instructions"]
    assert (stock["tx"], ours["tx"], ratio["tx"]) == (0, 0, None)
    assert stock["total"] == stock["rx"] > 0 and ours["total"] == ours["rx"] > 0
    assert ratio["total"] == pytest.approx(ours["total"] / stock["total"], abs=1e-3)
    assert case["meets_target"] == (ratio["total"] <= case["target"])


def test_table_of_one_case(tmp_path):
    table = bench("--pairs", "1", "plain", cwd="/", env={"TMPDIR": str(tmp_path)}).stdout
    assert re.findall(r"^([\w-]+): ", table, re.MULTILINE) == ["plain"]
    for row, cells in ("stock", 13), ("mlxring", 13), ("ratio", 9):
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
