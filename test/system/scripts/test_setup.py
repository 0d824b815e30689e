# SPDX-License-Identifier: BSD-3-Clause
"""config/setup.sh, the package list and the lookup of DPDK's driver headers."""

import os
import re
import shutil
from pathlib import Path

import pytest

from support import harness

CONFIG = harness.ROOT / "config"
SDK_HEADERS = ["lib/ethdev/ethdev_driver.h", "lib/ethdev/ethdev_vdev.h",
               "lib/eal/include/dev_driver.h", "drivers/bus/vdev/bus_vdev_driver.h",
               "drivers/bus/pci/bus_pci_driver.h", "drivers/bus/auxiliary/bus_auxiliary_driver.h"]

needs_dpkg = pytest.mark.skipif(not shutil.which("dpkg-query"), reason="needs a Debian system")


@pytest.fixture(scope="module")
def release():
    return "%d.%02d" % harness.dpdk_release()


def source_tree(folder, version):
    """As much of a DPDK source tree as Meson looks at."""
    for header in SDK_HEADERS:
        (folder / header).parent.mkdir(parents=True, exist_ok=True)
        (folder / header).touch()
    if version:
        (folder / "VERSION").write_text(version + "\n")
    return folder


def configure(tmp_path, sdk, env=None):
    return harness.run(["meson", "setup", f"-Ddpdk_sdk={sdk}", tmp_path / "build", harness.ROOT],
                       check=False, env=env)


def configure_for(tmp_path, version):
    """Configures with the installed DPDK, which pkg-config reports as that version."""
    folder = harness.run(["pkg-config", "--variable=pcfiledir", "libdpdk"]).stdout.strip()
    text = Path(folder, "libdpdk.pc").read_text()
    (tmp_path / "libdpdk.pc").write_text(re.sub(r"(?m)^Version:.*", f"Version: {version}", text))
    return configure(tmp_path, source_tree(tmp_path / "sdk", version),
                     {"PKG_CONFIG_PATH": f"{tmp_path}:{folder}"})


def test_warns_of_an_untested_release(tmp_path):
    result = configure_for(tmp_path, "23.07.0")
    assert result.returncode == 0
    assert "WARNING: DPDK 23.07 is untested" in result.stdout


def test_refuses_a_release_that_is_too_old(tmp_path):
    result = configure_for(tmp_path, "22.07.0")
    assert result.returncode != 0
    assert "DPDK 22.07 is too old: the driver needs 22.11 or later" in result.stdout


def test_refuses_an_rdma_core_that_is_too_old(tmp_path, release):
    """Before release 43, a umem cannot be a dma-buf."""
    header = Path("/usr/include/infiniband/mlx5dv.h").read_text()
    (tmp_path / "infiniband").mkdir()
    (tmp_path / "infiniband/mlx5dv.h").write_text(header.replace("UMEM_MASK_DMABUF", "UMEM_NONE"))
    result = configure(tmp_path, source_tree(tmp_path / "sdk", release + ".0"),
                       {"CFLAGS": f"-I{tmp_path}"})
    assert result.returncode != 0
    assert "rdma-core is too old: the driver needs release 43 or later" in result.stdout


def test_takes_headers_from_another_update_of_the_same_release(tmp_path, release):
    assert configure(tmp_path, source_tree(tmp_path / "sdk", release + ".0")).returncode == 0


def test_does_not_warn_of_a_tested_release(tmp_path):
    result = configure_for(tmp_path, "24.11.3")
    assert result.returncode == 0
    assert "untested" not in result.stdout


@pytest.mark.parametrize("years, month", [(1, "11"), (0, "03")])
def test_refuses_headers_of_another_release(tmp_path, release, years, month):
    other = f"{int(release[:2]) + years}.{month}"
    result = configure(tmp_path, source_tree(tmp_path / "sdk", other + ".1"))
    assert result.returncode != 0
    assert f"are from DPDK {other}, but the library is {release}" in result.stdout


def test_reads_the_release_of_installed_headers(tmp_path, release):
    sdk = source_tree(tmp_path / "sdk", None)
    (sdk / "rte_build_config.h").write_text("#define RTE_VER_MONTH 7\n#define RTE_VER_YEAR 21\n")
    assert f"are from DPDK 21.07, but the library is {release}" in configure(tmp_path, sdk).stdout


def test_refuses_headers_of_no_known_release(tmp_path):
    result = configure(tmp_path, source_tree(tmp_path / "sdk", None))
    assert result.returncode != 0
    assert "Cannot tell the release" in result.stdout


def test_setup_passes_on_a_refusal_and_takes_a_relative_path(tmp_path):
    source_tree(tmp_path / "old", "19.11.14")
    result = harness.run([CONFIG / "setup.sh", "-Ddpdk_sdk=old"], check=False, cwd=tmp_path,
                         env={"MLXRING_BUILD": "build"})
    assert result.returncode != 0
    assert f"headers in {tmp_path}/old are from DPDK 19.11" in result.stderr


def test_setup_refuses_an_unknown_argument():
    result = harness.run([CONFIG / "setup.sh", "fast"], check=False)
    assert result.returncode == 1
    assert "unknown argument 'fast'" in result.stderr


def install_as(uid, tmp_path, packages):
    """Runs install-packages.sh with a stand-in for apt-get. Returns the result and its calls."""
    calls = tmp_path / "calls"
    calls.touch()
    (tmp_path / "packages").write_text("# a comment\n\n" + "".join(f"{p}\n" for p in packages))
    for name, body in ("id", f"echo {uid}"), ("apt-get", f'echo "$*" >>"{calls}"'):
        (tmp_path / name).write_text(f"#!/bin/sh\n{body}\n")
        (tmp_path / name).chmod(0o755)
    result = harness.run([CONFIG / "install-packages.sh", tmp_path / "packages"], check=False,
                         env={"PATH": f"{tmp_path}:{os.environ['PATH']}"})
    return result, calls.read_text().splitlines()


@needs_dpkg
def test_root_installs_only_what_is_missing(tmp_path):
    result, calls = install_as(0, tmp_path, ["bash", "mlxring-absent"])
    assert result.returncode == 0
    assert calls == ["update", "install -y --no-install-recommends mlxring-absent"]


@needs_dpkg
def test_another_user_is_told_what_to_install(tmp_path):
    result, calls = install_as(1000, tmp_path, ["bash", "mlxring-absent"])
    assert (result.returncode, calls) == (1, [])
    assert "sudo apt-get install --no-install-recommends mlxring-absent\n" in result.stderr


@needs_dpkg
def test_apt_is_left_alone_if_nothing_is_missing(tmp_path):
    result, calls = install_as(0, tmp_path, ["bash"])
    assert (result.returncode, calls) == (0, [])
