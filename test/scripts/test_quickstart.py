# SPDX-License-Identifier: BSD-3-Clause
"""The README's first command, as a new user meets it."""

import os
import re
import shutil
import tempfile
from pathlib import Path

import pytest

import harness
import pages

(QUICKSTART,) = pages.command("README.md", "quickstart")
BUILD_TIMEOUT = 400
NOBODY = 65534


def check(result, page_size):
    assert int(re.search(r"RX-packets: (\d+)", result.stdout)[1]) > 32
    assert re.findall(r"^Segment \d+: eal memory, (.*) pages", result.stdout, re.M) == [page_size]
    assert re.search(r"^ +0  [A-Z][A-Za-z-]{7} ", result.stdout, re.M)
    assert re.findall(r"^  (port 0 .xq 0) ", result.stdout, re.M) == ["port 0 rxq 0",
                                                                      "port 0 txq 0"]
    assert "port 0 txq 0" in result.stdout.splitlines()[-1]


@pytest.mark.hugepages
def test_with_hugepages():
    result = harness.run([harness.ROOT / QUICKSTART], cwd="/")
    check(result, "2 MiB")
    assert "--no-huge" not in result.stderr


@pytest.fixture
def public_folder():
    """Other users cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        yield Path(folder)


def test_from_a_world_writable_folder_without_root_or_hugepages(public_folder):
    checkout = public_folder / "checkout"
    shutil.copytree(harness.ROOT, checkout,
                    ignore=shutil.ignore_patterns(".*", "build", "build-*", "__pycache__"))
    # Spares the download.
    if (harness.BUILD / "dpdk-sdk").exists():
        shutil.copytree(harness.BUILD / "dpdk-sdk", checkout / "build/dpdk-sdk")
    command = [checkout / QUICKSTART]
    if os.geteuid() == 0:
        harness.run(["chown", "-R", f"{NOBODY}:{NOBODY}", checkout])
        command = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", *command]
    env = {"HOME": str(checkout), "MLXRING_BUILD": "",
           "MLXRING_HUGEPAGE_POOL": str(public_folder / "no-pool")}
    result = harness.run(command, env=env, timeout=BUILD_TIMEOUT, cwd=checkout)
    check(result, "4 KiB")
    assert "running with --no-huge" in result.stderr


@pytest.mark.parametrize("stand_in, message", [
    # A failed probe leaves testpmd without ports, and with exit status 0.
    ('exec {real} "${{@/5e:00.0/5e:00.7}}"', "no packets circulated"),
    ("exit 3", "failed with status 3"),
], ids=["failed-probe", "early-exit"])
def test_fails_if_testpmd_does(tmp_path, stand_in, message):
    wrapper = tmp_path / "dpdk-testpmd"
    wrapper.write_text(f"#!/bin/bash\n{stand_in.format(real=shutil.which(wrapper.name))}\n")
    wrapper.chmod(0o755)
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    result = harness.run([harness.ROOT / QUICKSTART], env=env, check=False)
    assert result.returncode == 1
    assert message in result.stderr
