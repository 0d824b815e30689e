# SPDX-License-Identifier: BSD-3-Clause
"""All that is checked under Linux without --long. The tests share one boot, and run in order."""

import hashlib
import os
import random
import re
import signal
import time

import pytest

from kernel import differential, forwarding, stack
from kernel.guest import KERNELS, PAIR, Guest, needs_x86
from support import harness

pytestmark = needs_x86

ARGUMENTS = ["two words", "", "'\"$HOME`\\", "a\nb", "-- ü=*"]
VALUE = "a b\n'c\" $d"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("a folder, with 'odd' signs")


@pytest.fixture(scope="module", params=KERNELS)
def guest(request, folder):
    with Guest(request.param, ARGUMENTS, {"ODD": VALUE}, folder, pcap=folder / "cable.pcap",
               compress="full", **PAIR) as guest:
        yield guest


def test_the_boot_shows_its_progress(guest):
    release = guest.output("uname -r").strip()
    assert release.startswith(f"{guest.kernel}.")
    assert guest.first_words.endswith(
        f"mlxsim: booting Linux {release}\nmlxsim: starting Linux's mlx5 drivers\n")


def test_arguments_environment_and_folder_are_the_callers(guest, folder):
    words = guest.output("""printf '%s\\0' "$@" "$ODD" "$(pwd -P)" "${LD_PRELOAD-none}" """)
    assert words.split("\0") == [*ARGUMENTS, VALUE, str(folder), "none", ""]


def test_the_streams_stay_apart_and_carry_any_byte(guest):
    data = random.Random(1).randbytes(1 << 20)
    guest.start(f"echo ready; head -c {len(data)} | sha256sum; echo other >&2; (exit 3)")
    assert guest.process.stdout.readline() == b"ready\n"
    guest.process.stdin.write(data)
    result = guest.finish(check=False)
    assert result.stdout == f"{hashlib.sha256(data).hexdigest()}  -\n"
    assert (result.stderr, result.returncode) == ("other\n", 3)


def test_files_are_the_hosts(guest, folder):
    (folder / "given").write_text("text\n")
    guest.run("mkdir -p made; cat given given >made/file; rm given; echo own >/run/mlxsim/own")
    harness.wait_for(lambda: (folder / "made/file").read_text() == "text\n" * 2, "the file")
    assert not (folder / "given").exists() and not os.path.exists("/run/mlxsim/own")


def test_temporary_files_are_the_guests(guest):
    assert guest.output('cd "$(mktemp -d)"; mkfifo fifo; pwd').startswith("/run/tmp/")


def test_the_guests_clock_keeps_the_hosts_pace(guest):
    """However busy the host is, each reading in the guest lies between two on the host."""
    def read():
        return time.monotonic(), float(guest.output("read -r up _ </proc/uptime; echo $up")), \
            time.monotonic()

    first = read()
    time.sleep(1)
    last = read()
    assert 0.9 * (last[0] - first[2]) < last[1] - first[1] < 1.1 * (last[2] - first[0])


def test_a_signal_reaches_the_command(guest):
    guest.start("trap 'caught=yes' USR1; echo ready; "
                'until [ "$caught" ]; do sleep 0.1; done; echo $caught')
    assert guest.process.stdout.readline() == b"ready\n"
    guest.process.send_signal(signal.SIGUSR1)
    assert guest.finish().stdout == "yes\n"


def test_the_guest_has_hugepages_and_only_the_adapters(guest):
    assert guest.output("ls /sys/class/net").split() == ["lo", "sim0", "sim1"]
    assert re.search(r"HugePages_Free: +512\n", guest.output("cat /proc/meminfo"))
    for nic in 0, 1:
        assert guest.output(f"cd /sys/bus/pci/devices/{harness.pci_address(nic)}; "
                            "ls net; ls infiniband; cat net/*/address net/*/operstate").split() == [
            f"sim{nic}", f"mlx5_{nic}", harness.mac_address(nic), "up"]


def test_mlx5e_carries_ping_and_tcp(guest, folder):
    with stack.two_hosts(guest), stack.counting(guest, "sim0") as sent:
        stack.assert_ping(guest)
        stack.assert_transfer(guest, 200000)
    assert sent["tx_tso_bytes"] > 100000
    capture = harness.run(["tcpdump", "-nvvr", folder / "cable.pcap", "tcp"]).stdout
    assert capture.count("(correct)") > 200000 // 1500 and "incorrect" not in capture


@pytest.mark.parametrize("driver", [harness.MLXRING, harness.FRONT_END, harness.STOCK],
                         ids=lambda driver: driver.name)
def test_testpmd_forwards(guest, driver):
    forwarding.assert_forwards(guest, driver)


def test_the_imitated_kernel_gives_the_same_results(guest):
    """It comes last, since its bad calls break rules, of which mlxsim shows only so many."""
    assert len(differential.compare(guest, 1, 10)) > 60
