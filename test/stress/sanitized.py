# SPDX-License-Identifier: BSD-3-Clause
"""Runs the programs that config/sanitize.sh builds."""

import os
import random

import pytest

from support import harness

LONG = os.environ.get("MLXRING_LONG") == "1"
# The share of its full size that the long form runs.
LONG_SHARE = float(os.environ.get("MLXRING_LONG_PERCENT", "100")) / 100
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

long_only = pytest.mark.long


def size(usual, full):
    """The first, or with --long the chosen share of the second."""
    return max(usual, full * LONG_SHARE) if LONG else usual


def built(path, build="asan"):
    full = harness.BUILD / build / path
    if not full.exists():
        pytest.fail(f"{full} has not been built; run config/sanitize.sh", pytrace=False)
    return full


def run_case(program, name, nics, argument="", scale=1, build="asan", eal=None, wrapper=(),
             leaking=None, **model):
    """Runs a case of this folder on the stepped model, and returns the driver's log.

    leaking names a file of this folder, with what LeakSanitizer is to overlook.
    """
    env = {**ENVIRONMENT, "MLXRING_SCALE": str(scale)}
    if eal is None or "--no-huge" in eal:
        env["MLXRING_SMALL_PAGES"] = "1"
    if leaking:
        env["LSAN_OPTIONS"] = f"suppressions='{harness.ROOT / 'test/stress' / leaking}'"
    command = [built(f"test/stress/{program}", build), *(eal or harness.eal_args(huge=False)),
               "--no-pci", "--", name, argument]
    result = harness.run([*wrapper, *harness.on_model(command, nics=nics, step=True, **model)],
                         env=env, timeout=TIMEOUT)
    assert f"{name} passed" in result.stdout
    return [line for line in result.stderr.splitlines() if line.startswith("net_mlxring:")]
