# SPDX-License-Identifier: BSD-3-Clause
"""What mlxsim --kernel does before a guest runs. A script stands for QEMU, so nothing boots."""

import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from kernel.guest import needs_x86
from support import harness

pytestmark = needs_x86

QEMU = "qemu-system-x86_64"
RELEASE = "1.2.3-own"
DEVICES = ["x-pci-proxy-dev", "virtio-9p-pci", "virtio-serial-pci", "pxb-pcie"]
DRIVERS = ["virtio_pci", "virtio_console", "9pnet_virtio", "9p", "mlx5_core", "mlx5_ib"]


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """A kernel with every driver built in."""
    tree = tmp_path_factory.mktemp("kernel") / "tree"
    for name, text in {
        "DEBIAN/control": "Package: own\nVersion: 1\nArchitecture: all\nMaintainer: a\n"
                          "Description: a\n",
        f"boot/vmlinuz-{RELEASE}": f"Linux version {RELEASE} (nobody)\n",
        f"lib/modules/{RELEASE}/modules.order": "",
        f"lib/modules/{RELEASE}/modules.builtin": "".join(f"kernel/{d}.ko\n" for d in DRIVERS),
    }.items():
        (tree / name).parent.mkdir(0o755, parents=True, exist_ok=True)
        (tree / name).write_text(text)
    harness.run(["dpkg-deb", "-Znone", "--build", tree, tree.parent / "own.deb"])
    return tree.parent / "own.deb"


class Host:
    """Has its own cache and temporary folder, and stand-ins at the start of its PATH."""

    def __init__(self, folder, package):
        self.folder, self.package = folder, package
        self.cache, self.temporary, self.bin = (folder / name for name in ("a cache", "tmp", "bin"))
        self.temporary.mkdir()
        self.bin.mkdir()
        self.env = {"MLXSIM_CACHE": str(self.cache), "TMPDIR": str(self.temporary),
                    "PATH": f"{self.bin}:{os.environ['PATH']}"}
        self.qemu("exit 0")
        self.program("apt-get", "echo 'no archive' >&2; exit 100")

    def program(self, name, script):
        (self.bin / name).write_text(f"#!/bin/sh\n{script}\n")
        (self.bin / name).chmod(0o755)

    def qemu(self, script, devices=DEVICES):
        names = " ".join(f'"{device}"' for device in devices)
        self.program(QEMU, f"""[ "$2" != help ] || exec echo '{names}'\n{script}""")

    def line(self, *options):
        return [shutil.which("env"), "--default-signal", harness.built("app/mlxsim/mlxsim"),
                *(options or [f"--kernel={self.package}"]), "--", "true"]

    def run(self, *options):
        result = harness.run(self.line(*options), check=False, env=self.env)
        assert not list(self.temporary.iterdir())
        return result

    def spawn(self):
        return harness.spawn(self.line(), self.env, stderr=subprocess.PIPE, text=True)

    def pause_in(self, program):
        """Returns a script that waits, and a function that waits for its process id."""
        file = self.folder / f"{program}.pid"
        return (f"echo $$ >'{file}'; exec sleep {harness.TIMEOUT}",
                lambda: harness.wait_for(lambda: file.exists() and file.read_text(), program))

    def entries(self):
        return sorted(path.name[:4] for path in self.cache.iterdir())


@pytest.fixture
def host(tmp_path, package):
    return Host(tmp_path, package)


def await_end(pid):
    def has_ended():
        try:
            return Path(f"/proc/{int(pid)}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
        except OSError:
            return True

    harness.wait_for(has_ended, "the end of the process", harness.TIMEOUT // 2)


@pytest.mark.parametrize("options, message", [
    ("--kernel --nic cx3", "only mlx5 adapters"),
    ("--kernel --nic cx5 --nic cx3pro", "only mlx5 adapters"),
    ("--kernel --step", "--step"),
    ("--kernel --record file", "--record"),
    *((f"--kernel --nic cx5,{word}", word)
      for word in ("sf", "switchdev", "bond", "ib", "no-clock", "old-umem")),
    ("--console -", "add --kernel"),
    ("--boot-args quiet", "add --kernel"),
    pytest.param("--kernel --boot-args " + "x" * 1701, "at most 1700", id="long-boot-args"),
])
def test_what_cannot_work_is_refused_before_any_fetch(host, options, message):
    result = host.run(*options.split())
    assert result.returncode == 2 and message in result.stderr and result.stderr.count("\n") == 1
    assert not host.cache.exists()


def assert_refused(result, message):
    assert result.returncode == 125 and message in result.stderr


def test_a_missing_qemu_is_named(host):
    (host.bin / QEMU).unlink()
    for name in "dirname", "realpath":
        (host.bin / name).symlink_to(shutil.which(name))
    host.env["PATH"] = str(host.bin)
    assert_refused(host.run("--kernel"), f"needs {QEMU}; install Debian's package qemu-system-x86")
    assert not host.cache.exists()


def test_a_qemu_without_the_proxy_is_refused(host):
    host.qemu("exit 0", DEVICES[1:])
    assert_refused(host.run("--kernel"), f"{host.bin / QEMU} lacks the device x-pci-proxy-dev")
    assert not host.cache.exists()


def test_a_qemu_that_fails_is_quoted(host):
    host.qemu("echo 'no irqfd' >&2; exit 1")
    result = host.run()
    assert_refused(result, "QEMU has ended with status 1; it must run x-pci-proxy-dev without KVM")
    assert result.stderr.endswith("\nno irqfd\n")


def test_the_first_report_of_a_bug_is_shown_and_the_copy_has_all(host):
    host.qemu("seq 20000; echo '[ cut here ]'; seq -f later-%g 20000; echo 'Kernel panic'")
    result = host.run("--kernel", str(host.package), "--console", str(host.folder / "copy"))
    assert_refused(result, "crashed or shut down before the command started")
    assert "\n20000\n[ cut here ]\nlater-1\n" in result.stderr and result.stderr.count("\n") < 150
    assert (host.folder / "copy").read_text().count("\n") == 40002


@pytest.mark.parametrize("kernel, message", [
    ("/absent/vmlinuz", "not a file that you can read"),
    ("absent.deb", "not a file that you can read"),
    ("/etc/passwd", "is no x86 kernel"),
    ("a kernel", "give a series such as 6.12"),
    ("6.1", "apt finds no kernel 6.1; check the name"),
])
def test_a_wrong_kernel_is_explained(host, kernel, message):
    assert_refused(host.run(f"--kernel={kernel}"), message)


def test_a_named_image_needs_its_modules(host):
    tree = shutil.copytree(host.package.with_name("tree"), host.folder / "tree")
    option = f"--kernel={tree}/boot/vmlinuz-{RELEASE}"
    assert_refused(host.run(option), f"has lib/modules/{RELEASE}/modules.dep")
    harness.run(["/sbin/depmod", "-b", tree, RELEASE])
    assert f"booting Linux {RELEASE}\n" in host.run(option).stderr
    (tree / f"lib/modules/{RELEASE}/modules.builtin").write_text("kernel/9p.ko\n")
    harness.run(["/sbin/depmod", "-b", tree, RELEASE])
    assert_refused(host.run(option), "lacks a driver that the guest needs")
    assert not host.cache.exists()


def test_a_damaged_package_leaves_nothing(host):
    (host.folder / "cut.deb").write_bytes(host.package.read_bytes()[:-6000])
    assert_refused(host.run(f"--kernel={host.folder}/cut.deb"), "it must be a Debian package")
    assert host.entries() == ["lock"]


def test_an_unusable_cache_is_explained(host):
    host.cache.write_text("a file")
    assert_refused(host.run(), "set MLXSIM_CACHE to another folder")


def test_runs_at_the_same_time_unpack_once(host):
    runs = [host.spawn() for _ in range(3)]
    said = [run.communicate(timeout=harness.TIMEOUT)[1] for run in runs]
    assert all(f"booting Linux {RELEASE}\n" in text for text in said)
    assert sum("unpacking" in text for text in said) == 1
    assert host.entries() == ["file", "lock"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=lambda number: number.name)
def test_an_interrupted_unpacking_is_done_again(host, number):
    script, await_pid = host.pause_in("depmod")
    host.program("depmod", script)
    with host.spawn() as run:
        pid = await_pid()
        run.send_signal(number)
        await_end(pid)
        assert run.wait() == (-number if number == signal.SIGKILL else 128 + number)
    (host.bin / "depmod").unlink()
    said = harness.run(host.line(), check=False, env=host.env).stderr
    assert "unpacking" in said and f"booting Linux {RELEASE}\n" in said
    assert host.entries() == ["file", "lock"]


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_qemu_ends_with_the_launcher(host, number):
    script, await_pid = host.pause_in(QEMU)
    host.qemu(script)
    with host.spawn() as run:
        pid = await_pid()
        assert os.readlink(f"/proc/{int(pid)}/ns/net") != os.readlink("/proc/self/ns/net")
        run.send_signal(number)
        await_end(pid)
        assert run.wait() == (-number if number == signal.SIGKILL else 128 + number)
