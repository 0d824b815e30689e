# SPDX-License-Identifier: BSD-3-Clause
"""The ethdev examples, with a packet socket or a capture at the end of each cable."""

import contextlib
import os
import random
import socket
from pathlib import Path

import pytest
from scapy.utils import RawPcapReader

from support import harness
from support.harness import families
from system.peers.sandbox import PATIENCE, Background, inside

ETHER_TYPE = 0x88b5  # for local experiments
SENDER = bytes.fromhex("020000000099")
COUNT = 600  # more than a lap of the rings


def cable(nic):
    end = socket.socket(socket.AF_PACKET, socket.SOCK_RAW)
    end.bind((f"peer{nic}", ETHER_TYPE))
    end.settimeout(PATIENCE)
    return end


def bodies(seed):
    """Frames without their addresses."""
    rng = random.Random(seed)
    return [ETHER_TYPE.to_bytes(2, "big") + rng.randbytes(rng.randint(46, 1500))
            for _ in range(COUNT)]


def example(name, devices):
    """It must find the driver with neither -d nor the harness's library path."""
    for switch in Path("/proc/sys/net/ipv6/conf").glob("peer*/disable_ipv6"):
        switch.write_text("1")  # The kernel's own frames would be counted too.
    return Background(["env", "-u", "LD_LIBRARY_PATH", harness.built(f"examples/{name}"),
                       *harness.eal_args(), "--no-pci",
                       *(f"--vdev={device}" for device in devices)])


def counts(port, received, sent):
    return "port {}: received {} packets, {} bytes; sent {} packets, {} bytes".format(
        port, *(n for way in (received, sent) for n in (len(way), sum(12 + len(b) for b in way))))


def exchange(near, far, frames, expected):
    """Sends a few at a time, so that no socket's buffer overflows."""
    for start in range(0, len(frames), 20):
        for frame in frames[start:start + 20]:
            near.send(frame)
        wanted = expected[start:start + 20]
        assert [far.recv(2048) for _ in wanted] == wanted


def forward():
    with example("forwarder", [harness.MLXRING.device(nic) for nic in range(2)]) as app:
        app.wait_for("2 ports hold 1024 mbufs")
        with cable(0) as left, cable(1) as right:
            for seed, (near, far) in enumerate([(left, right), (right, left)]):
                frames = [b"\x06" + os.urandom(5) + SENDER + body for body in bodies(seed)]
                exchange(near, far, frames, frames)
        assert app.stop() == 0
        assert counts(0, bodies(0), bodies(1)) in app.output
        assert counts(1, bodies(1), bodies(0)) in app.output


@families
def test_forwarder(nic):
    inside(forward, nics=[nic, nic], wire="netdev")


def echo(devargs, held):
    addresses = [bytes([2, 0, 0, 0, 1, port]) for port in range(3)]
    devices = [f"net_mlxring{port},mac={address.hex(':')},{devargs}"
               for port, address in enumerate(addresses)]
    with example("shared_rx", devices) as app, cable(0) as end:
        app.wait_for(f"3 ports hold {held} mbufs")
        pairs = [(addresses[index % 3], body) for index, body in enumerate(bodies(0))]
        for address, body in pairs:  # One at a time: each port has a Tx queue of its own.
            exchange(end, end, [address + SENDER + body], [SENDER + address + body])
        assert app.stop() == 0
        for port in range(3):
            assert counts(port, bodies(0)[port::3], bodies(0)[port::3]) in app.output


@pytest.mark.parametrize("nic, devargs, held", [("cx5", "srq=cyclic", 512),
                                                ("cx3", "srq=list", 511)])
def test_shared_rx(nic, devargs, held):
    inside(echo, devargs, held, nics=[nic], wire="netdev")


def test_an_example_without_a_port_fails():
    result = harness.run([harness.built("examples/forwarder"), *harness.eal_args(), "--no-pci"],
                         check=False)
    assert result.returncode == 1 and "no port; give" in result.stdout + result.stderr


def paced_stream(nic, **model):
    return harness.run_on_model([harness.built("examples/paced_stream"), *harness.eal_args(),
                                 "--no-pci", f"--vdev={harness.MLXRING.device()}"],
                                nics=[nic], check=False, **model)


def test_no_frame_of_a_paced_stream_leaves_before_its_time(tmp_path):
    """The model's real-time clock follows the host's, as do the capture's nanoseconds."""
    result = paced_stream("cx7", pcap=tmp_path / "cable.pcap")
    assert result.returncode == 0 and "sent 1000 packets, 60000 bytes" in result.stdout
    with contextlib.closing(RawPcapReader(str(tmp_path / "cable.pcap"))) as capture:
        frames = [(int.from_bytes(frame[14:22], "big"), seen.sec * 10**9 + seen.usec)
                  for frame, seen in capture]
    assert [due - frames[0][0] for due, _ in frames] == list(range(0, 1000 * 200000, 200000))
    assert all(due <= left for due, left in frames)


def test_a_paced_stream_needs_an_adapter_that_can_wait():
    result = paced_stream("cx6dx")
    assert result.returncode == 1 and "port 0: cannot configure" in result.stderr
