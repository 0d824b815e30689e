# SPDX-License-Identifier: BSD-3-Clause
"""Runs the aarch64 build of a test program, its driver, rdma-core and the model, in qemu-user."""

from pathlib import Path

from support import harness

BUILD = harness.BUILD / "arm64"
DRIVER = Path("drivers/net/mlxring") / harness.DRIVER_LIBRARY
MODEL = "lib/mlxsim/libmlxsim.so"
CPU = "cortex-a72"
PROGRAMS = ["test/driver/datapath/datapath", "test/support/puppet/puppet",
            "test/support/traffic/traffic"]


def build():
    harness.run([harness.ROOT / "config/setup-arm64.sh", DRIVER, MODEL, *PROGRAMS],
                env={"MLXRING_BUILD": str(harness.BUILD)}, timeout=10 * harness.TIMEOUT)


def emulated(command):
    """The counterpart of a command in the native build, for the native launcher to run."""
    program, *arguments = command
    # The launcher's library is for this processor, and must stay out of the emulator.
    return ["env", "-u", "LD_PRELOAD", "qemu-aarch64", "-cpu", CPU,
            "-L", BUILD / "sysroot", "-E", f"LD_PRELOAD={BUILD / MODEL}",
            "-E", f"LD_LIBRARY_PATH={BUILD / DRIVER.parent}",
            BUILD / program.relative_to(harness.BUILD), *arguments]


def take_over(monkeypatch):
    """Makes the harness emulate whatever it runs on the model."""
    on_model = harness.on_model
    monkeypatch.setattr(harness, "on_model",
                        lambda command, **model: on_model(emulated(command), **model))
    monkeypatch.setattr(harness, "have_hugepages", lambda: False)
