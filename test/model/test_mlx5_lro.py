# SPDX-License-Identifier: BSD-3-Clause
"""What the model merges, and what ends a session, with net_mlx5 as the witness."""

import contextlib

import pytest

from support.frames import flip, udp
from support.ports import STOCK, STRIDING
from support.puppet import Puppet
from support.streams import MSS, check_merges, stream

LRO = ["TCP_LRO", "SCATTER"]
# Without a size, net_mlx5 wants a stride for the longest merged packet, and else does not stride.
STRIDES = f"{STRIDING},mprq_log_stride_size=11"


@contextlib.contextmanager
def stock(nic="cx5", devargs="", offloads=LRO, max_lro=16384, **rx):
    with Puppet(STOCK, nic, devargs=devargs) as app:
        app.run(rx_offloads=offloads, max_lro=max_lro, rx=rx)
        assert (app.rx_info()["mode"] == "Multi-Packet RQ") == (STRIDES in devargs)
        yield app


def merges(app, segments):
    app.inject(segments)
    return check_merges(app.receive(), segments, stock=True)


@pytest.mark.parametrize("devargs, offloads, rx", [
    ("", LRO, {}), (STRIDES, [*LRO, "VLAN_STRIP"], {}), ("", LRO, {"share_group": 1})],
    ids=["plain", "striding", "shared"])
def test_net_mlx5_mends_the_headers_from_the_cqe(devargs, offloads, rx):
    with stock(devargs=devargs, offloads=offloads, **rx) as app:
        for version, shim, timestamps in (4, "plain", True), (6, "tag", True), (4, "tag", False):
            *first, last = stream([MSS, MSS + 1, MSS, 77], timestamps, version=version, shim=shim)
            assert merges(app, [*first, last.but(flags="PA")]) == [4]
        assert app.model_counters()["rx_frames"] == 12


def test_what_ends_a_session():
    a, b, c, d = stream([MSS] * 4)
    with stock() as app:
        assert merges(app, [a, b.but(flags="PA"), c, d]) == [2, 2]
        assert merges(app, stream([MSS, 1347, MSS, MSS])) == [2, 2]
        assert merges(app, stream([1347, MSS, MSS])) == [1, 2]
        assert merges(app, [a, b, d]) == [2, 1]
        for change in ({"port": 1001}, {"tos": 3}, {"ack": 1}, {"timestamps": None},
                       {"shim": "tag"}, {"flags": "FA"}, {"flags": "EA"}, {"data": b""}):
            assert merges(app, [a, b, c.but(**change)]) == [2, 1], change
        for stranger in udp(), flip(bytes(b), 100):
            app.inject([a, stranger, b])
            assert app.frames() == [bytes(a), stranger, bytes(b)]


# Three segments have 4,096 bytes from the TCP header on. net_mlx5 allows for longer headers.
@pytest.mark.parametrize("nic, max_lro, counts", [
    ("cx5", 4096 + 62, [3]), ("cx5", 4096 + 61, [2, 1]), ("cx5,lro-from-l2", 4096 + 62, [2, 1])])
def test_the_size_limit(nic, max_lro, counts):
    with stock(nic, max_lro=max_lro) as app:
        assert merges(app, stream([1354, 1355, 1355])) == counts


def test_a_session_ends_with_its_striding_wqe():
    with stock(devargs=f"{STRIDES},mprq_log_stride_num=3", max_lro=16000) as app:
        assert merges(app, stream([MSS] * 2)) == [2]
        assert merges(app, stream([MSS] * 20)) == [8, 11, 1]


@pytest.mark.parametrize("timeout, steps", [(16, 2), (100, 4)])
def test_the_timeout_is_counted_in_steps(timeout, steps):
    segments = stream([MSS] * steps)
    with stock(devargs=f"lro_timeout_usec={timeout}") as app:
        for segment in segments:
            assert app.receive() == []
            app.inject([segment])
        assert check_merges(app.receive(), segments, stock=True) == [steps]


def test_an_open_session_is_lost_with_its_queue():
    with stock(devargs="lro_timeout_usec=1024") as app:
        app.inject(stream([MSS] * 3))
        app.stop()
        assert app.model_counters()["rx_no_rule"] == 3


def test_an_adapter_without_lro():
    with Puppet(STOCK, "cx5,no-lro") as app:
        assert "TCP_LRO" not in app.info()["rx_offloads"]
