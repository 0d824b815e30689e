# SPDX-License-Identifier: BSD-3-Clause
"""mlxring-run reaches the DPDK program wherever it can, and says why wherever it cannot."""

import os
import re
import shlex
import shutil
import socket
import struct
import tempfile
from pathlib import Path

import pytest

from support import harness
from system.peers.programs import mlxring_run
from system.scripts.dpdk_programs import Programs

EXIT_REFUSED = 125
NOBODY = 65534
SHIM = "app/run/libmlxring_run.so"
FRONT_END = "drivers/net/mlxring/librte_net_mlxring_pci.so"
EAL = harness.eal_args(huge=False)
ADAPTER = [*EAL, "-a", harness.pci_address(0)]
NO_ADAPTER = [*EAL, "--no-pci"]
# The last command keeps the shell from replacing itself by the program.
AS_CHILD = ["sh", "-c", '"$@"; exit', "sh"]
STATIC = "has DPDK linked in statically, so it cannot load a driver; link it with the shared"

needs_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    return Programs(tmp_path_factory.mktemp("programs"))


def run(*command, options=(), **how):
    return harness.run([*mlxring_run(*options), *command], check=False, **how)


def drivers(*command, **model):
    return re.findall(r"port on (\S+)", harness.run_on_model(command, **model).stdout)


def assert_refused(result, reason):
    assert (result.returncode, result.stdout) == (EXIT_REFUSED, "")
    assert re.findall("^mlxring-run: .*", result.stderr, re.M) == result.stderr.splitlines()[-1:]
    assert reason in result.stderr and "goes on" not in result.stderr


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def copy_of_the_build(folder, *files):
    for file in "app/run/mlxring-run", *files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(harness.built(file), folder / file)
    return folder / "app/run/mlxring-run"


def test_the_command_takes_over_the_process_and_its_status():
    result = harness.run(["sh", "-c", 'echo $$; exec "$@"', "sh", *mlxring_run(),
                          "sh", "-c", "echo $$; exit 7"], check=False)
    before, after = result.stdout.split()
    assert (before, result.returncode, result.stderr) == (after, 7, "")


def test_a_process_without_dpdk_gains_only_the_shim():
    def mapped(*prefix):
        maps = harness.run([*prefix, "cat", "/proc/self/maps"]).stdout
        return set(re.findall(r" (/\S+)$", maps, re.M))
    assert mapped(*mlxring_run()) - mapped() == {str(harness.built(SHIM))}


def test_an_earlier_preload_stays_first():
    result = run("printenv", "LD_PRELOAD", env={"LD_PRELOAD": "libm.so.6"})
    assert result.stdout == f"libm.so.6:{harness.built(SHIM)}\n"


@pytest.mark.parametrize("words, status, message", [
    ([], 2, "no command to run"),
    (["--stock", "--"], 2, "no command to run"),
    (["--fast", "true"], 2, "unknown option --fast"),
    (["--strict=1", "true"], 2, "unknown option --strict=1"),
    (["sudo", "-u", "root", "-i"], 2, "sudo has no command to run"),
    (["no-such-command"], 127, "cannot run no-such-command: No such file"),
    ([""], 127, "cannot run : No such file"),
    (["/etc/passwd"], 126, "cannot run /etc/passwd: Permission denied"),
])
def test_a_wrong_command_line_is_explained(words, status, message):
    result = harness.run([mlxring_run()[0], *words], check=False)
    assert result.returncode == status and result.stderr.startswith(f"mlxring-run: {message}")


@pytest.mark.parametrize("nic, options, driver", [
    ("cx5", [], "net_mlxring"), ("cx5", ["--stock-name"], "mlx5_pci"),
    ("cx3", ["--strict"], "net_mlxring"), ("cx3", ["--stock-name"], "net_mlx4")])
def test_a_plugin_brings_dpdk(programs, nic, options, driver):
    # The host finds the bare name by its own RUNPATH, which the shim's dlopen() must not hide.
    command = [*mlxring_run(*options), programs.host(), programs.shared_plugin().name, *ADAPTER]
    assert harness.run_on_model(command, nics=[nic]).stdout == f"our port on {driver}\n"


def test_a_deeply_bound_plugin_gets_the_front_end(programs):
    """Such a plugin would bypass the model too, so this one is given no adapter."""
    result = run(programs.host("RTLD_DEEPBIND"), programs.shared_plugin(), *NO_ADAPTER,
                 env={"LD_DEBUG": "files"})
    assert result.returncode == 0
    assert re.search(r"calling init: \S+/librte_net_mlxring_pci.so", result.stderr)


def test_the_program_may_start_many_steps_later(programs, tmp_path):
    steps = [script(tmp_path / "start", '"$@" & wait $!'), "env", "A=1", "taskset", "-c",
             min(os.sched_getaffinity(0)), programs.fully_static_wrapper(), *AS_CHILD,
             programs.host(), programs.shared_plugin(), *ADAPTER]
    assert drivers(*steps) == ["mlx5_pci"]
    assert drivers(*mlxring_run(), *steps) == ["net_mlxring"]


def test_it_works_above_mlxsim_and_twice(programs):
    program = [*mlxring_run(), programs.host(), programs.shared_plugin(), *ADAPTER]
    assert run(*harness.on_model(program)).stdout == "our port on net_mlxring\n"


def test_strict_keeps_a_device_from_the_stock_driver(programs):
    program = [programs.host(), programs.shared_plugin(), *ADAPTER]
    assert drivers(*mlxring_run(), *program, nics=["cx5,switchdev"]) == ["mlx5_pci"]
    assert drivers(*mlxring_run("--strict"), *program, nics=["cx5,switchdev"], check=False) == []


@pytest.mark.parametrize("words", [
    "", "-E --", "-Eu root A=1", "-uroot --preserve-env=A --login", "--user root A=1 -g root"])
def test_it_moves_behind_sudo(tmp_path, words):
    sudo = script(tmp_path / "sudo", 'echo "$LD_PRELOAD" "$@"')
    result = run(sudo, *words.split(), "program", "-u", "B=2", options=["--strict", "--stock-name"])
    assert result.stdout.split() == [*words.split(), *map(str, mlxring_run(
        "--stock-name", "--strict")), "program", "-u", "B=2"]


def test_a_later_sudo_gets_a_warning(tmp_path):
    for command in [script(tmp_path / "start", "true sudo program")], ["true", "sudo", "program"]:
        result = run(*command)
        assert result.returncode == 0 and "put mlxring-run after sudo" in result.stderr


def test_a_program_with_static_dpdk_is_refused(programs):
    for program in programs.static_dpdk(), programs.fully_static_dpdk():
        result = run(program.name, *NO_ADAPTER, env={"PATH": f"/absent::{program.parent}"})
        assert_refused(result, f"{program} {STATIC}")
        assert "EAL" not in result.stderr


def soname_here():
    text = harness.run(["objdump", "-p", shutil.which("dpdk-testpmd")]).stdout
    return re.search(r"librte_eal\.so\.\d+", text)[0]


@pytest.fixture(params=["static", "static plugin", "deeply bound static plugin", "other release",
                        "other release in a plugin", "other release with the same soname"])
def unfit(request, programs):
    """A command whose DPDK cannot load the front end, and the reason."""
    if "other" in request.param:
        plugin = "plugin" in request.param
        soname = soname_here() if "same" in request.param else "librte_eal.so.99"
        command = [*[programs.host()] * plugin, programs.other_release(soname, plugin)]
        return command, f"{command[0]} uses DPDK 99.03.0 ({programs.folder}/other/{soname}), but"
    if "plugin" in request.param:
        host = programs.host("RTLD_DEEPBIND" if "deeply" in request.param else "0")
        command = [host, programs.static_plugin()]
    else:
        command = [programs.static_dpdk()]
    return [*command, *NO_ADAPTER], f"{command[-1]} {STATIC}"


def test_an_unfit_command_is_stopped(unfit):
    command, reason = unfit
    assert_refused(run("env", *command), reason)


def test_an_unfit_child_is_told_once_and_goes_on_unless_strict(unfit):
    command, reason = unfit
    result = run(*AS_CHILD, *command)
    assert (result.returncode, result.stdout) == (0, "EAL has started\n")
    (line,) = re.findall("^mlxring-run: .*", result.stderr, re.M)
    assert reason in line and line.endswith("It goes on with its own drivers")
    assert_refused(run(*AS_CHILD, *command, options=["--strict"]), reason)


@needs_root
def test_a_daemon_reports_to_syslog(programs, tmp_path):
    daemon = shlex.join(map(str, [*mlxring_run(), programs.other_release("librte_eal.so.99")]))
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as log:
        log.bind(str(tmp_path / "log"))
        result = harness.run(["unshare", "--mount", "sh", "-ec", "exec 2>/dev/null; mount -t tmpfs "
                              f"none /dev; ln -s {tmp_path}/log /dev/log; {daemon}"], check=False)
        assert result.returncode == EXIT_REFUSED
        assert b"uses DPDK 99.03.0" in log.recv(4096, socket.MSG_DONTWAIT)


@pytest.mark.parametrize("offset, value", [(4, 1), (18, 243)], ids=["32 bits", "RISC-V"])
def test_another_architecture_is_refused(tmp_path, offset, value):
    with open(shutil.copy(shutil.which("true"), tmp_path), "r+b") as file:
        file.seek(offset)
        file.write(bytes([value]))
    assert_refused(run(tmp_path / "true"), "is for another architecture")


@needs_root
@pytest.mark.parametrize("mode, reason", [
    (0o4755, "is set-uid"), (0o2755, "is set-gid"), (0o755, "has file capabilities")])
def test_a_program_that_gains_privileges_is_refused(mode, reason):
    # Other users can enter neither pytest's folders nor, perhaps, the build.
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        if os.statvfs(folder).f_flag & os.ST_NOSUID:
            pytest.skip("the temporary folder is mounted nosuid")
        launcher = copy_of_the_build(Path(folder), SHIM, FRONT_END)
        program = shutil.copy(shutil.which("true"), folder)
        os.chmod(program, mode)
        if "capabilities" in reason:  # This is cap_ipc_lock=ep.
            os.setxattr(program, "security.capability",
                        struct.pack("<5I", 0x2000001, 1 << 14, 0, 0, 0))
        as_user = ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
        assert_refused(harness.run([*as_user, launcher, program], check=False),
                       f"{reason}, so the loader ignores LD_PRELOAD")
        # Root gains nothing by it.
        assert harness.run([launcher, program]).stderr == ""


@pytest.mark.parametrize("folder, files, reason", [
    ("a", [SHIM], "no librte_net_mlxring_pci.so in"),
    ("a", [FRONT_END], "no libmlxring_run.so in"),
    ("a b", [SHIM, FRONT_END], "use a path without space or colon"),
    ("a:b", [SHIM, FRONT_END], "use a path without space or colon")])
def test_a_bad_installation_is_explained(tmp_path, folder, files, reason):
    launcher = copy_of_the_build(tmp_path / folder, *files)
    assert_refused(harness.run([launcher, "true"], check=False), reason)


def test_a_front_end_that_does_not_load_is_explained(programs, tmp_path):
    launcher = copy_of_the_build(tmp_path, SHIM, FRONT_END)
    (tmp_path / FRONT_END).write_bytes(b"")
    result = harness.run([launcher, programs.host(), programs.shared_plugin(), *NO_ADAPTER],
                         check=False)
    assert_refused(result, "librte_net_mlxring_pci.so: file too short")
