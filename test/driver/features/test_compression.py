# SPDX-License-Identifier: BSD-3-Clause
"""The layouts of compressed blocks and the formats of mini CQEs, which rxq_cqe_comp_en chooses."""

import contextlib
import functools
import random

import pytest

from support import harness, releases
from support.frames import with_tag
from support.ports import IP_CHECKSUMS, OURS, STOCK, STRIDING
from support.puppet import Puppet
from support.steering import FLAG, RSS_ALL, Frame, item, mark, rss

HASH, MARK, CHECKSUM, TYPE, ENHANCED = 1, 2, 3, 4, 0x80
V6 = {"src": "fd00::1", "dst": "fd00::2"}
# By destination port. The bytes of a mark differ, since a mini CQE keeps them apart.
MARKS = {1: mark(0), 2: mark(0x123456), 3: mark(0xabcdef), 4: FLAG}
SMALL_STRIDES = f"{STRIDING},mprq_log_stride_num=6,mprq_log_stride_size=8"
RESULTS = [*IP_CHECKSUMS, "VLAN_STRIP"]
# For each kind of ring: devargs, the port's configuration, and the queue's.
RINGS = {
    "private": ("", {}, {}),
    "scattered": ("", {"rx_offloads": ["SCATTER", "KEEP_CRC"]}, {"pool": "small", "descs": 1024}),
    "shared": ("", {}, {"share_group": 1}),
    "striding": (SMALL_STRIDES, {}, {}),
    "mbuf-strides": ("rx_mbuf_strides=1", {"rx_offloads": ["SCATTER"]},
                     {"pool": "small", "descs": 512}),
}


@functools.cache
def marked_frames(count=32):
    return [bytes(Frame(sport=index, dport=1 + index % 5)) for index in range(count)]


@functools.cache
def typed_frames(count=32):
    kinds = [{}, {"l4": "tcp"}, V6, {"l4": "tcp", **V6}, {"l4": "tcp"}]
    return [bytes(Frame(sport=index, **kinds[index % 5])) for index in range(count)]


def mixed_frames(seed=1):
    """Stretches in which the mark changes, or the type, or the tag, or only the length."""
    rng = random.Random(seed)
    marked, typed = marked_frames(), typed_frames()
    stretches = [marked, typed, marked[1::5], typed[1::5],
                 [with_tag(frame, 5) for frame in typed[:8]] + typed[:8],
                 [with_tag(typed[0], 5), with_tag(typed[0], 6)]]
    return [rng.choice(stretch) + bytes(rng.choice([0, 0, 0, 30, 400, 1100]))
            for stretch in stretches * 4 for _ in range(rng.randrange(1, 40))]


def start(app, offloads=(), rx=None, **conf):
    """Runs the port with the rules of MARKS."""
    app.run(rss_types=RSS_ALL, rx={"descs": 256, **(rx or {})}, **{
        **conf, "rx_offloads": [*offloads, *conf.get("rx_offloads", [])]})
    app.promiscuous()
    for dport, action in MARKS.items():
        app.flow_create(pattern=[item("ETH"), item("IPV4"), item("UDP", dport=dport)],
                        actions=[action, rss([0], types=RSS_ALL)])


@contextlib.contextmanager
def port_with(app, driver, devargs, offloads=(), rx=None, **conf):
    # Without pci=, the string is short enough for the rte_dev_probe() of every release.
    name = "net_mlxring0" if driver is OURS else driver.device()
    app.probe(device=f"{name},{devargs.strip(',')}".strip(","))
    start(app, offloads, rx, **conf)
    yield
    app.stop()
    app.remove()


@contextlib.contextmanager
def application(driver, nic, compress="full", **options):
    with Puppet(driver, nic, devices=[], compress=compress, **options) as app:
        app.make_pool(size=2047)
        app.make_pool(pool="small", room=1024, size=2047)
        yield app


def deliver(app, frames, seed=None):
    """Returns the packets, and how many had a mini CQE. A seed varies batches and bursts."""
    rng = random.Random(seed)
    before, packets = app.model_counters()["rx_compressed"], []
    while len(packets) < len(frames):
        batch = frames[len(packets):][:rng.randrange(1, 50) if seed else len(frames)]
        app.inject(batch)
        got = app.receive(burst=rng.randrange(1, 40) if seed else 32)
        assert len(got) == len(batch)
        packets += got
    return packets, app.model_counters()["rx_compressed"] - before


def fields(packet):
    """All but the hash, and what is left over from an mbuf's last use."""
    return (packet.data, [len(segment["data"]) for segment in packet.segments], packet.type,
            packet.flags - {"RSS_HASH", "RTE_MBUF_F_EXTERNAL"},
            "VLAN" in packet.flags and packet.vlan_tci, "FDIR_ID" in packet.flags and packet.mark)


def hash_of(packet):
    return packet.hash if "RSS_HASH" in packet.flags else None


def witnesses():
    """What net_mlx5 gets right. Its vector code leaves marks' flags set for later packets."""
    cases = [(MARK, "rx_vec_en=0"), (MARK, f"rx_vec_en=0,{SMALL_STRIDES}"), (TYPE, "rx_vec_en=1")]
    if releases.STOCK_SCALAR_CODE_READS_TYPES_OF_MINI_CQES:
        cases += [(TYPE, "rx_vec_en=0")]
    if releases.STOCK_HAS_ENHANCED_COMPRESSION:
        cases += [(ENHANCED | value, devargs) for value, devargs in cases]
        cases += [(ENHANCED | HASH, f"rx_vec_en={vector}") for vector in (0, 1)]
    return cases


@pytest.mark.parametrize("value, devargs", witnesses())
def test_the_stock_driver_reads_the_same_from_blocks_as_from_whole_cqes(value, devargs):
    frames = {HASH: marked_frames(160)[1::5], MARK: marked_frames(), TYPE: typed_frames()}[
        value & ~ENHANCED] * 20
    with application(STOCK, "cx6dx" if value & ENHANCED else "cx5") as app:
        with port_with(app, STOCK, f"rxq_cqe_comp_en=0,{devargs}"):
            expected, _ = deliver(app, frames[:32])
        with port_with(app, STOCK, f"rxq_cqe_comp_en={value},{devargs}"):
            results = [deliver(app, frames[first:][:32]) for first in range(0, len(frames), 32)]
    for packets, compressed in results:
        assert list(map(fields, packets)) == list(map(fields, expected))
        assert value & ~ENHANCED != HASH or [*map(hash_of, packets)] == [*map(hash_of, expected)]
        assert compressed >= 31


def check_formats(app, ring, devargs, values):
    """Compares every field that mixed traffic has with those from whole CQEs."""
    ring_devargs, conf, rx = RINGS[ring]
    frames = mixed_frames()

    def run(value):
        with port_with(app, OURS, f"rxq_cqe_comp_en={value},{devargs}{ring_devargs}",
                       RESULTS, rx, **conf):
            packets, compressed = deliver(app, frames, seed=value + 1)
            assert app.stats()["ibytes"] == sum(len(packet.data) for packet in packets)
            assert ("strid" in app.rx_info()["mode"].lower()) == ("strid" in ring)
        return packets, compressed

    expected, compressed = run(0)
    assert compressed == 0 and all(map(hash_of, expected))
    assert {packet.mark for packet in expected if "FDIR_ID" in packet.flags} == {
        0, 0x123456, 0xabcdef}
    for value in values:
        packets, compressed = run(value)
        assert list(map(fields, packets)) == list(map(fields, expected)), hex(value)
        assert compressed > len(frames) / 4
        # A hash is right, or is missing because the packet's mini CQE had no room for it.
        wrong = [hash_of(packet) for packet, whole in zip(packets, expected)
                 if hash_of(packet) != hash_of(whole)]
        assert set(wrong) == (set() if value & ~ENHANCED == HASH else {None}), hex(value)
        assert len(wrong) <= compressed


@pytest.mark.parametrize("vector", [0, 1])
@pytest.mark.parametrize("ring", RINGS)
def test_each_format_and_layout_gives_the_fields_of_whole_cqes(ring, vector):
    with application(OURS, "cx7", "full" if vector else "mixed") as app:
        check_formats(app, ring, f"rx_vec_en={vector},",
                      [MARK, TYPE, ENHANCED | HASH, ENHANCED | MARK, ENHANCED | TYPE])


def compressed_of(app, devargs, offloads=(), rx=None):
    """Of 32 frames each: alike, with changing marks, and with changing types."""
    counts = []
    for frames in marked_frames(160)[1::5], marked_frames(), typed_frames():
        with port_with(app, OURS, devargs, offloads, rx):
            counts.append(deliver(app, frames)[1])
    return counts


def test_what_each_value_compresses():
    """In the enhanced layout, the first frame has a whole CQE."""
    with application(OURS, "cx6dx") as app:
        for value, counts in [(HASH, [32, 0, 0]), (MARK, [32, 32, 0]), (CHECKSUM, [32, 0, 0]),
                              (TYPE, [32, 0, 32]), (ENHANCED, [31, 0, 0]),
                              (ENHANCED | MARK, [31, 31, 0]), (ENHANCED | TYPE, [31, 0, 31])]:
            assert compressed_of(app, f"rxq_cqe_comp_en={value:#x}") == counts, hex(value)


@pytest.mark.parametrize("nic, rx, count", [
    ("cx5", {}, 32), ("cx6dx", {}, 31), ("cx7", {}, 31), ("cx7", {"share_group": 1}, 32)])
def test_the_default_is_the_hash_and_on_a_private_ring_the_enhanced_layout(nic, rx, count):
    with application(OURS, nic) as app:
        assert compressed_of(app, "", rx=rx) == [count, 0, 0]


@pytest.mark.parametrize("nic, offloads, reason", [
    ("cx4lx", [], "the adapter lacks that format"),
    ("cx5", ["RSS_HASH"], "the port has the offload RSS_HASH")])
def test_the_hash_stays_if_it_must(nic, offloads, reason):
    eal = [*harness.eal_args(), *OURS.load_args, "--log-level=pmd.net.mlxring:info"]
    with application(OURS, nic, eal=eal) as app:
        assert compressed_of(app, "rxq_cqe_comp_en=0x82", offloads) == [32, 0, 0]
        assert f"mini CQEs of format 1 in place of 2, since {reason}" in app.log


@pytest.mark.parametrize("devargs", ["", f"rxq_cqe_comp_en=0x82,{SMALL_STRIDES}"])
def test_frames_in_arrays_are_counted_and_a_stop_drops_them(devargs):
    frames = marked_frames(160)[1::5]
    with application(OURS, "cx6dx") as app, port_with(app, OURS, devargs):
        app.inject(frames)
        assert app.rx_count() == 32
        assert app.frames(count=3) == frames[:3]
        assert app.rx_count() == 29
        app.rx_stop()
        app.rx_start()
        assert app.rx_count() == 0
        assert [packet.data for packet in deliver(app, frames)[0]] == frames
