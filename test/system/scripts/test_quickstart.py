# SPDX-License-Identifier: BSD-3-Clause
"""The README's first command, in the checkout. test/system/install runs it from a fresh clone."""

import os
import re
import shutil

import pytest

from support import harness, pages

(QUICKSTART,) = pages.command("README.md", "quickstart")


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
