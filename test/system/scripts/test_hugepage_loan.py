# SPDX-License-Identifier: BSD-3-Clause
"""config/hugepages.sh, on plain files that stand in for the kernel's pool."""

import os
import signal
import subprocess

import pytest

from support import harness

SCRIPT = """
set -euo pipefail
source "$1/config/common.sh"
source "$1/config/hugepages.sh"
borrow_hugepages 64 || exit 77
supervise sh -c "$2"
"""
SHOW_TOTAL = 'cat "$MLXRING_HUGEPAGE_POOL/nr_hugepages"'


class Pool:
    def __init__(self, folder, total, free):
        (folder / "nr_hugepages").write_text(f"{total}\n")
        (folder / "free_hugepages").write_text(f"{free}\n")
        self.folder = folder
        self.env = {"MLXRING_HUGEPAGE_POOL": str(folder)}

    def total(self):
        return int((self.folder / "nr_hugepages").read_text())


def borrower(command):
    return ["bash", "-c", SCRIPT, "borrower", harness.ROOT, command]


@pytest.mark.parametrize("status", [0, 3])
def test_reserves_what_is_lacking_and_gives_it_back(tmp_path, status):
    pool = Pool(tmp_path, total=100, free=10)
    result = harness.run(borrower(f"{SHOW_TOTAL}; exit {status}"), check=False, env=pool.env)
    assert (result.returncode, result.stdout, pool.total()) == (status, "154\n", 100)
    assert "reserved 54 hugepages" in result.stderr
    assert "gave back 54 hugepages" in result.stderr


def test_leaves_a_sufficient_pool_alone(tmp_path):
    pool = Pool(tmp_path, total=100, free=64)
    result = harness.run(borrower(SHOW_TOTAL), env=pool.env)
    assert (result.stdout, pool.total()) == ("100\n", 100)


def test_keeps_pages_that_someone_else_added(tmp_path):
    pool = Pool(tmp_path, total=0, free=0)
    harness.run(borrower('echo 74 >"$MLXRING_HUGEPAGE_POOL/nr_hugepages"'), env=pool.env)
    assert pool.total() == 10


def test_fails_on_a_kernel_without_hugepages(tmp_path):
    env = {"MLXRING_HUGEPAGE_POOL": str(tmp_path)}
    assert harness.run(borrower("true"), check=False, env=env).returncode == 77


@pytest.mark.parametrize("number", [signal.SIGHUP, signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_command_and_returns_the_pages(tmp_path, number):
    pool = Pool(tmp_path, total=0, free=0)
    # A shell cannot trap a signal that it inherits as ignored, as under nohup.
    command = ["env", "--default-signal", *borrower("echo $$; exec sleep 600")]
    with harness.spawn(command, pool.env, stdout=subprocess.PIPE) as process:
        try:
            child = int(process.stdout.readline())
            assert pool.total() == 64
            process.send_signal(number)
            assert process.wait(harness.TIMEOUT) == 128 + number
            with pytest.raises(ProcessLookupError):
                os.kill(child, 0)
        finally:
            harness.kill(process)
    assert pool.total() == 0
