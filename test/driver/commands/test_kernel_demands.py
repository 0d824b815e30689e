# SPDX-License-Identifier: BSD-3-Clause
"""Demands of Linux and the adapters that are easy to overlook."""

import errno

import pytest

from support import harness, recordings
from support.puppet import MAC, Puppet, Refused, mbuf

FRAME = bytes.fromhex(MAC.replace(":", "")) + bytes(range(1, 55))
QPS_ERR = 6


@pytest.mark.parametrize("first, second", [(3, 2), (7, 4), (5, 5), (6, 3)])
def test_a_port_leaves_no_range_of_wq_numbers_open(first, second):
    with Puppet(harness.MLXRING, "cx3,ports=2", devices=harness.mlxring_ports(),
                wire="pair") as app:
        app.run(port=0, rx_queues=first, rss_types=1 << 2)
        app.run(port=1, rx_queues=second, rss_types=1 << 2)
        assert app.send([FRAME], port=1) == 1
        assert app.frames(port=0) == [FRAME]


@pytest.mark.parametrize("nic", ["cx3", "cx3,vf"])
def test_mlx4_pads_a_frame_to_17_bytes(nic):
    frames = [FRAME[:length] for length in (60, 14, 15, 16, 17, 18, 16, 60)]
    with Puppet(harness.MLXRING, nic) as app:
        app.run(tx_offloads=["MULTI_SEGS"])
        assert app.send([*frames, mbuf(FRAME[:15], range(1, 15))]) == len(frames) + 1
        assert app.frames() == [frame.ljust(17, b"\0") for frame in [*frames, FRAME[:15]]]


def test_a_kernel_that_takes_no_page_size_is_asked_without(tmp_path):
    """The model then gives the umem the pages that such a kernel might, and refuses the ring."""
    file = tmp_path / "calls"
    with pytest.raises(Refused), Puppet(harness.MLXRING, "cx5", record=file) as app:
        app.fault(spec=f"command,only=registration,count=2,errno={errno.EPROTONOSUPPORT}")
        app.run()
    first, _, second = recordings.named(recordings.read(file), "DEVX_UMEM_REG")
    assert (first["in"]["pgsz_bitmap"], first["errno"]) == (4096, errno.EPROTONOSUPPORT)
    assert second["in"] == {**first["in"], "pgsz_bitmap": 2 ** 64 - 4096}
    assert second["errno"] == 0


def test_any_other_failure_to_register_is_final():
    with Puppet(harness.MLXRING, "cx5") as app:
        app.prepare()
        app.fault(spec="command,only=registration")
        app.refusal("start")
        app.start()
        app.inject([FRAME])
        assert app.frames() == [FRAME]


@pytest.mark.parametrize("call", ["rx_stop", "stop"])
def test_an_mlx4_member_goes_to_error_before_it_leaves_its_srq(tmp_path, call):
    """Linux's __ib_drain_srq() warns that a QP which skips that state can take WQEs with it."""
    file = tmp_path / "calls"
    with Puppet(harness.MLXRING, "cx3", devargs="srq=list", record=file) as app:
        app.run(tx_queues=0)
        before = len(recordings.read(file))
        app.call(call)
        steps = [(recordings.name_of(each), each["in"].get("qp_state"))
                 for each in recordings.read(file)[before:] if "QP" in recordings.name_of(each)]
    assert steps == [("MODIFY_QP", QPS_ERR),
                     ("MODIFY_QP" if call == "rx_stop" else "QP_DESTROY", None)]
