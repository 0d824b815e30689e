# SPDX-License-Identifier: BSD-3-Clause
"""Runs the programs that config/sanitize.sh builds."""

import dataclasses
import os
import random

import pytest

from support import harness, logs
from support.harness import LONG, LONG_SHARE

SEED = os.environ.get("MLXRING_SEED", str(random.randrange(1, 1 << 24) if LONG else 1))
TIMEOUT = 4 * 3600 if LONG else 5 * harness.TIMEOUT

ENVIRONMENT = {
    "MLXRING_SEED": SEED,
    "ASAN_OPTIONS": "quarantine_size_mb=16",
    "UBSAN_OPTIONS": "print_stacktrace=1",
    # DPDK and the model are not instrumented, so their own ordering is invisible.
    "TSAN_OPTIONS": "halt_on_error=1 ignore_noninstrumented_modules=1 "
                    f"suppressions='{harness.ROOT / 'test/stress/races.txt'}'",
}
ASAN, TSAN = (harness.Build(harness.BUILD / name, "config/sanitize.sh", env=ENVIRONMENT)
              for name in ("asan", "tsan"))
# The same build, for the programs of other folders. EAL's usual address is in AddressSanitizer's
# shadow. These programs count leaks themselves, and leave some ports open at exit.
RERUN = dataclasses.replace(ASAN, eal_options=("--base-virtaddr=0x200000000000",),
                            env={**ENVIRONMENT, "LSAN_OPTIONS": "detect_leaks=0"})

long_only = pytest.mark.long


def size(usual, full):
    """The first, or with --long the chosen share of the second."""
    return max(usual, full * LONG_SHARE) if LONG else usual


def run_case(program, name, nics, argument="", scale=1, build=ASAN, eal=None, wrapper=(),
             leaking=None, **model):
    """Runs a case of this folder on the stepped model, and returns the driver's log.

    leaking names a file of this folder, with what LeakSanitizer is to overlook.
    """
    env = {"MLXRING_SCALE": str(scale)}
    if eal is None or "--no-huge" in eal:
        env["MLXRING_SMALL_PAGES"] = "1"
    if leaking:
        env["LSAN_OPTIONS"] = f"suppressions='{harness.ROOT / 'test/stress' / leaking}'"
    command = [build.file(f"test/stress/{program}"), *(eal or harness.eal_args(huge=False)),
               "--no-pci", "--", name, argument]
    result = harness.run([*wrapper, *harness.on_model(command, nics=nics, step=True, **model)],
                         env=env, timeout=TIMEOUT, build=build)
    assert f"{name} passed" in result.stdout
    return logs.messages(result.stderr)
