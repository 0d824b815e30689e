# SPDX-License-Identifier: BSD-3-Clause
"""Payloads that go to a dma-buf, or nowhere."""

import pytest

from driver.features.device_memory import GPU, HOST, INLINING, SPLIT, SPLITTING
from hardware import interfaces
from support.frames import udp
from support.puppet import Refused, mbuf

pytestmark = [pytest.mark.only_ours, pytest.mark.family("mlx5")]

FRAMES = [udp(length, length) for length in (60, 64, 65, 200, 1514)]


def test_device_memory(driver, cable):
    """The system's heap stands in for a GPU, behind addresses that allow no access."""
    if not interfaces.has_dma_heap():
        pytest.skip("there is no /dev/dma_heap/system")
    with cable(INLINING) as app:
        app.gpu_alloc(kind="heap")
        app.make_gpu_pool()
        try:
            app.gpu_map()
        except Refused:
            if "on-demand paging" not in app.log:
                raise
            pytest.skip("the adapter or the kernel has no on-demand paging")
        app.run(**SPLITTING, rx={"split": SPLIT})
        assert app.send([mbuf(frame, [42], places=[HOST, GPU]) for frame in FRAMES]) == len(FRAMES)
        packets = app.receive()
        assert [packet.data for packet in packets] == FRAMES
        assert {packet.segments[-1]["pool"] for packet in packets} == {"gpu"}


def test_selective_rx(driver, cable):
    with cable() as app:
        if not app.can_discard():
            pytest.skip("needs DPDK 26.07, and an adapter with the null key")
        app.run(rx_offloads=["BUFFER_SPLIT"], rx={"split": [{"length": 64}, {"discard": True}]})
        app.inject(FRAMES)
        assert app.frames() == [frame[:64] for frame in FRAMES]
