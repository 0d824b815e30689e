# SPDX-License-Identifier: BSD-3-Clause
"""Receiving into memory that the CPU cannot touch, and how such memory is mapped."""

import errno
import random
import zlib

import pytest

from driver.features.device_memory import GPU, HOST, INLINING, SPLIT, SPLITTING, with_gpu
from support import harness, secondary
from support.frames import payload, udp
from support.logs import assert_messages
from support.offloads import segments
from support.ports import OURS, STOCK, STRIDING
from support.puppet import Puppet, mbuf

MIB = 1 << 20
FRAMES = [udp(length, seed) for seed, length in enumerate([60, 64, 1000, 1514] * 10)]


def forward(app, frames):
    """Returns the packets as they arrive for the second time."""
    app.inject(frames)
    assert app.hold() == len(frames) and app.forward() == len(frames)
    packets = app.receive()
    assert [packet.data for packet in packets] == frames
    return packets


@pytest.mark.parametrize("driver, nic, kind, devargs", [
    (STOCK, "cx5", "peer", ""), (STOCK, "cx4lx", "peer", ""), (OURS, "cx5", "peer", ""),
    (OURS, "cx4lx", "dmabuf", INLINING), (OURS, "cx7", "heap", f"{INLINING},{STRIDING}"),
    (harness.FRONT_END, "cx5", "dmabuf", "rx_vec_en=0")],
    ids=lambda each: getattr(each, "name", None))
def test_split_packets_are_forwarded(driver, nic, kind, devargs):
    frames = FRAMES if driver is not STOCK else FRAMES[2::4]  # It would inline short ones.
    with with_gpu(Puppet(driver, nic, devargs=devargs, compress="mixed"), kind) as app:
        app.run(**SPLITTING, rx={"split": SPLIT})
        for _ in range(8):
            packets = forward(app, frames)
        assert [(segment["pool"], len(segment["data"])) for segment in packets[-2].segments] == [
            ("default", 42), ("gpu", 958)]
        app.stop()
        app.gpu_unmap()
        app.remove()
        assert app.mbufs_in_use() == app.mbufs_in_use(pool="gpu") == 0


@pytest.mark.parametrize("nic, devargs, queue", [
    ("cx5", f"{INLINING},{STRIDING},rx_prefetch=1", {}), ("cx5", "rx_mbuf_strides=1", {}),
    ("cx5", f"{INLINING},txq_mpw_en=0,srq=list", {"share_group": 1}), ("cx3", "", {})])
def test_whole_packets_are_forwarded(nic, devargs, queue):
    with with_gpu(Puppet(OURS, nic, devargs=devargs)) as app:
        app.run(mtu=5000, rx_offloads=["SCATTER"], tx_offloads=["MULTI_SEGS"],
                rx={**GPU, **queue, "descs": 512})
        for _ in range(4):
            forward(app, [*FRAMES, udp(5014)])


def test_split_rings_last_through_dry_pools_errors_and_restarts():
    rng = random.Random(1)
    split = [{**HOST, "length": 64}, {**GPU, "length": 100, "offset": 8}, {**HOST, "length": 9},
             {**GPU, "length": 600}]
    with with_gpu(Puppet(OURS, "cx5", compress="mixed"), "dmabuf") as app:
        app.run(**SPLITTING, rx={"split": split})
        for lap in range(40):
            frames = [udp(rng.choice([60, 64, 65, 164, 170, 174, 773, 1514]), seed)
                      for seed in range(rng.randrange(1, 12))]
            app.inject(frames)
            dry = rng.choice([HOST, GPU])
            if lap % 3 == 0:
                app.hoard(**dry, leave=rng.randrange(4))
            assert app.frames(burst=rng.randrange(1, 12)) == frames
            app.hoard(**dry)
            assert app.frames() == []
            if lap == 10:
                app.fault(spec="rx-error")
                app.inject([udp()])
                assert app.frames() == app.frames() == []
            if lap == 20:
                app.rx_stop()
                app.rx_start()
        assert app.stats()["rx_nombuf"] > 0 and app.stats()["ierrors"] == 1
        app.stop()
        assert app.mbufs_in_use() == app.mbufs_in_use(**GPU) == 0


@pytest.mark.parametrize("nic, offloads, queue, words", [
    ("cx5", ["KEEP_CRC", "BUFFER_SPLIT"], {"split": SPLIT}, "join a CRC in device memory"),
    ("cx5", ["TCP_LRO"], GPU, "mend headers in device memory"),
    ("cx3,vf", [], GPU, "multicast that SR-IOV loops back")])
def test_a_queue_that_would_read_its_packets_is_refused(nic, offloads, queue, words):
    with with_gpu(Puppet(OURS, nic)) as app:
        app.configure(rx_offloads=offloads)
        assert app.refusal("rx_setup", **queue) == errno.ENOTSUP and words in app.log


def test_merged_packets_need_only_their_headers_in_ordinary_memory():
    with with_gpu(Puppet(OURS, "cx5")) as app:
        app.run(rx_offloads=["BUFFER_SPLIT", "SCATTER", "TCP_LRO"], max_lro=8000,
                rx={"split": [{**HOST, "length": 256}, GPU]})
        app.inject(segments(4, payload(4200), 1400))
        for _ in range(8):
            app.step()
        packet, = app.receive()
        assert "LRO" in packet.flags and packet.data[54:] == payload(4200)


def test_the_crc_is_kept_where_a_frame_fits_one_mbuf():
    with with_gpu(Puppet(OURS, "cx5")) as app:
        app.run(rx_offloads=["KEEP_CRC"], rx=GPU)
        app.inject([udp()])
        assert app.receive()[0].trailer == zlib.crc32(udp()).to_bytes(4, "little")


def test_a_wrong_dmabuf_is_named_and_leaves_nothing():
    cases = [({"fd": 999}, errno.EBADF, "cannot keep descriptor 999"),
             ({"fd": 2}, errno.EINVAL, "check that the descriptor is one"),
             ({"bytes": 0}, errno.EINVAL, "give a start and a size"),
             ({"offset": 8}, errno.EINVAL, "differ within a page"),
             ({"offset": 4096}, errno.EINVAL, "and that it has them"),
             ({"port": 7}, errno.ENODEV, "port 7 is not one of this driver's"),
             ({"port": 1}, errno.ENOTSUP, "needs a ConnectX-4 or later")]
    with Puppet(OURS, "cx5", "cx3") as app:
        app.gpu_alloc(kind="dmabuf")
        app.make_gpu_pool()
        before = app.model_objects(), app.descriptors()
        for request, error, _ in cases:
            assert app.refusal("gpu_map_dmabuf", **request) == error
        app.fault(spec="command,only=registration")
        assert app.refusal("gpu_map") == errno.ENOMEM
        assert (app.model_objects(), app.descriptors()) == before
        app.prepare(rx=GPU)
        assert app.refusal("start") == errno.EFAULT
        assert_messages(app.log, [*(words for _, _, words in cases), "4096 KiB of a dma-buf",
                                  "or call rte_pmd_mlxring_map_dmabuf()"])
        app.gpu_map()
        app.start()
        forward(app, FRAMES)


@pytest.mark.parametrize("border, works", [(2176 * 8, True), (4096, False)])
def test_a_pool_may_lie_in_several_dmabufs_but_a_buffer_may_not(border, works):
    with Puppet(OURS, "cx5") as app:
        app.gpu_alloc(kind="dmabuf", bytes=MIB)
        app.gpu_map_dmabuf(bytes=border)
        app.gpu_map_dmabuf(start=border)
        app.make_gpu_pool()
        app.prepare(rx={**GPU, "descs": 64}, tx={"descs": 64})
        if works:
            app.start()
            for _ in range(15):
                forward(app, FRAMES[:20])
        else:
            assert app.refusal("start") == errno.EINVAL
            assert "a buffer of gpu crosses the end of its dma-buf" in app.log


def test_a_mapping_ends_with_its_unmap_or_its_port():
    with Puppet(OURS, "cx5") as app:
        app.gpu_alloc(kind="dmabuf")
        app.make_gpu_pool()
        app.run()
        before = app.model_objects(), app.descriptors()
        for _ in range(2):
            app.gpu_map()
            assert app.send([udp()], **GPU) == 1 and app.frames() == [udp()]
            app.gpu_unmap()
        assert (app.model_objects(), app.descriptors()) == before
        assert app.send([udp()], **GPU) == 1 and app.stats()["oerrors"] == 1


@pytest.mark.hugepages
def test_a_secondary_forwards_payloads_that_it_has_not_even_reserved():
    with secondary.runtime_folder() as folder:
        processes = secondary.Processes(folder)
        with with_gpu(processes.primary(OURS, "cx5", devargs=INLINING), "dmabuf") as app:
            app.run(**SPLITTING, rx={"split": SPLIT})
            with processes.secondary() as other:
                app.inject(FRAMES)
                assert other.hold() == len(FRAMES) and other.forward() == len(FRAMES)
                app.step()
                assert app.frames() == FRAMES
                assert other.refusal("gpu_map_dmabuf") == errno.ENOTSUP
            assert app.send([mbuf(udp(), places=[GPU])]) == 1 and app.frames() == [udp()]
