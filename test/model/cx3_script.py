# SPDX-License-Identifier: BSD-3-Clause
"""Runs scripts for the cx3 program. Its verbs are explained in cx3*.c."""

import platform
import re

import pytest

from model.devx_script import Outcome
from support import harness
from support.harness import EXIT_RULE_BROKEN

RESET, INIT, RTR, RTS, ERR = 0, 1, 2, 3, 6
WQ_RESET, WQ_READY, WQ_ERR = 0, 1, 2
# Of enum ibv_wc_status. The syndromes in a CQE have the same numbers.
SUCCESS, LENGTH, OPERATION, PROTECTION, FLUSHED = 0, 1, 2, 4, 5
# Of enum mlxsim_region_kind.
CQ, SQ, RQ, RECORD, MR, SRQ = 0, 1, 2, 3, 5, 6

MAC, OTHER_MAC, WHOLE = "020000000a01", "020000000a02", "ffffffffffff"


def up(name, last=RTS):
    return " ".join(f"state {name} {state}" for state in range(INIT, last + 1))


def frame(length=60, seed=0, mac=MAC):
    """As hex. Frames of different seeds differ in every byte after the destination."""
    return mac + bytes((seed + 3 * i) % 251 for i in range(length - 6)).hex()


OPEN = "open mlx4_0 cqs"
# q0 sends and receives.
START = f"{OPEN} qp q0 {up('q0')} flow f0 q0 {MAC} {WHOLE}"
# q0 sends, and two WQs behind the RSS QP q1 receive.
WQS = f"{OPEN} qp q0 {up('q0')} set log_range 1 wq w0 wq w1 state w0 1 state w1 1 table w0 1"
# q0 sends, and q1 and q2 receive from one SRQ.
SHARED = (f"{OPEN} qp q0 {up('q0')} srq set use_srq 1 qp q1 qp q2 {up('q1', RTR)} {up('q2', RTR)} "
          f"flow f0 q1 {MAC} {WHOLE} flow f1 q2 {OTHER_MAC} {WHOLE}")
POST = "post q0 4 1024"
SEND = f"send q0 {frame()}"
WRITE = f"write q0 {frame()}"
FINISH = "step poll tx poll rx"


def rss(fields=0):
    return f"rss q1 {fields} {up('q1', RTR)} flow f0 q1 {MAC} {WHOLE}"


def command(script):
    return [harness.built("test/model/programs/cx3"), *script.split()]


def after(line):
    """A prefix for run() that runs a shell line first."""
    return ["sh", "-ec", f'{line}; exec "$@"', "sh"]


def colons(mac):
    return bytes.fromhex(mac).hex(":")


def run(script, breaks=None, refused=(), nic="cx3", prefix=(), **model):
    """Runs the script in step mode. Exactly the given rule breaks, and (verb, errno) pairs fail."""
    model.setdefault("nics", [nic])
    if "vf" in nic.split(","):  # A VF may have rules only for the addresses of its netdev.
        prefix = [*after(f"bridge fdb add {colons(MAC)} dev sim0 self"), *prefix]
    result = harness.run_on_model([*prefix, *command(script)], check=False, step=True, **model)
    # libmlx4 describes some error completions on stdout.
    result.stdout = re.sub(r"(?m)^mlx4: .*\n", "", result.stdout)
    outcome = Outcome(result)
    assert set(outcome.rules) == ({breaks} if breaks else set())
    assert outcome.values("refused", "verb", "errno") == list(refused)
    assert result.returncode == (EXIT_RULE_BROKEN if breaks else 0)
    return outcome


TRAPPING = "cx3,trap-doorbells"
x86_only = pytest.mark.skipif(platform.machine() != "x86_64", reason="doorbells trap on x86-64")
