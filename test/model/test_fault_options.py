# SPDX-License-Identifier: BSD-3-Clause
"""The words of --fault, when a fault strikes, and commands that fail."""

import errno
import re

import pytest

from model import cx3_script as c
from model import devx_script as d
from support import harness


@pytest.mark.parametrize("arguments, message", [
    ("--fault=", "unknown fault; use command, rx-error,"),
    ("--fault=stall,=1", 'stall has no key ""'),
    ("--fault=remove,passes=1", 'no key "passes"; use nic, at, count, every, rate, on\n'),
    ("--fault=stall,at=0", "at must be a number from 1\n"),
    ("--fault=stall,at", "at must be"),
    ("--fault=stall,at=-1", "at must be"),
    ("--fault=stall,at=1x", "at must be"),
    ("--fault=stall,at=99999999999999999999", "at must be"),
    ("--fault=stall,at=1,at=2", "at is given twice"),
    ("--fault=stall,on=1", "on must be pass, frame or command\n"),
    ("--fault=stall,passes=1,ms=1", "not both"),
    ("--fault=stall,nic=1", "no such adapter"),
    ("--fault=stall remove", "has no spaces"),
    ("--fault=link-flap,port=2", "no such port"),
    ("--fault=rx-error,syndrome=256", "protection or flushed, or a number from 1 to 255"),
    ("--fault=rx-error,compressed=1", "compressed takes no value"),
    ("--fault=command,errno=EIO,status=1", "not both"),
    ("--fault=command,only=destroy,spare-destroys", "nothing to fail"),
    ("--fault=corrupt,value=1", "value needs a field"),
    ("--fault=corrupt,field=count;--nic=cx3", "need an mlx5 adapter"),
    ("--fault=stall;" * 64 + "--fault=stall", "at most 64"),
    ("--seed=x", "--seed x: use a number"),
], ids=lambda text: text[:40])
def test_bad_arguments(arguments, message):
    result = harness.run([harness.built("app/mlxsim/mlxsim"), *arguments.split(";"), "true"],
                         check=False)
    assert result.returncode == 2
    assert message in result.stderr and result.stderr.count("\n") == 1


def test_a_bad_fault_at_run_time_is_refused():
    outcome = d.run(f"fault stall,nic=1 {d.START} {d.ECHO}")
    assert outcome.one("fault").errno == errno.EINVAL and "no such adapter" in outcome.stderr
    assert len(outcome.all("rx_cq")) == 1


def struck(when, prefix="", **model):
    """Returns which of 100 frames a fault strikes, and the outcome."""
    outcome = d.run(f"{prefix} {d.START} fault rx-error,syndrome=length,{when} post rq0 100 64 0 "
                    f"inject 100 {d.payload(60)} {d.FINISH}", **model)
    return [cqe.wqe + 1 for cqe in outcome.all("rx_cq") if cqe.syndrome], outcome


@pytest.mark.parametrize("when, frames", [
    ("at=7", [7]), ("at=7,count=3", [7, 8, 9]), ("at=98,count=all", [98, 99, 100]), ("count=0", []),
    ("at=5,every=40", [5, 45, 85]), ("every=9,count=2", [1, 10]), ("queue=0", [1]),
    ("queue=1", [])])
def test_when_a_fault_strikes(when, frames):
    assert struck(when)[0] == frames


def test_the_printed_seed_replays_a_run():
    frames, outcome = struck("rate=2")
    seed = int(re.search(r"faults use --seed (\d+)", outcome.stderr)[1])
    assert struck("rate=2", seed=seed)[0] == struck("rate=2", f"seed {seed}")[0] == frames
    assert struck("rate=2", seed=seed + 1)[0] != frames
    assert 15 <= len(struck("rate=4", seed=1)[0]) <= 35


def test_a_fault_keeps_to_its_adapter():
    outcome = c.run(f"{c.START} {c.POST} {c.SEND} {c.FINISH}", nics=["cx3", "cx5"],
                    faults=["tx-error,nic=1"])
    assert outcome.one("rx").status == c.SUCCESS
    assert "--fault tx-error,nic=1: injected 0, chances 0" in outcome.stderr


@pytest.mark.parametrize("keys, error, status", [
    ("only=create", errno.EREMOTEIO, 0x0f), ("status=8", errno.EREMOTEIO, 8),
    ("errno=ETIMEDOUT", errno.ETIMEDOUT, 0)])
def test_a_devx_creation_fails(keys, error, status):
    outcome = d.run(f"{d.CREATE} destroy sq1 fault command,{keys} remake sq1")
    assert outcome.values("refused", "errno", "status") == [(error, status)]


def test_a_failed_modify_changes_nothing():
    outcome = d.run(f"{d.CREATE} fault command,only=modify query rq0 state rq0 0 1 query rq0 "
                    "state rq0 0 1 query rq0")
    assert outcome.values("modify", "status") == [1, 0]
    assert outcome.values("query", "state") == [d.RST, d.RST, d.RDY]


def test_commands_are_counted_and_destroys_can_be_spared():
    outcome = c.run(f"{c.START} faults fault command,count=all,spare-destroys mr 1 same qp q1 "
                    f"state q0 {c.ERR} destroy f0 faults clear_faults qp q1",
                    refused=[("mr", errno.ENOMEM), ("qp", errno.ENOMEM), ("state", errno.EIO)])
    before, after = outcome.all("faults")
    assert (after.commands - before.commands, after.registrations - before.registrations) == (4, 1)
    assert after.injected == after.failed_commands == 3


def test_only_the_nth_registration_fails():
    c.run(f"{c.OPEN} fault command,only=registration,at=2 mr 1 same qp q0 qp q1 mr 1 same "
          "mr 1 same", refused=[("mr", errno.ENOMEM)])


def test_a_failed_destroy_keeps_the_object_and_excuses_the_next():
    outcome = d.run(f"{d.CREATE} fault command,only=destroy destroy rss destroy rqt")
    assert outcome.values("destroy", "errno") == [errno.EIO, errno.EBUSY]
