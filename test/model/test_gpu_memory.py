# SPDX-License-Identifier: BSD-3-Clause
"""The model names an access by the CPU to GPU memory, and DMA to such memory once it is freed."""

import contextlib

import pytest

from support.frames import udp
from support.logs import broken_rules
from support.ports import STOCK
from support.puppet import Puppet


@contextlib.contextmanager
def breaking(rule, **keywords):
    """net_mlx5, with a pool in peer memory."""
    with pytest.raises(ChildProcessError), Puppet(STOCK, "cx5", **keywords) as app:
        app.gpu_alloc()
        app.make_gpu_pool()
        app.gpu_map()
        yield app
        assert broken_rules(app.log) == [rule]
        raise ChildProcessError


def test_a_load_is_named_and_ends_the_program():
    with breaking("cpu-access") as app:
        with pytest.raises(pytest.fail.Exception, match="during gpu_touch"):
            app.gpu_touch()
        assert "the CPU touched byte 0 of the block" in app.log


def test_net_mlx5_is_caught_inlining():
    with breaking("cpu-access") as app:
        app.run(tx_queues=8)
        with pytest.raises(pytest.fail.Exception, match="during send"):
            app.send([udp()], pool="gpu")
        assert "librte_net_mlx5" in app.log.split("cpu-access")[1]


def test_freed_peer_memory_is_stale():
    with breaking("stale-registration") as app:
        app.run(rx={"pool": "gpu"})
        app.gpu_free()
        app.inject([udp()])
