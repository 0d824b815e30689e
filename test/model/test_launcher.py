# SPDX-License-Identifier: BSD-3-Clause
"""The mlxsim command."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from model import devx_script as d
from support import harness

LAUNCHER = "app/mlxsim/mlxsim"
LIBRARY = "lib/mlxsim/libmlxsim.so"


def launch(*arguments, **options):
    return harness.run([harness.built(LAUNCHER), *arguments], check=False, **options)


def test_help_and_version():
    text, version = launch("--help"), launch("--version")
    assert text.returncode == version.returncode == 0
    for word in """--nic --wire --compress --srq-order --step --pcap no-empw no-compression
                   inline-l2 cx4lx netdev --fault --seed""".split():
        assert word in text.stdout
    assert re.fullmatch(r"mlxsim \d+\.\d+\.\d+\n", version.stdout)


@pytest.mark.parametrize("arguments, message", [
    ("", "no command to run"),
    ("--nic", "--nic needs a value"),
    ("--nic cx2 true", "--nic cx2: this adapter is not modelled; use cx7, cx6dx, cx5, cx4lx,"),
    ("--nic cx3,ports=3 true", "unknown sub-option; use ports=1, ports=2"),
    ("--nic cx3,no-vxlan true", "on cx3pro, no-vxlan"),
    ("--nic cx3,trap-doorbells true", "trap-doorbells needs --step"),
    ("--nic cx3,no-empw true", "unknown sub-option; use ports=1"),
    ("--nic cx3,ports=2 --nic cx5 --wire pair true", "needs an even number of ports"),
    ("--nic= true", "not modelled; use cx7"),
    ("--nic cx3,vf,sriov true", "only a physical function has this mode"),
    ("--nic cx3,bond true", "add ports=2"),
    ("--nic cx3,rx-all,sriov true", "Linux has no rx-all with"),
    ("--nic cx6dx,max-speed=400 true", "on cx7, 400 or 800"),
    ("--nic cx7,max-speed= true", "max-speed needs a speed in Gb/s"),
    ("--nic cx7,esxi true", "add vf"), ("--nic cx7,vf,esxi true", "add --kernel"),
    ("--nic cx3,max-mtu=9k true", "a number from 1500 to 16000"),
    ("--nic cx3,max-mtu=1499 true", "a number from 1500 to 16000"),
    ("--nic cx5,vf,sf true", "either vf or sf"),
    ("--nic cx5,vf,switchdev true", "only a physical function has this mode"),
    ("--nic cx5,bond,sf true", "only a physical function has this mode"),
    ("--nic cx5,ib,sf true", "need Ethernet; leave out ib"),
    ("--nic cx5,ib,switchdev true", "need Ethernet; leave out ib"),
    ("--nic cx3,ports=2,bond,ib=1 true", "need Ethernet; leave out ib"),
    ("--nic cx3,ib=2 true", "add ports=2"),
    ("--nic cx3,ports=2,ib=3 true", "ib, ib=1, ib=2"),
    ("--nic cx3,ports=2,ib=1 --wire pair true", "would join InfiniBand to Ethernet"),
    ("--nic cx5,ports=2 true", "unknown sub-option; use no-empw"),
    ("--nic cx5 " * 9 + "true", "at most 8"),
    ("--wire hub true", "not modelled; use loop, pair or netdev"),
    ("--wire pair true", "needs an even number of ports"),
    ("--compress some true", "use off, mixed or full"),
    ("--srq-order sorted true", "unknown order; use in-order, reversed or random"),
    ("--pcap= true", "the path is empty or too long"),
    ("--step --fast true", "unknown option --fast"),
])
def test_bad_arguments(arguments, message):
    result = launch(*arguments.split())
    assert result.returncode == 2
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize("typed, part", [
    ("cx5,", 0x1017), ("CX5", 0x1017), ("cx5, vf", 0x1018), (" Cx5 ,,\tVF, ", 0x1018),
    ("cx3, ports = 2, vf", 0x1004)])
def test_an_adapter_may_be_typed_loosely(typed, part):
    assert re.search(rf"vendor_part_id:\s+{part}\n", launch("--nic", typed, "ibv_devinfo").stdout)


def test_other_options_may_be_typed_loosely():
    result = launch("--step", "--wire", "LOOP ", "--compress", "Off,", "--srq-order", " Random",
                    "--fault", "Command, only = Registration, errno=eperm,", "--seed", " 7",
                    *d.command("open register mr 1 1 rw"))
    assert "seed 7" in result.stderr and "injected 1," in result.stderr
    assert '"errno": 1}' in result.stdout


@pytest.mark.parametrize("command, status", [
    (["true"], 0), (["sh", "-c", "exit 7"], 7), (["sh", "-c", "kill -KILL $$"], 128 + 9),
    (["no-such-program"], 127), (["/"], 126)])
def test_the_status_is_the_commands(command, status):
    assert launch("--", *command).returncode == status


@pytest.mark.parametrize("own, status", [(0, harness.EXIT_RULE_BROKEN), (7, 7)])
def test_a_rule_broken_in_any_process_fails_the_run(own, status):
    result = launch("--", "sh", "-c", f'"$@" >/dev/null 2>&1; exit {own}', "sh",
                    *d.command(f"{d.START} destroy tis"))
    assert result.returncode == status
    assert result.stderr == "mlxsim: sh broke a device rule, first object-in-use\n"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_signals_are_forwarded_and_the_tree_is_removed(number, tmp_path):
    script = f"trap 'exit 42' {number:d}; echo $SYSFS_PATH; while sleep 0.02; do :; done"
    # A shell cannot trap a signal that it inherits as ignored, as under nohup.
    line = ["env", "--default-signal", *harness.on_model(["sh", "-c", script])]
    with harness.spawn(line, {"TMPDIR": str(tmp_path)}, stdout=subprocess.PIPE, text=True) as run:
        try:
            root = Path(run.stdout.readline().strip())
            assert root.parent == tmp_path and (root / "class/net/sim0/device/vendor").exists()
            run.send_signal(number)
            assert run.wait(harness.TIMEOUT) == 42
        finally:
            harness.kill(run)
    assert not list(tmp_path.iterdir())


def test_the_tree_is_removed_although_nobody_reads_stderr(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    line = harness.on_model(["sh", "-c", '"$@" >/dev/null 2>&1', "sh",
                             *d.command(f"{d.START} destroy tis")])
    with harness.spawn(line, {"TMPDIR": str(tmp_path)}, stderr=writer) as run:
        os.close(writer)
        assert run.wait(harness.TIMEOUT) == harness.EXIT_RULE_BROKEN
    assert not list(tmp_path.iterdir())


def test_an_unusable_temporary_folder_is_explained(tmp_path):
    result = launch("true", env={"TMPDIR": str(tmp_path / "absent")})
    assert result.returncode == 125 and "set TMPDIR" in result.stderr


@pytest.mark.parametrize("name, cause", [
    ("absent/file", "No such file"), (".", "Is a directory"), ("fifo", "not a regular file")])
def test_an_unwritable_capture_is_explained(name, cause, tmp_path):
    os.mkfifo(tmp_path / "fifo")
    result = launch("--pcap", name, "echo", "ran", cwd=tmp_path)
    assert (result.returncode, result.stdout) == (125, "")
    assert f"--pcap {name}: {cause}" in result.stderr


def test_a_half_written_record_is_cut_off(tmp_path):
    script = 'cd /; "$@" && printf "a torn record" >>"$MLXSIM_PCAP" && kill -KILL $$'
    result = launch("--step", "--pcap", "file", "sh", "-c", script, "sh",
                    *d.command(f"{d.START} {d.ECHO}"), cwd=tmp_path)
    assert result.returncode == 128 + signal.SIGKILL
    assert (tmp_path / "file").read_bytes().endswith(bytes.fromhex(d.payload(60)))
    assert "1 packet" in harness.run(["tcpdump", "--count", "-r", tmp_path / "file"]).stdout


def test_a_capture_that_stops_early_fails_the_run(tmp_path):
    result = launch("--step", "--pcap", tmp_path / "file", "sh", "-c", 'rm "$MLXSIM_PCAP"; "$@"',
                    "sh", *d.command(f"{d.START} {d.ECHO}"))
    assert result.returncode == 125 and "the capture stops early" in result.stderr


def test_an_existing_preload_is_kept():
    result = launch("printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout == f"libm.so.6:{harness.built(LIBRARY)}\n"


def test_only_the_models_netdevs_are_visible():
    result = harness.run_on_model(["cat", "/proc/net/dev"], nics=["cx5"] * 4, wire="pair")
    names = re.findall(r"^ *((?:sim|peer|eth|en)\w+):", result.stdout, re.M)
    assert sorted(names) == ["sim0", "sim1", "sim2", "sim3"]
    inside = launch("readlink", "/proc/self/ns/net").stdout.strip()
    assert inside.startswith("net:") and inside != os.readlink("/proc/self/ns/net")


def test_ibv_devinfo_describes_every_adapter():
    result = harness.run_on_model(["ibv_devinfo", "-v"], nics=["cx5"] * 8)
    assert result.stderr == ""
    assert sorted(re.findall(r"hca_id:\s+(\S+)", result.stdout)) == [f"mlx5_{n}" for n in range(8)]
    for line in r"vendor_part_id:\s+4119", r"state:\s+PORT_ACTIVE", r"link_layer:\s+Ethernet":
        assert len(re.findall(line, result.stdout)) == 8


@pytest.mark.parametrize("nic, part", [
    ("cx4lx", 0x1015), ("cx4lx,vf", 0x1016), ("cx5,vf", 0x1018), ("cx3pro,vf", 0x1004),
    ("cx6dx", 0x101d), ("cx7", 0x1021), ("cx6dx,vf", 0x101e), ("cx7,vf", 0x101e)])
def test_each_adapter_has_its_pci_id(nic, part):
    script = "ibv_devinfo; cat $SYSFS_PATH/class/net/sim0/device/device"
    result = harness.run_on_model(["sh", "-c", script], nics=[nic])
    assert re.search(rf"vendor_part_id:\s+{part}\n", result.stdout)
    assert result.stdout.endswith(f"{part:#x}\n")


@pytest.fixture
def copy():
    """A folder that every user can read, and a function that copies built files into it."""
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        def add(path):
            target = Path(name) / path
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(harness.built(path), target)
            harness.run(["chmod", "-R", "a+rX", name])
            return target
        yield add


def test_a_missing_library_is_explained(copy):
    result = harness.run([copy(LAUNCHER), "true"], check=False)
    assert result.returncode == 125 and "no libmlxsim.so" in result.stderr


def test_an_ordinary_user_can_run_a_copy(copy):
    user = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"] * (os.getuid() == 0)
    if harness.run([*user, "unshare", "--user", "--net", "true"], check=False).returncode != 0:
        pytest.skip("this system does not let users create namespaces")
    copy(LIBRARY)
    result = harness.run([*user, "prlimit", "--memlock=0", copy(LAUNCHER), "--step", "--",
                          copy("test/model/programs/devx"), *f"{d.START} {d.ECHO}".split()],
                         env={"TMPDIR": "/tmp"}, cwd="/")
    assert d.Outcome(result).values("rx_cq", "data") == [d.payload(60)]
