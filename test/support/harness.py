# SPDX-License-Identifier: BSD-3-Clause
"""Finds what was built, and runs it on the device model."""

import contextlib
import dataclasses
import functools
import os
import shlex
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("MLXRING_BUILD", ROOT / "build")).resolve()
DRIVER_LIBRARY = "librte_net_mlxring.so"

HUGEPAGE_SIZE = 2 << 20
HUGEPAGES_NEEDED = 256  # test/run.sh reserves this many

# Only a hung program should ever meet this limit, however busy the machine is.
TIMEOUT = 120
# mlxsim exits with this status if the program has broken a rule of the device.
EXIT_RULE_BROKEN = 70

LONG = os.environ.get("MLXRING_LONG") == "1"  # test/run.sh --long
# The share of its large size that a test runs with --long.
LONG_SHARE = float(os.environ.get("MLXRING_LONG_PERCENT", "100")) / 100

families = pytest.mark.parametrize("nic", ["cx5", "cx3"])


@dataclasses.dataclass(frozen=True)
class Build:
    """A build of the driver and the test programs. The model always comes from PLAIN."""

    folder: Path
    script: str  # that makes the build
    eal_options: tuple = ()  # that its programs need
    env: dict = dataclasses.field(default_factory=dict)

    def file(self, path):
        """Returns the absolute path of a file in this build."""
        full = self.folder / path
        if not full.exists():
            pytest.fail(f"{full} has not been built; run {self.script}", pytrace=False)
        return full


PLAIN = Build(BUILD, "config/setup.sh")
built = PLAIN.file


def pci_address(nic):
    return f"0000:5e:00.{nic}"


def mac_address(nic):
    return f"02:00:00:00:5e:{nic:02x}"


@functools.cache
def have_hugepages():
    """A parallel worker takes its parent's answer, since another worker may hold pages by now."""
    if "MLXRING_HAVE_HUGEPAGES" in os.environ:
        return os.environ["MLXRING_HAVE_HUGEPAGES"] == "1"
    free = Path("/sys/kernel/mm/hugepages/hugepages-2048kB/free_hugepages")
    return free.exists() and int(free.read_text()) >= HUGEPAGES_NEEDED


@functools.cache
def have_avx2():
    return "avx2" in Path("/proc/cpuinfo").read_text().split()


@functools.cache
def dpdk_release():
    """Such as (22, 11)."""
    version = run(["pkg-config", "--modversion", "libdpdk"]).stdout
    return tuple(int(part) for part in version.split(".")[:2])


def eal_args(lcores=1, huge=None, memory=None):
    """EAL options that select no device and leave no file behind.

    huge=None takes hugepages if there are any. The lcores are not pinned, so that one core is
    enough and the model's thread can always run. memory replaces the memory options.
    """
    if huge is None:
        huge = have_hugepages()
    if memory is None:
        memory = ["--in-memory"] if huge else ["--no-huge", "--no-shconf", "-m", "256"]
    cpus = ",".join(str(cpu) for cpu in sorted(os.sched_getaffinity(0)))
    return ["--lcores", f"(0-{lcores - 1})@({cpus})", "--no-telemetry", *memory]


@dataclasses.dataclass(frozen=True)
class Driver:
    """How to make EAL give one of the model's adapters to a driver."""

    name: str
    load_args: tuple  # EAL options that load the driver and probe nothing
    probe_option: str
    device_format: str

    def device(self, nic=0, devargs=""):
        """The string that follows -a or --vdev, and that rte_dev_probe() takes."""
        device = self.device_format.format(nic=nic, pci=pci_address(nic))
        return f"{device},{devargs}" if devargs else device

    def probe_args(self, nics=1, devargs=""):
        """EAL options that probe the first nics adapters at start-up."""
        args = list(self.load_args)
        for nic in range(nics):
            args += [self.probe_option, self.device(nic, devargs)]
        return args


# EAL refuses a -d path below a world-writable folder, but leaves a bare name to the dynamic
# linker. environment() puts the driver's folder on its search path.
LOAD_MLXRING = ("-d", DRIVER_LIBRARY)
# An allow list keeps EAL away from every other PCI device. The model has none at this address.
ALLOW_NOTHING = ("-a", "0000:00:00.0")

MLXRING = Driver("mlxring", ("--no-pci", *LOAD_MLXRING), "--vdev", "net_mlxring{nic},pci={pci}")
STOCK = Driver("stock", ALLOW_NOTHING, "-a", "{pci}")
LOAD_FRONT_END = ("-d", "librte_net_mlxring_pci.so")
FRONT_END = Driver("front-end", (*ALLOW_NOTHING, *LOAD_FRONT_END), "-a", "{pci}")


def mlxring_members(count, nic=0, devargs="", first=0):
    """That many net_mlxring devices on one adapter port, numbered from first.

    The first has the port's own address, and each of the others one of its own.
    """
    devices = []
    for index in range(first, first + count):
        mac = f"mac=02:00:00:ff:5e:{index:02x}" if index > first else ""
        words = [f"net_mlxring{index}", f"pci={pci_address(nic)}", mac, devargs]
        devices.append(",".join(filter(None, words)))
    return devices


def mlxring_ports(nic=0, devargs=""):
    """A net_mlxring device for each port of a two-port adapter."""
    return [",".join(filter(None, [f"net_mlxring{port - 1}", f"pci={pci_address(nic)}",
                                   f"port={port}", devargs])) for port in (1, 2)]


def environment(extra=None, build=PLAIN):
    """The environment in which EAL finds the build's driver by its bare name."""
    env = {**os.environ, **build.env, **(extra or {})}
    env["LD_LIBRARY_PATH"] = os.pathsep.join(
        filter(None, [str(build.folder / "drivers/net/mlxring"), env.get("LD_LIBRARY_PATH")]))
    return env


def without(*capabilities):
    """A prefix for a command that must lack these capabilities, such as net_raw."""
    dropped = ",".join(f"-{name}" for name in capabilities)
    return ["setpriv", f"--bounding-set={dropped}", f"--inh-caps={dropped}",
            f"--ambient-caps={dropped}"]


def on_model(command, nics=("cx5",), wire=None, compress=None, step=False, srq_order=None,
             pcap=None, record=None, faults=(), seed=None, kernel=None):
    """Returns the command line that runs command under mlxsim."""
    line = [built("app/mlxsim/mlxsim")]
    if kernel:
        line.append(f"--kernel={kernel}")
    for nic in nics:
        line += ["--nic", nic]
    if wire:
        line += ["--wire", wire]
    if compress:
        line += ["--compress", compress]
    if srq_order:
        line += ["--srq-order", srq_order]
    if pcap:
        line += ["--pcap", pcap]
    if record:
        line += ["--record", record]
    for fault in faults:
        line += ["--fault", fault]
    if seed is not None:
        line += ["--seed", str(seed)]
    if step:
        line.append("--step")
    return [*line, "--", *command]


def spawn(command, env=None, build=PLAIN, **popen_args):
    """Starts command in a process group of its own, for kill()."""
    command = [str(word) for word in command]
    print("$", shlex.join(command))
    return subprocess.Popen(command, env=environment(env, build), start_new_session=True,
                            **popen_args)


def kill(process):
    """Ends a process from spawn(), and its children."""
    with contextlib.suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGKILL)


def wait_for(condition, what, seconds=TIMEOUT, pause=0.001):
    """Returns the first true value of condition()."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"waited {seconds} s for {what}"
        time.sleep(pause)
    return value


def run(command, check=True, timeout=TIMEOUT, env=None, cwd=None, build=PLAIN):
    """Runs command and returns its CompletedProcess. pytest shows the output if the test fails."""
    with spawn(command, env, build, cwd=cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
               stderr=subprocess.PIPE, text=True, errors="replace") as process:
        try:
            stdout, stderr = process.communicate(timeout=timeout)
        except subprocess.TimeoutExpired:
            kill(process)
            print(*process.communicate(), sep="")
            pytest.fail(f"still running after {timeout} s", pytrace=False)
        except BaseException:
            kill(process)
            raise
    print(stdout, stderr, sep="")
    if check and process.returncode != 0:
        last_lines = "\n".join(stderr.splitlines()[-10:])
        pytest.fail(f"exit status {process.returncode}\n{last_lines}", pytrace=False)
    return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)


def run_on_model(command, check=True, timeout=TIMEOUT, env=None, build=PLAIN, **model):
    """run() under mlxsim. The remaining keywords are those of on_model()."""
    return run(on_model(command, **model), check=check, timeout=timeout, env=env, build=build)
