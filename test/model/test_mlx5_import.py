# SPDX-License-Identifier: BSD-3-Clause
"""ibv_import_device(), which newer releases of net_mlx5 call in each probe."""

import errno

import pytest

from model import devx_script as d

DEVICE_FATAL, WQ_FATAL = 8, 19
CLOSE = "destroy context"


def event_types(outcome):
    return [[int(event.split(":")[1]) for event in line.split()]
            for line in outcome.values("async", "queues")]


def test_each_import_finds_its_own_adapter_and_leaves_nothing():
    outcome = d.run("import_each 40 counters", nics=["cx5", "cx4lx", "cx5"])
    assert sorted(outcome.values("import", "from", "to")) == [
        (f"mlx5_{n}",) * 2 for n in range(3) for _ in range(40)]
    assert outcome.one("counters").objects == 0


def test_libmlx4_cannot_import():
    assert d.run("import_each 1", nic="cx3").one("import").errno == errno.EOPNOTSUPP


def test_queues_outlast_an_import():
    outcome = d.run(f"{d.START} import {CLOSE} swap {d.ECHO} counters")
    assert outcome.one("counters").rx_frames == 1


def test_an_import_outlasts_the_first_descriptor():
    outcome = d.run(f"open import swap {CLOSE} swap ibv_cq 8 64 ibv_wq 1 1 ibv_destroy 1")
    assert outcome.values("destroy", "errno") == [0, 0]


@pytest.mark.parametrize("order, expected", [("ibv_async 9 swap ibv_async 9", [[WQ_FATAL], []]),
                                             ("swap ibv_async 9 swap ibv_async 9",
                                              [[], [WQ_FATAL]])])
def test_a_queues_event_goes_to_its_creator_alone(order, expected):
    assert event_types(d.run("open import ibv_cq 8 64 ibv_wq 1 1 ibv_state 1 1 "
                             f"fault rx-queue-error step {order}")) == expected


def test_an_adapters_event_goes_to_both():
    assert event_types(d.run("open import fault remove step ibv_async 9 swap ibv_async 9")) == [
        [DEVICE_FATAL]] * 2
