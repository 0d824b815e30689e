# SPDX-License-Identifier: BSD-3-Clause
"""The aarch64 driver under emulation: NEON against scalar, and both against the frames sent."""

import dataclasses
import platform
import random
import shutil

import pytest
from scapy.layers.inet import ICMP, IP, TCP, UDP
from scapy.layers.inet6 import IPv6
from scapy.layers.l2 import Dot1Q

from driver.features import test_compression as compression
from support import c_cases, harness
from support.frames import V4, V6, ether, udp, vxlan
from support.harness import families
from support.ports import IP_CHECKSUMS, OURS, on
from support.puppet import Puppet
from support.traffic_runner import check_rss, run_devices
from system.arm import emulator

NEON, SCALAR = "Vector Neon", "Scalar"
RSS_IP_AND_PORTS = 0xd34  # IPv4 and IPv6: plain, TCP and UDP

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64" or not shutil.which("apt-get"),
                                reason="cross-compiles with the packages of Debian for x86-64")


@pytest.fixture(scope="module", autouse=True)
def aarch64():
    emulator.build()
    with pytest.MonkeyPatch.context() as monkeypatch:
        emulator.take_over(monkeypatch)
        yield


@families
@pytest.mark.parametrize("devargs, width, mode", [
    ("", 128, NEON), ("", 64, SCALAR), ("rx_vec_en=0", 128, SCALAR)])
def test_the_path_is_chosen_at_run_time(nic, devargs, width, mode):
    eal = [*harness.eal_args(), *OURS.load_args, f"--force-max-simd-bitwidth={width}"]
    with Puppet(OURS, nic, devargs=devargs, eal=eal) as app:
        app.run()
        assert app.rx_info()["mode"] == mode
        assert app.send([udp()]) == 1
        assert app.frames() == [udp()]


@pytest.mark.parametrize("nic, compress, devargs", [
    ("cx5", "mixed", ""), ("cx5", "mixed", "srq=cyclic"), ("cx3", "off", "")])
def test_every_byte_of_a_dirty_mbuf_is_as_on_the_scalar_path(nic, compress, devargs):
    c_cases.run("driver/datapath/datapath", "scalar_and_vector_return_identical_mbufs", devargs,
                nics=[nic, nic], compress=compress, step=True)


@on("cx5")
def test_cqes_of_128_bytes_are_compressed(driver, nic):
    report = run_devices([driver.device()], [nic], compress="mixed", rss=True,
                         count=3000, rx_descriptors=256)
    check_rss(report)
    assert report["adapters"][0]["rx_compressed"] > 0
    assert 256 * 128 in [ring["length"] for ring in report["rings"] if ring["kind"] == "cq"]


@pytest.mark.parametrize("cpu, nic, written, compressed", [
    ("cortex-a72", "cx5", 64, 9), ("a64fx", "cx5", 128, 9), ("a64fx", "cx4lx", 64, 0)])
def test_cqes_are_padded_only_on_long_cache_lines(monkeypatch, cpu, nic, written, compressed):
    """The model's ConnectX-4 Lx can neither pad nor compress CQEs of 128 bytes."""
    monkeypatch.setattr(emulator, "CPU", cpu)
    frame = udp(64)
    with Puppet(OURS, nic, compress="full") as app:
        app.run()
        app.inject([frame])
        assert app.model_counters()["dma_write_bytes"] == len(frame) + written
        assert app.send([frame] * 9) == 9
        assert app.frames() == [frame] * 10
        assert app.model_counters()["rx_compressed"] == compressed


@pytest.mark.parametrize("ring, values", [
    ("private", [0x04, 0x81]), ("striding", [0x82]), ("mbuf-strides", [0x81])])
def test_neon_reads_each_format_and_layout(ring, values):
    with compression.application(OURS, "cx7") as app:
        compression.check_formats(app, ring, "", values)


def random_frames(seed, count):
    """Runs of one kind, since only those get compressed completions."""
    rng = random.Random(seed)
    kinds = [ether() / IP(**V4) / UDP(), ether() / IP(**V4) / TCP(chksum=1),
             ether() / IP(**V4, chksum=1) / ICMP(), ether() / IPv6(**V6) / TCP(),
             ether() / Dot1Q(prio=5, vlan=0x123) / IP(**V4) / UDP(), vxlan(IP(**V4) / TCP())]
    frames = []
    while len(frames) < count:
        headers = rng.choice(kinds).copy()
        for _ in range(rng.randrange(1, 12)):
            if not headers.haslayer(ICMP):
                headers.lastlayer().sport = rng.randrange(1 << 16)
            frames.append(bytes(headers / rng.randbytes(rng.randrange(20, 1400))))
    return frames[:count]


@pytest.fixture(scope="module")
def frames():
    return random_frames(1, 300)


def receive_all(app, index, frames):
    """In the same random batches and bursts for every adapter."""
    rng = random.Random(2)
    packets = []
    while len(packets) < len(frames):
        batch = frames[len(packets):][:rng.randrange(1, 24)]
        app.inject(batch, nic=index)
        got = app.receive(port=index, burst=rng.randrange(1, 20))
        assert [packet.port for packet in got] == [index] * len(batch)
        packets += got
    return packets


def comparable(packet):
    """Without what differs between adapters, and what is left over from an mbuf's last use."""
    return dataclasses.replace(packet, port=None, timestamp=bool(packet.timestamp),
                               mark=None, trailer=None)


@pytest.mark.parametrize("nic, devargs, offloads", [
    ("cx5", "", []), ("cx5", "", ["VLAN_STRIP"]), ("cx5", "", ["SCATTER", "KEEP_CRC"]),
    ("cx5", "", ["TIMESTAMP"]), ("cx5", "srq=cyclic", ["VLAN_STRIP", "SCATTER"]),
    ("cx5", "srq=list", None), ("cx5", "srq=list", ["SCATTER"]),
    ("cx3pro", "", ["SCATTER", "KEEP_CRC"]), ("cx3,cqe32", "", None),
    ("cx3", "srq=list", None), ("cx3", "srq=list", ["SCATTER"])],
    ids=lambda value: "+".join(["checksums", *value]) if isinstance(value, list) else None)
def test_neon_and_scalar_return_the_same_packets(frames, nic, devargs, offloads):
    names = [] if offloads is None else IP_CHECKSUMS + offloads
    hashes, scatters = (nic, devargs) != ("cx3", "srq=list"), "SCATTER" in names
    devices = [OURS.device(side, f"rx_vec_en={side},{devargs}".rstrip(",")) for side in (0, 1)]
    with Puppet(OURS, nic, nic, devices=devices) as app:
        app.make_pool(pool="small", room=256, size=1023)
        for port, mode in enumerate([SCALAR, NEON]):
            app.run(port, rx_offloads=names, rss_types=RSS_IP_AND_PORTS * hashes, rx={
                "share_group": bool(devargs) * 1, "pool": "small" if scatters else "default",
                "descs": 256 if scatters else 64})
            app.promiscuous(port=port)
            assert app.rx_info(port=port)["mode"] == mode
        scalar, neon = (receive_all(app, port, frames) for port in (0, 1))
        assert [app.stats(port=port)["ibytes"] for port in (0, 1)] == [
            sum(len(packet.data) for packet in scalar)] * 2
        compresses = nic == "cx5" and devargs != "srq=list" and "TIMESTAMP" not in names
        assert (app.model_counters(nic=1)["rx_compressed"] > 0) == compresses

    for frame, expected, packet in zip(frames, scalar, neon):
        assert comparable(packet) == comparable(expected)
        assert packet.data == (frame[:12] + frame[16:] if "VLAN" in packet.flags else frame)
        assert bool(packet.timestamp) == ("TIMESTAMP" in names)
    assert (len({packet.hash for packet in neon}) > len(frames) / 2) == hashes
    assert any("L4_CKSUM_GOOD" in packet.flags for packet in neon) == bool(names)
    assert any(packet.vlan_tci == 0xa123 for packet in neon) == ("VLAN_STRIP" in names)
    assert any(len(packet.segments) > 1 for packet in neon) == scatters


@pytest.mark.parametrize("nic, devargs, members, options", [
    ("cx5", "", 1, {"compress": "full", "fast_free": True}),
    ("cx5", "srq=cyclic", 2, {"share": 2, "srq_order": "random"}),
    ("cx4lx", "", 1, {"min_length": 18, "segments": 3}), ("cx3,cqe128", "", 1, {})])
def test_traffic_is_byte_exact_both_ways(nic, devargs, members, options):
    report = run_devices(harness.mlxring_members(members, devargs=devargs), [nic], rss=True,
                         count=20000 // members, rx_burst="random", tx_burst="random", **options)
    assert {port["rx_burst_mode"] for port in report["ports"]} == {NEON}
    check_rss(report)
    assert not any(report["after_close"].values())
