# SPDX-License-Identifier: BSD-3-Clause
"""How a run with --kernel ends, and who can start one. Each test has a boot of its own."""

import os
import pty
import shutil
import signal
import subprocess
import tempfile
import termios
from pathlib import Path

import pytest

from kernel.guest import CACHE, SERIES, TIMEOUT, boot, needs_x86
from support import harness, logs

pytestmark = [needs_x86, pytest.mark.long]

TAINT_WARN = 512


def start(script, prefix=(), **streams):
    line = harness.on_model(["sh", "-c", script], kernel=SERIES[0])
    return harness.spawn([*prefix, "env", "--default-signal", *line], CACHE, **streams)


def test_a_missing_command():
    result = boot(["no-such-program"])
    assert result.returncode == 127 and "cannot run no-such-program" in result.stderr


def test_a_warning_fails_the_run_and_is_shown():
    """Debian's kernel has no way to ask for a WARN, so the command leaves the traces of one."""
    result = boot(["sh", "-c", f"echo '<4>[ cut here ]' >/dev/kmsg; echo done; "
                               f"echo {TAINT_WARN} >/proc/sys/kernel/tainted"])
    assert (result.returncode, result.stdout) == (harness.EXIT_RULE_BROKEN, "done\n")
    assert "the guest's kernel has reported a bug" in result.stderr
    assert "[ cut here ]" in result.stderr


def test_a_crash_fails_the_run_and_is_shown():
    result = boot(["sh", "-c", "echo c >/proc/sysrq-trigger"])
    assert result.returncode == harness.EXIT_RULE_BROKEN
    assert "crashed or shut down before the command ended" in result.stderr
    assert "Kernel panic - not syncing: sysrq triggered crash" in result.stderr


def test_a_broken_rule_fails_the_run():
    result = boot([harness.built("test/kernel/sequence/sequence"), 1, 3, 150])
    assert result.returncode == harness.EXIT_RULE_BROKEN
    assert result.stderr.endswith(
        f"broke a device rule, first {logs.broken_rules(result.stderr)[0]}\n")


def test_a_command_whose_reader_has_gone_gets_sigpipe():
    with start("cat; exec yes", stdin=subprocess.PIPE, stdout=subprocess.PIPE) as run:
        run.stdin.write(b"first\n")
        run.stdin.close()
        assert run.stdout.read(10) == b"first\ny\ny\n"
        run.stdout.close()
        assert run.wait(TIMEOUT) == 128 + signal.SIGPIPE


def test_a_terminal_stays_one():
    master, slave = pty.openpty()
    modes = termios.tcgetattr(slave)
    termios.tcsetwinsize(slave, (31, 97))
    script = ('test -t 0 -a -t 1 -a -t 2 && echo "size $(stty size)"; '
              'read -r line; echo "got $line"; sleep 600')
    seen = bytearray()

    def read_until(text):
        while text not in seen:
            seen.extend(os.read(master, 4096))

    with start(script, ["setsid", "--ctty", "--wait"], stdin=slave, stdout=slave,
               stderr=slave) as run:
        try:
            read_until(b"size 31 97\r\n")
            harness.wait_for(lambda: termios.tcgetattr(slave) != modes, "the keyboard")
            os.write(master, b"wordx\x7f\r")
            read_until(b"got word\r\n")
            os.write(master, b"\x03")
            assert run.wait(TIMEOUT) == 128 + signal.SIGINT
        finally:
            harness.kill(run)
    assert seen.count(b"wordx") == 1 and termios.tcgetattr(slave) == modes
    os.close(master)
    os.close(slave)


def test_an_ordinary_user_fetches_boots_and_keeps_the_files():
    uid = os.getuid() or 65534
    user = ["setpriv", f"--reuid={uid}", f"--regid={uid}", "--clear-groups"] * (os.getuid() == 0)
    if harness.run([*user, "unshare", "--user", "--net", "true"], check=False).returncode != 0:
        pytest.skip("this system does not let users create namespaces")
    with tempfile.TemporaryDirectory(dir="/tmp") as name:
        home = Path(name)
        tools = shutil.copytree(harness.BUILD / "app/mlxsim", home / "tools",
                                ignore=shutil.ignore_patterns("*.p"))
        harness.run(["chmod", "-R", "a+rwX", home])
        result = harness.run(
            [*user, "env", "-u", "MLXSIM_CACHE", "-u", "XDG_CACHE_HOME", tools / "mlxsim",
             "--kernel", "--", "sh", "-c",
             "ibv_devinfo >made; id -u; touch /etc/mlxsim || echo refused; sleep 600 & exit 7"],
            check=False, timeout=TIMEOUT, env={"HOME": name, "TMPDIR": "/tmp"}, cwd=home)
        assert (result.returncode, result.stdout) == (7, "0\nrefused\n")
        assert "mlxsim: fetching linux-image-" in result.stderr
        assert (home / ".cache/mlxsim/linux-image-amd64").is_dir()
        assert "PORT_ACTIVE" in (home / "made").read_text() and (home / "made").stat().st_uid == uid
