# SPDX-License-Identifier: BSD-3-Clause
"""Telemetry, xstats and the map, against EAL's memzones and the queue configuration."""

import concurrent.futures
import json
import re
import socket
import threading
from pathlib import Path

import pytest

from driver.info.observed import PREFIX, Observed, assert_fits_a_terminal, info, runtime_folder
from support import harness

CHUNK, PIECE, CQE = 32768, 4096, 64
ADAPTERS = {"cx5": "mlx5_0", "cx3": "mlx4_0"}
LISTS = ["ports", "segments", "rings", "registrations"]

each_family = pytest.mark.parametrize("nic", ADAPTERS)


@pytest.fixture
def runtime():
    with runtime_folder() as folder:
        yield Path(folder)


def observed(runtime, nic="cx5", queues=1, rxd=256, devargs="", **keywords):
    options = [f"--rxq={queues}", f"--txq={queues}", f"--rxd={rxd}", "--txd=256",
               f"--total-num-mbufs={queues * rxd + 4096}"]
    return Observed(runtime, harness.MLXRING.probe_args(devargs=devargs), options, nics=[nic],
                    **keywords)


def allocated(size):
    unit = CHUNK if size > CHUNK else PIECE
    return -(-size // unit) * unit


def check_rings(rings, nic, queues, rxd):
    found = sorted((ring["owner"], ring["kind"]) for ring in rings if ring["kind"] != "doorbell")
    assert found == sorted((f"port 0 {side} {queue}", kind) for queue in range(queues)
                           for side, kind in [("rxq", "cq"), ("rxq", "rq"), ("txq", "cq"),
                                              ("txq", "sq")])
    sizes = {(ring["kind"], ring["size"]) for ring in rings
             if "rxq" in ring["owner"] and ring["kind"] != "doorbell"}
    # libmlx4 gives a receive queue's buffer a dummy send slot too.
    rq_bytes = rxd * 16 + (64 if nic == "cx3" else 0)
    assert sizes == {("cq", rxd * CQE), ("rq", allocated(rq_bytes))}
    spans = sorted((int(ring["address"], 16), ring["size"]) for ring in rings)
    assert all(start + size <= after for (start, size), (after, _) in zip(spans, spans[1:]))


def check_segments(segments, rings, zones):
    assert {segment["memzone"]: (int(segment["address"], 16), segment["size"], segment["socket"],
                                 segment["page_size"]) for segment in segments
            } == {name: zone for name, zone in zones.items() if name.startswith("mlxring")}
    for segment in segments:
        own = [ring for ring in rings if ring["segment"] == segment["id"]]
        chunks = {byte // CHUNK for ring in own
                  for byte in range(ring["offset"], ring["offset"] + ring["size"], PIECE)}
        assert segment["chunks"] * CHUNK == segment["size"] > max(chunks) * CHUNK
        assert segment["used_chunks"] == len(chunks)
        assert segment["used_bytes"] == sum(ring["size"] for ring in own)
        assert {int(ring["address"], 16) - ring["offset"] for ring in own
                } == {int(segment["address"], 16)}


def check_registrations(registrations, segments, zones):
    assert [(entry["segment"], entry["address"], entry["size"]) for entry in registrations
            if entry["holds"] == "rings"
            ] == [(segment["id"], segment["address"], segment["size"]) for segment in segments]
    packets = [entry for entry in registrations if entry["holds"] == "packets"]
    assert {entry["pool"] for entry in packets} == {"mb_pool_0"}
    assert sorted((int(entry["address"], 16), entry["size"]) for entry in packets) == sorted(
        zone[:2] for name, zone in zones.items() if name.startswith("MP_mb_pool_0_"))


def totals_of(segments, rings, registrations):
    packets = [entry["size"] for entry in registrations if entry["holds"] == "packets"]
    doorbells = sum(ring["kind"] == "doorbell" for ring in rings)
    return {
        "segments": len(segments),
        "page_size": min((segment["page_size"] for segment in segments), default=0),
        "socket_mask": sum({1 << segment["socket"] for segment in segments}),
        "chunks": sum(segment["chunks"] for segment in segments),
        "used_chunks": sum(segment["used_chunks"] for segment in segments),
        "rings": len(rings) - doorbells,
        "doorbells": doorbells,
        "reserved_bytes": sum(segment["size"] for segment in segments),
        "used_bytes": sum(ring["size"] for ring in rings),
        "fallbacks": 0,
        "ring_registrations": len(registrations) - len(packets),
        "packet_registrations": len(packets),
        "packet_registered_bytes": sum(packets),
    }


def drawn_pieces(text):
    """Returns {segment: a character for each piece}."""
    cells = {}
    for number, body in re.findall(r"^Segment (\d+):(.*?)\n\n", text, re.M | re.S):
        drawn = ""
        for first, row in re.findall(r"^ +(\d+)  (.*)", body, re.M):
            assert len(drawn) == int(first) * 8
            if run := re.fullmatch(r"\(to (\d+): (.*)\)", row):
                row = ("." if run[2] == "free" else drawn[-1].lower()) * (
                    (int(run[1]) + 1) * 8 - len(drawn))
            drawn += row.replace(" ", "")
        cells[int(number)] = drawn
    return cells


def check_drawing(text, segments, rings):
    assert_fits_a_terminal(text)
    cells = drawn_pieces(text)
    for segment in segments:
        drawn = cells[segment["id"]]
        assert len(drawn) * PIECE == segment["size"]
        assert drawn.count(".") == (segment["chunks"] - segment["used_chunks"]) * 8
        assert {(match.start(), match[0][0], len(match[0]))
                for match in re.finditer("[A-Z][a-z]*", drawn)
                } == {(ring["offset"] // PIECE, ring["kind"][0].upper(), -(-ring["size"] // PIECE))
                      for ring in rings if ring["segment"] == segment["id"]}
    legend = {(owner, kind, int(segment), int(chunk) * CHUNK + int(piece) * PIECE)
              for owner, rest in re.findall(r"^  (port \d+ [rt]xq \d+) (.*)", text, re.M)
              for kind, segment, chunk, piece
              in re.findall(r"(\w+) +[\d.]+ \w+ at (\d+):(\d+)\.(\d)", rest)}
    assert legend == {(ring["owner"], ring["kind"], ring["segment"], ring["offset"])
                      for ring in rings if ring["kind"] != "doorbell"}


@each_family
@pytest.mark.parametrize("queues, rxd, huge", [(1, 256, False), (4, 8192, None), (128, 64, None)])
def test_every_view_agrees_with_eal_and_the_queues(runtime, nic, queues, rxd, huge):
    with observed(runtime, nic, queues, rxd, huge=huge) as pmd, pmd.connect() as telemetry:
        name = ADAPTERS[nic]
        assert telemetry.ask("/mlxring/list") == [name]
        lists = {key: telemetry.entries(key, name) for key in LISTS}
        ports, segments, rings, registrations = lists.values()
        zones = pmd.memzones()
        assert ports == [{"port_id": 0, "name": "net_mlxring0", "adapter_port": 1, "iface": "sim0",
                          "state": "started", "rx_queues": queues, "tx_queues": queues}]
        check_rings(rings, nic, queues, rxd)
        check_segments(segments, rings, zones)
        check_registrations(registrations, segments if nic == "cx5" else [], zones)

        totals = totals_of(segments, rings, registrations)
        reply = telemetry.ask(f"/mlxring/info,{harness.pci_address(0)}")
        labels = {"pci": harness.pci_address(0), "family": name[:4], "chunk_size": CHUNK}
        assert reply == {"adapter": name, "revision": reply["revision"], "ports": 1, **labels,
                         **totals}
        assert {key: value for key, value in pmd.xstats().items() if key.startswith("mlxring_")
                } == {f"mlxring_{key}": value for key, value in totals.items()}
        assert pmd.memory() == [{"name": name, **labels, "totals": {"ports": 1, **totals}, **lists}]
        check_drawing(pmd.map().stdout, segments, rings)


@each_family
def test_xstats_keep_the_basic_ones_and_reset_them(runtime, nic):
    with observed(runtime, nic, queues=2) as pmd:
        pmd.command("start tx_first")
        pmd.wait_for_packets(0, 100)
        pmd.command("stop")
        before = pmd.xstats()
        assert before["rx_good_packets"] == pmd.port_stats(0)["rx_packets"] >= 100
        assert before["rx_q0_packets"] + before["rx_q1_packets"] == before["rx_good_packets"]
        assert before["tx_q1_bytes"] > 0 and before["mlxring_rings"] == 8
        pmd.command("clear port xstats 0")
        assert pmd.xstats() == {key: value if key.startswith("mlxring_") else 0
                                for key, value in before.items()}
        pmd.command("port stop 0")
        assert pmd.xstats()["mlxring_rings"] == 0


@each_family
def test_fallbacks_and_rings_outside_eal(runtime, nic):
    with observed(runtime, nic, devargs="alloc_cq=prefer_huge", huge=False) as pmd:
        (adapter,) = pmd.memory()
        outside = {segment["id"] for segment in adapter["segments"]
                   if (segment["memory"], segment["memzone"]) == ("anon", "")}
        assert [ring["kind"] for ring in adapter["rings"] if ring["segment"] in outside
                ] == ["cq", "cq"]
        assert adapter["totals"]["fallbacks"] == 2
        text = pmd.map().stdout
        assert_fits_a_terminal(text)
        assert "2 segments without chunks: anon memory" in text and "2 fallbacks" in text


@pytest.mark.parametrize("ring", ["cyclic", "list"])
def test_several_adapters_and_a_shared_ring(runtime, ring):
    devices = [*harness.mlxring_members(2, devargs=f"srq={ring}"),
               *harness.mlxring_members(1, nic=1, first=2)]
    args = [*harness.MLXRING.load_args, *(word for name in devices for word in ("--vdev", name))]
    with Observed(runtime, args, ["--rxq-share"], nics=["cx5", "cx3"]) as pmd:
        first, second = pmd.memory()
        assert [[port["port_id"] for port in adapter["ports"]] for adapter in (first, second)
                ] == [[0, 1], [2]]
        assert sorted(entry["kind"] for entry in first["rings"] if entry["kind"] != "doorbell"
                      ) == ["cq", "cq", "cq", "sq", "sq", "srq"]
        text = pmd.map().stdout
        assert_fits_a_terminal(text)
        assert "Q" in drawn_pieces(text)[first["segments"][0]["id"]] and "mlx4_1" in text


def test_parameters_as_people_type_them(runtime):
    with observed(runtime) as pmd, pmd.connect() as telemetry:
        for clean, spellings in {
            "list": ["list, "],
            "info,mlx5_0": ["info, mlx5_0 ", "info,mlx5_0,", "info,MLX5_0\n", "info,5E:00.0"],
            "rings,mlx5_0,0": ["rings,mlx5_0,"],
            "rings,mlx5_0,2": ["rings, mlx5_0 , 2", "rings,0000:5E:00.0,0x2,", "rings,mlx5_0,02"],
        }.items():
            expected = telemetry.ask(f"/mlxring/{clean}")
            assert expected and "error" not in expected
            for spelling in spellings:
                assert telemetry.ask(f"/mlxring/{spelling}") == expected, spelling
        assert json.loads(info("MAP", "--json", "--file-prefix", PREFIX, runtime=runtime).stdout
                          )["adapters"] == pmd.memory()


def test_bad_parameters(runtime):
    with observed(runtime) as pmd, pmd.connect() as telemetry:
        for request, message in [
            ("list,mlx5_0", "give none"),
            ("info", "no adapter given"),
            ("info,mlx5_0,0", "give only an adapter"),
            ("info,mlx5_9", "no adapter 'mlx5_9'; give a name from /mlxring/list"),
            ("info,\"\\\né", "no adapter '\"\\???'"),
            ("rings", "no adapter given"),
            ("rings,,0", "no adapter given"),
            ("rings," + "x" * 900, "give a name from"),
            *((f"rings,mlx5_0,{index}", "bad index")
              for index in ["-1", "1x", "0x", "9" * 30]),
            ("rings,mlx5_0,0,0", "give only an adapter and an index"),
        ]:
            reply = telemetry.ask(f"/mlxring/{request}")
            assert list(reply) == ["error"] and message in reply["error"]
        beyond = telemetry.ask("/mlxring/rings,mlx5_0,1000")
        assert beyond["entries"] == {} and "next" not in beyond


@each_family
def test_beside_start_stop_and_close(runtime, nic):
    name, done = ADAPTERS[nic], threading.Event()

    def ring_count(telemetry):
        telemetry.ask(f"/mlxring/registrations,{name}")
        telemetry.ask(f"/mlxring/ports,{name}")
        return telemetry.ask(f"/mlxring/info,{name}").get("rings")

    def watch(pmd):
        with pmd.connect() as telemetry:
            seen = {ring_count(telemetry)}
            while not done.is_set():
                seen.add(ring_count(telemetry))
            return seen

    with observed(runtime, nic, queues=8) as pmd, pmd.connect() as telemetry, \
            concurrent.futures.ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch, pmd)
        try:
            for _ in range(5):
                started = telemetry.ask(f"/mlxring/rings,{name}")
                pmd.command("port stop 0")
                stopped = telemetry.ask(f"/mlxring/rings,{name}")
                assert started["revision"] != stopped["revision"]
                assert ring_count(telemetry) == 0
                pmd.command("port start 0")
                assert ring_count(telemetry) == 32
                pmd.command("port stop 0")
                pmd.command("port close 0")
                assert telemetry.ask("/mlxring/list") == []
                pmd.command(f"device detach {harness.MLXRING.device().split(',')[0]}")
                pmd.command(f"port attach {harness.MLXRING.device()}")
                pmd.command("port start 0")
        finally:
            done.set()
        # A half-started port never shows.
        assert watcher.result() <= {None, 0, 32}
        pmd.command("port stop 0")
        assert "only while a port is started" in pmd.map().stdout
        pmd.command("port close 0")
        assert "has no net_mlxring port" in pmd.map().stdout


def test_no_process(runtime):
    result = info("map", runtime=runtime, check=False)
    assert result.returncode == 1
    assert "no running process has the file prefix 'rte'" in result.stderr
    assert "--no-telemetry" in result.stderr
    (runtime / "dpdk/rte").mkdir(parents=True)
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as left_behind:
        left_behind.bind(str(runtime / "dpdk/rte/dpdk_telemetry.v2"))
    assert info("map", runtime=runtime, check=False).stderr == result.stderr


def test_choosing_a_process(runtime):
    with observed(runtime), Observed(runtime, ["--no-pci"]) as plain:
        result = info("map", runtime=runtime, check=False)
        assert f"there are sockets for: {PREFIX}" in result.stderr
        result = plain.map(check=False)
        assert result.returncode == 1 and "several processes" in result.stderr
        ours, other = re.search(r"one of: (\d+), (\d+)$", result.stderr).groups()
        assert json.loads(plain.map("--pid", ours, "--json").stdout)["pid"] == int(ours)
        assert "has not loaded net_mlxring" in plain.map("--pid", other, check=False).stderr
        assert "no process 1 has" in plain.map("--pid", "1", check=False).stderr


def test_a_port_that_only_sends_shows_as_started(runtime):
    only_tx = ["--rxq=0", "--forward-mode=txonly"]
    with Observed(runtime, harness.MLXRING.probe_args(), only_tx) as pmd:
        (port,) = pmd.memory()[0]["ports"]
        assert (port["rx_queues"], port["state"]) == (0, "started")
        pmd.command("port stop all")
        assert pmd.memory()[0]["ports"][0]["state"] == "stopped"
