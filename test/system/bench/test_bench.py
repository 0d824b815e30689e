# SPDX-License-Identifier: BSD-3-Clause
"""mlxring-bench runs, and its output is well formed. Nothing here judges speed."""

import json
import os
import re
import shutil
from xml.etree import ElementTree

import pytest

from support import harness

COLUMNS = {"rx", "tx", "total"}
CHARTED = "replay_ticks", "cold_ticks", "other_core_ticks"
FREE_HUGEPAGES = "/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages"
MBUF_F_EXTERNAL = 1 << 61
MANUAL = harness.ROOT / "doc/guide/performance-figures.md"
PART = re.compile(r"<!-- mlxring-bench: (\w+) -->\n(.*?)<!-- mlxring-bench: end -->", re.DOTALL)
SECONDARY = ["secondary-pages", "secondary-pools", "secondary-few-pools"]
CAN_RUN_SECONDARY = os.geteuid() == 0 and harness.have_hugepages()


def bench(*args, **options):
    return harness.run([harness.built("app/bench/mlxring-bench"), *args], timeout=600, **options)


def by_name(report):
    return {case["name"]: case for case in report["cases"]}


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    return tmp_path_factory.mktemp("bench") / "page.md"


@pytest.fixture(scope="module")
def report(page):
    """The whole run, with the workers' own checks of frames, mbufs and counters."""
    shutil.copy(MANUAL, page)
    return json.loads(bench("--json", "--no-count", "--pairs", "1", "--page", page).stdout)


@pytest.fixture(scope="module")
def cases(report):
    return by_name(report)


def parts(page):
    return dict(re.findall(PART, page.read_text()))


def sides(case):
    return case["stock"], case["mlxring"]


def test_json_has_every_case(cases):
    listed = [line.split()[0] for line in bench("--list").stdout.splitlines()]
    assert list(cases) == [name for name in listed if CAN_RUN_SECONDARY or name in cases
                           or name not in SECONDARY]
    for name, case in cases.items():
        assert case["stock"]["driver"] == ("net_mlx4" if name.startswith("mlx4") else "mlx5_pci")
        assert case["mlxring"]["driver"] == "net_mlxring"
        assert case["meets_target"] is None
        assert case["comparable"], name
        for side in sides(case):
            assert side["packets"] > 0
            assert set(side["ticks"]) == set(side["other_core_ticks"]) == COLUMNS
            if name.endswith("empty"):
                assert side["dma_reads"] == side["dma_write_bytes"] == side["doorbells"] == 0
            elif name == "rx-only":
                assert side["doorbells"] == 0 and side["dma_write_bytes"] > 64
            elif name == "tx-only":
                assert side["dma_read_bytes"] > 64 and side["dma_write_bytes"] < 4
            else:
                # The device reads and writes each frame, and descriptors besides.
                assert side["dma_read_bytes"] > 64 and side["dma_write_bytes"] > 64
                assert side["dma_reads"] > 0 and 0 < side["doorbells"] <= 1


def test_the_cases_do_what_their_names_say(cases):
    for name, case in cases.items():
        for side in sides(case):
            assert (side["compressed"] > 0) == name.endswith(("compressed", "mixed", "tuned")), name
    for side in "stock", "mlxring":
        assert cases["mixed"][side]["compressed"] < cases["compressed"][side]["compressed"]
        for name, burst in ("burst-1", 1), ("burst-4", 4), ("burst-64", 64), ("queues-64", 32):
            assert cases[name][side]["doorbells"] == pytest.approx(1 / burst, abs=1e-4)
        for name, inlined in ("plain", 0), ("cx4lx", 1), ("queues-8", 1):
            assert cases[name][side]["inlined"] == inlined
        assert cases["9000-scattered"][side]["dma_reads"] > cases["9000"][side]["dma_reads"] + 4
        assert cases["9000"][side]["dma_write_bytes"] > 9000
        for name, waits in ("scheduled", 1), ("scheduled-bursts", 1 / 32):
            assert cases[name][side]["dma_reads"] > cases["plain"][side]["dma_reads"] + 0.9 * waits
        # One WQE of a striding RQ serves many frames, and long ones stay in its buffer.
        assert cases["mprq"][side]["dma_reads"] < cases["plain"][side]["dma_reads"] - 0.9
        for name, external in ("mprq", False), ("mprq-1500", True):
            assert bool(cases[name][side]["rx_flags"] & MBUF_F_EXTERNAL) == external
        assert "AVX" not in cases["no-avx2"][side]["rx_mode"] + cases["no-avx2"][side]["tx_mode"]
        # The means of 1 to 32 packets, and of IMIX with a CQE for each frame.
        assert cases["burst-random"][side]["doorbells"] == pytest.approx(1 / 16.5, rel=0.1)
        for name in "imix", "mprq-imix":
            assert cases[name][side]["dma_write_bytes"] == pytest.approx(364 + 64, abs=3)
        assert cases["mprq-imix"][side]["rx_flags"] & MBUF_F_EXTERNAL
        # The device reads a WQE with room for 9000 bytes, however short the frame.
        assert cases["64-scattered"][side]["dma_read_bytes"] > 64 + 5 * 16
        assert cases["tuned"][side]["inlined"] == 1 and cases["tuned"][side]["dma_reads"] < 0.2


def test_the_stock_driver_has_its_scalar_rx_for_short_bursts(cases):
    for name, scalar in ("plain", False), ("burst-1", True), ("burst-4", True), ("empty", True):
        assert ("Scalar" in cases[name]["stock"]["rx_mode"]) == scalar, name
        assert "rx_vec_en" not in cases[name]["mlxring"]["devargs"]


def test_the_readme_s_cases_fill_in_the_same_flags(cases):
    for name in "rx-checksums", "mlx4":
        assert cases[name]["stock"]["rx_flags"] == cases[name]["mlxring"]["rx_flags"] != 0, name


@pytest.mark.hugepages
def test_every_forwarding_case_has_a_replay(cases):
    for name, case in cases.items():
        for series in "replay", "cold":
            if name.endswith(("pages", "pools")) and name != "two-pools":
                assert case[f"meets_{series}_tick_target"] is None
                continue
            low, high = case["ratio"][f"{series}_tick_quartiles"]
            assert low <= case["ratio"][f"{series}_ticks"]["total"] <= high, name
            assert case[f"meets_{series}_tick_target"] is not None, name


@pytest.mark.hugepages
def test_a_replay_alone_with_further_devargs():
    report = json.loads(bench("--replay", "--json", "--pairs", "3", "--stock-devargs",
                              "rx_vec_en=0", "--our-devargs", "txqs_min_inline=0", "plain").stdout)
    (case,) = report["cases"]
    assert "Scalar" in case["stock"]["rx_mode"]
    assert [side["inlined"] for side in sides(case)] == [0, 1] and not case["comparable"]
    assert "footprint" not in report
    assert {key for key, ratio in case["ratio"].items() if key.endswith(("ticks", "instructions"))
            and ratio["total"] is not None} == {"replay_ticks", "cold_ticks"}


@pytest.mark.hugepages
def test_a_replay_that_differs_from_its_recording_fails():
    """The library makes the application shuffle the frames otherwise in each replay."""
    result = bench("--replay", "--pairs", "1", "imix", check=False,
                   env={"LD_PRELOAD": str(harness.built("test/system/bench/libunrepeatable.so"))})
    assert (result.returncode, result.stdout) == (1, "")
    assert "a replay of mlx5_pci is not faithful" in result.stderr


@pytest.mark.hugepages
def test_rings_that_a_replay_cannot_put_back_are_refused():
    result = bench("--replay", "--our-devargs", "alloc=anon", "plain", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.search(r"net_mlxring has \d+ bytes of rings outside EAL's memory", result.stderr)


def test_without_hugepages_it_says_what_a_replay_needs(tmp_path):
    (tmp_path / "none").write_text("0\n")

    def without_hugepages(*args):
        return harness.run(["unshare", "--map-root-user", "--mount", "sh", "-c",
                            f'mount --bind "$0" {FREE_HUGEPAGES} && exec "$@"', tmp_path / "none",
                            harness.built("app/bench/mlxring-bench"), *args, "plain"], check=False)

    need = "the replay of plain needs 16 free hugepages of 2 MiB, and there are 0; as root, raise"
    refused = without_hugepages("--replay")
    assert (refused.returncode, refused.stdout) == (1, "") and need in refused.stderr
    partial = without_hugepages("--no-count", "--pairs", "1")
    assert partial.returncode == 0 and need in partial.stderr
    assert "ticks, model, same core" in partial.stdout and "replay" not in partial.stdout


def test_a_pipeline_says_that_it_needs_two_cores():
    result = harness.run(["taskset", "--cpu-list", str(min(os.sched_getaffinity(0))),
                          harness.built("app/bench/mlxring-bench"), "pipeline"], check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "case pipeline needs two cores" in result.stderr


def test_instructions_of_an_empty_poll():
    case = by_name(json.loads(bench("--json", "--pairs", "1", "empty").stdout))["empty"]
    stock, ours = (side["instructions"] for side in sides(case))
    ratio = case["ratio"]["instructions"]
    assert (stock["tx"], ours["tx"], ratio["tx"]) == (0, 0, None)
    assert stock["total"] == stock["rx"] > 0 and ours["total"] == ours["rx"] > 0
    assert ratio["total"] == pytest.approx(ours["total"] / stock["total"], abs=1e-3)
    assert case["meets_target"] == (ratio["total"] <= case["target"])


def test_instructions_alone_equal_their_profiles(tmp_path):
    folder = tmp_path / "a 'b' $c"
    folder.mkdir()
    counts = json.loads(bench("--instructions", "--json", "--profiles", folder, "pages",
                              env={"TMPDIR": str(folder)}).stdout)
    assert list(counts) == ["pages"]
    assert sorted(os.listdir(folder)) == ["pages.mlxring.tx", "pages.stock.tx"]
    for side in "stock", "mlxring":
        total = re.search(r"^totals: (\d+)", (folder / f"pages.{side}.tx").read_text(), re.M)[1]
        each = pytest.approx(int(total) / 8192, abs=1e-3)
        assert counts["pages"][side] == {"rx": 0, "tx": each, "total": each}


@pytest.mark.skipif(not CAN_RUN_SECONDARY, reason="needs root and hugepages")
def test_instructions_of_a_secondary():
    (count,) = json.loads(bench("--instructions", "--json", "secondary-few-pools").stdout).values()
    assert min(side["tx"] for side in sides(count)) > 20


def test_a_secondary_case_says_what_it_needs():
    result = harness.run(["unshare", "--map-user=1000", harness.built("app/bench/mlxring-bench"),
                          "secondary-pools"], check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert "case secondary-pools needs root, and 42 free hugepages" in result.stderr


def test_scale_multiplies_the_places():
    (case,) = json.loads(bench("--json", "--no-count", "--pairs", "1", "--scale", "3",
                               "pages").stdout)["cases"]
    assert "12,000 small pages" in case["summary"]
    # A block visits each place.
    assert [side["packets"] % 12000 for side in sides(case)] == [0, 0]


def test_table_of_one_case(tmp_path):
    table = bench("--pairs", "1", "plain", cwd="/", env={"TMPDIR": str(tmp_path)}).stdout
    assert re.findall(r"^([\w-]+): ", table, re.MULTILINE) == ["plain"]
    figures, target = r"( +-?\d+\.\d+){9} +", r"at most \d\.\d\d: (met|NOT MET)$"
    assert re.search(rf"^  instructions{figures}{target}", table, re.MULTILINE)
    for series in ["model, same core", "model, other core",
                   *(["replay", "cold replay"] if harness.have_hugepages() else [])]:
        assert re.search(rf"^  ticks, {series}{figures}\S+ to \S+  {target}", table, re.MULTILINE)
    assert re.search(r"^  DMA reads +2\.031 +2\.031 +at most stock's: met$", table, re.MULTILINE)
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


def test_footprint(report):
    footprint = report["footprint"]
    assert list(footprint) == ["mlx5", "mlx5-no-inline", "mlx4", "setup-microseconds",
                               "setup-ioctls"]
    # net_mlx5 has a umem for each ring and each CQ, and so shows that the count works.
    assert footprint["mlx5"]["umems"]["stock"] >= 4 * 64
    assert footprint["mlx5"]["pair_kib"]["stock"] > footprint["mlx5-no-inline"]["pair_kib"]["stock"]
    assert footprint["mlx5-no-inline"]["accepted_burst_1"]["stock"] == 1024
    for group, measures in footprint.items():
        for key, measure in measures.items():
            # Only time varies from run to run.
            if group != "setup-microseconds":
                assert measure["meets_target"] is not False, (group, key, measure)
    assert footprint["setup-microseconds"]["base"]["mlxring"] > 0


def test_only_the_generated_parts_of_the_page_change(page, cases):
    assert PART.sub(r"\1", page.read_text()) == PART.sub(r"\1", MANUAL.read_text())
    new = parts(page)
    assert set(new) == {"costs", "device", "footprint", "mbufs", "alloc", "machine"}
    assert re.findall(r"^\| `([\w-]+)` ", new["costs"], re.MULTILINE) == list(cases)
    assert sorted(re.findall(r"`([\w-]+)`", new["device"])) == sorted(cases)
    assert "| Timed pairs of blocks | 1 |" in new["machine"]
    # These counts do not vary, so the manual must have them.
    assert "mlx5-cyclic" in new["mbufs"] and new["mbufs"] == parts(MANUAL)["mbufs"]


def test_a_row_of_device_work_holds_for_each_of_its_cases(page, cases):
    rows = [line.strip("| ").split(" | ") for line in parts(page)["device"].splitlines()
            if line.startswith("| `")]
    assert len({tuple(cells) for _, *cells in rows}) == len(rows) < len(cases)
    precision = {"dma_reads": 0.01, "dma_read_bytes": 0.1, "dma_write_bytes": 0.1,
                 "doorbells": 0.001}
    for names, *cells in rows:
        for name in re.findall(r"`([\w-]+)`", names):
            for key, cell in zip(precision, cells, strict=True):
                # A single figure stands for both drivers.
                shown = [float(word.strip("*")) for word in cell.split(" / ")]
                assert [shown[-1], shown[0]] == pytest.approx(
                    [side[key] for side in sides(cases[name])], abs=0.6 * precision[key]), name
            assert any("**" in cell for cell in cells) != cases[name]["meets_device_target"], name


def test_the_chart_has_a_row_for_each_case(page, cases):
    chart = ElementTree.parse(page.with_suffix(".svg"))
    texts = [text.text for text in chart.iter("{http://www.w3.org/2000/svg}text")]
    assert [text for text in texts if text in cases] == list(cases)
    assert texts.count("not measured") >= len(cases)
    ticks = [float(text) for text in texts if re.fullmatch(r"-?\d+\.\d\d", text)]
    ratios = [case["ratio"][series]["total"] for series in CHARTED for case in cases.values()]
    assert ticks == pytest.approx([ratio for ratio in ratios if ratio is not None], abs=0.006)


def test_only_the_chart_needs_matplotlib(tmp_path):
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.modules['matplotlib'] = None\n")
    env = {"PYTHONPATH": str(tmp_path)}
    assert "plain: " in bench("--no-count", "--pairs", "1", "plain", env=env).stdout
    result = bench("--page", shutil.copy(MANUAL, tmp_path), env=env, check=False)
    assert result.returncode == 2 and "install python3-matplotlib" in result.stderr


@pytest.mark.parametrize("marks, message", [
    ([], "lacks a line '<!-- mlxring-bench: costs -->'"),
    (["costs"], "lacks a line '<!-- mlxring-bench: end -->'"),
    (["speed", "end"], "page.md:2: this mark is unknown or out of turn"),
    (["costs", "device", "end"], "page.md:3: this mark is unknown or out of turn"),
])
def test_leaves_a_page_with_wrong_marks_alone(tmp_path, marks, message):
    text = "Title\n" + "".join(f"<!-- mlxring-bench: {mark} -->\n" for mark in marks) + "Rest\n"
    (tmp_path / "page.md").write_text(text)
    result = bench("--page", tmp_path / "page.md", check=False)
    assert result.returncode == 2 and message in result.stderr
    assert [path.read_text() for path in tmp_path.iterdir()] == [text]


@pytest.mark.parametrize("args, message", [
    (["quick"], "there is no case 'quick'; see --list"),
    (["--pairs", "0"], "--pairs takes a number from 1 to"),
    (["--pairs", "3x"], "--pairs takes a number from 1 to"),
    (["--mbufs", "plain"], "--mbufs takes no case; leave out 'plain'"),
    (["--scale", "13"], "--scale takes a number from 1 to 12"),
    (["--instructions", "--no-count"], "--instructions goes only with"),
    (["--profiles", "/nonexistent"], "--profiles takes a folder"),
    (["--replay", "--instructions"], "--replay goes only with"),
    (["--replay", "pools"], "the key look-up case 'pools' has no replay"),
    (["--stock-devargs", "rx_vec_en=0", "--page", "page.md"], "further devargs go with none of"),
    (["--fast"], "see --help"),
    (["--mbufs", "--footprint"], "take neither --footprint nor --page"),
    (["--footprint", "--page", "page.md"], "--page needs cases"),
    (["--page", "page.txt"], "--page takes a .md file"),
    (["--page", "/nonexistent/page.md"], "cannot rewrite /nonexistent/page.md"),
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


@pytest.mark.parametrize("args, message", [(["--rules", "0"], "from 1 to 500000"),
                                           (["--rules", "--alloc"], "only with --json")])
def test_rules_take_a_count_and_no_other_report(args, message):
    result = bench(*args, check=False)
    assert result.returncode == 2 and message in result.stderr


@pytest.mark.long
def test_rule_report():
    report = json.loads(bench("--rules", "200", "--json").stdout)
    runs = {(run["driver"], run["shape"], run["group"], run["rules"]): run["steps"]
            for run in report["runs"]}
    assert len(runs) == 13 and set(runs["mlxring", "queue", 1, 200]) == {
        "create", "validate", "destroy", "flush", "restart"}
    for shape in ("queue", "mark-rss", "count-drop"):
        stock, ours = (runs[driver, shape, 0, 100]["create"] for driver in ("stock", "mlxring"))
        assert all(0 < figures["driver"] < figures["all"] for figures in (stock, ours))
        assert round(ours["commands"]) == round(stock["commands"]) == 1
    assert max(report["ratio"], report["validate_ratio"]) < 1
    assert report["growth"] <= report["growth_target"]
    assert min(report["flow_perf"][driver]["insertion"] for driver in ("stock", "mlxring")) > 0


def test_allocation_report():
    report = json.loads(bench("--alloc", "--json").stdout)
    few, many = report["populations"]
    assert (few["rings"], many["rings"]) == (1000, 10000)
    assert many["segments"] > 5 * few["segments"] > 0
    assert min(few["nanoseconds"], many["nanoseconds"], report["ratio"]) > 0
