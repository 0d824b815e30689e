# SPDX-License-Identifier: BSD-3-Clause
"""The commands that a new user copies, taken from the manual's text.

test/system/scripts/test_quickstart.py takes the README's first command from there too, and runs it.
"""

import re
import stat

import pytest

from support import harness, pages
from support.testpmd import Testpmd


def test_the_readme_has_no_untested_command():
    assert [words[0] for words in pages.commands("README.md")] == [
        "examples/quickstart.sh", "test/run.sh", "build/app/run/mlxring-run"]


def test_the_suite_runs_and_reports(tmp_path):
    (tmp_path / "test_pair.py").write_text(
        "from support import harness\n"
        "def test_built(): assert harness.built('asan/build.ninja')\n"
        "def test_failing(): assert False\n")
    # Two tests stand in for the suite, which would recurse. Its hugepages are left alone.
    env = {"PYTEST_ADDOPTS": f"-c pytest.ini -p no:cacheprovider {tmp_path}",
           "MLXRING_HUGEPAGE_POOL": str(tmp_path / "no-pool")}
    program, *args = pages.command("README.md", "run.sh")
    result = harness.run([harness.ROOT / program, *args], env=env, check=False, timeout=900)
    assert result.returncode == 1
    assert "1 failed, 1 passed" in result.stdout and "::test_failing" in result.stdout


def driver_file(word):
    """A path below build/, as EAL can load it from this checkout."""
    path = harness.built(word.removeprefix("build/"))
    insecure = any(folder.stat().st_mode & stat.S_IWOTH for folder in path.parents)
    return path.name if insecure else path


def on_the_model(page):
    """The page's testpmd command, on the model's interfaces and the harness's cores."""
    (words,) = [words for words in pages.commands(page) if "dpdk-testpmd" in words]
    launcher, line = " ".join(words).split("dpdk-testpmd ")
    line = line.replace("-l 0-1 ", "").replace("eth2", "sim0").replace("eth3", "sim1")
    eal, app = line.split(" -- ")
    wrapper = [harness.built("app/run/mlxring-run") if word.endswith("mlxring-run") else word
               for word in launcher.split()]
    return Testpmd([driver_file(word) if word.startswith("build/") else word
                    for word in eal.split()], app.split(), wrapper=wrapper, nics=["cx5", "cx5"])


@pytest.mark.parametrize("page, ports", [
    ("README.md", 1), ("doc/guide/driver.md", 2), ("doc/guide/migrating.md", 1)])
def test_testpmd_forwards(page, ports):
    with on_the_model(page) as pmd:
        assert len(re.findall(r" net_mlxring +(?:up|down) ",
                              pmd.command("show port summary all"))) == ports
        pmd.command("start tx_first")
        for port in range(ports):
            pmd.wait_for_packets(port, 1000)
        pmd.command("stop")
        for port in range(ports):
            stats = pmd.port_stats(port)
            assert stats["rx_bytes"] == 64 * stats["rx_packets"]
            assert stats["rx_errors"] == stats["tx_errors"] == 0


def test_two_ports_share_a_ring():
    with on_the_model("doc/guide/queues.md") as pmd:
        # Each has a CQ and an SQ for sending. Unshared, they would have 8 rings.
        assert "mlxring_rings: 6\n" in pmd.command("show port xstats 1")
