# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's own network stack talks to testpmd, and through it, over --wire netdev."""

import os
import pwd
import re
import socket

import pytest

from support import harness
from support.harness import families
from support.ports import STRIDING
from system.peers.hosts import TCP_BYTES, Host, check_tcp, two_hosts
from system.peers.sandbox import (DRIVERS, PATIENCE, Background, Testpmd, every_driver, inside,
                                  shell, wait_until)


def ping(driver):
    with Host(0, "10.0.0.1") as host, \
            Testpmd(DRIVERS[driver].probe_args(), ["--forward-mode=icmpecho"]) as pmd:
        pmd.command("start")
        for size in 16, 1472:
            answer = host.shell(f"ping -c 5 -A -w {PATIENCE:.0f} -p a5 -s {size} 10.0.0.2")
            assert answer.count(f"{size + 8} bytes from 10.0.0.2") >= 5
            assert "wrong data" not in answer and "DUP" not in answer
        assert harness.mac_address(0) in host.shell("ip neighbour show 10.0.0.2")
        assert host.checksum_errors() == 0


@families
@every_driver
def test_the_kernel_pings_icmpecho_and_tcpdump_reads_the_capture(driver, nic, tmp_path):
    inside(ping, driver, nics=[nic], wire="netdev", pcap=tmp_path / "pcap")
    text = harness.run(["tcpdump", "-nr", tmp_path / "pcap"]).stdout
    assert "Reply 10.0.0.2 is-at" in text
    requests, replies = (re.findall(rf"echo {kind}, (id \d+, seq \d+)", text)
                         for kind in ("request", "reply"))
    assert len(set(replies)) == len(replies) >= 10 and set(replies) <= set(requests)


def test_tcpdump_reads_the_capture_of_a_killed_program(tmp_path):
    inside(killed_while_sending, str(tmp_path / "pcap"), pcap=tmp_path / "pcap")
    text = harness.run(["tcpdump", "--count", "-r", tmp_path / "pcap", "udp"]).stdout
    assert int(text.split()[0]) >= 1000


def killed_while_sending(capture):
    command = ["dpdk-testpmd", *harness.eal_args(2), *harness.STOCK.probe_args(), "--",
               "--total-num-mbufs=8192", "--tx-first", "--txpkts=1500", "--stats-period=1"]
    with Background(command):
        wait_until(lambda: os.path.getsize(capture) > 2 << 20, "the capture to grow")


def tagged_frames():
    addresses = bytes.fromhex("020000000002" "020000000001")
    frames = [addresses + bytes.fromhex(tags + "88b5") + bytes(range(60))
              for tags in ("", "81000000", "8100a00c", "88a80064" "81000005")]
    with Testpmd(harness.STOCK.probe_args(2)) as pmd, \
            socket.socket(socket.AF_PACKET, socket.SOCK_RAW) as sender, \
            Background(["tcpdump", "-nlxxi", "peer1", "-Z", pwd.getpwuid(os.geteuid()).pw_name,
                        "--immediate-mode", "ether src 02:00:00:00:00:01"]) as tcpdump:
        pmd.command("start")
        tcpdump.wait_for("listening on")
        for frame in frames:
            sender.sendto(frame, ("peer0", 0))

        def seen():
            return "".join(re.findall(r"0x\w{4}:  ([0-9a-f ]+)$", tcpdump.output, re.M))
        wait_until(lambda: len(bytes.fromhex(seen())) >= sum(map(len, frames)), "every frame")
        assert bytes.fromhex(seen()) == b"".join(frames)


@families
def test_vlan_tags_cross_the_cables_intact(nic):
    inside(tagged_frames, nics=[nic] * 2, wire="netdev")


def unfinished_frames():
    with Host(0, "10.0.0.1") as host, \
            Testpmd(harness.STOCK.probe_args(), ["--forward-mode=icmpecho"]) as pmd:
        pmd.command("start")
        host.reach("10.0.0.2")
        host.shell("ethtool -K peer0 tx on")
        host.shell("bash -c 'echo >/dev/udp/10.0.0.2/9'")
        pmd.wait_for("ethtool -K peer0 tx off")


def test_a_frame_without_its_checksum_stays_off_the_cable(tmp_path):
    inside(unfinished_frames, wire="netdev", pcap=tmp_path / "pcap")
    assert harness.run(["tcpdump", "-nr", tmp_path / "pcap", "udp"]).stdout == ""


def forward(driver):
    with two_hosts() as (client, server), Testpmd(DRIVERS[driver].probe_args(2)) as pmd:
        pmd.command("start")
        check_tcp(client, server)
        assert pmd.port_stats(1)["tx_bytes"] > TCP_BYTES


@families
@every_driver
def test_tcp_crosses_testpmd(driver, nic):
    inside(forward, driver, nics=[nic] * 2, wire="netdev")


def forward_with_offloads(driver, tso):
    """With TSO the client's segments are too long for the server's cable until they are cut."""
    with two_hosts(first_mtu=9000 if tso else 1500) as (client, server):
        options = ["--forward-mode=csum", "--enable-rx-cksum", "--disable-device-start",
                   f"--eth-peer=0,{client.mac}", f"--eth-peer=1,{server.mac}"]
        commands = [f"csum set {layer} hw {port}" for layer in ("ip", "tcp") for port in (0, 1)]
        if tso:
            options += ["--max-pkt-len=9018", "--enable-scatter", "--tx-offloads=0x8000"]
            commands.append("tso set 1400 1")
            shell("ip link set sim0 mtu 9000")
            server.shell(f"ip route replace {client.address} dev peer1 advmss 8960")
        with Testpmd(DRIVERS[driver].probe_args(2), options) as pmd:
            for command in *commands, "port start all", "start":
                assert "not supported" not in pmd.command(command)
            check_tcp(client, server)
            received = pmd.port_stats(0)
            assert (received["rx_bytes"] / received["rx_packets"] > 1514) == tso, received
            assert re.findall(r"Bad-(?:ip|l4)csum: (\d+)", pmd.command("stop")) == ["0"] * 4


@pytest.mark.parametrize("nic", ["cx5", "cx4lx", "cx3"])
@every_driver
@pytest.mark.parametrize("tso", [False, True], ids=["checksums", "tso"])
def test_tcp_crosses_testpmd_with_offloads(driver, nic, tso):
    inside(forward_with_offloads, driver, tso, nics=[nic] * 2, wire="netdev")


def forward_merged(driver, devargs):
    """The server's cable takes merged packets whole, so its kernel checks the mended headers."""
    with two_hosts(first_mtu=9000) as (server, client):
        shell("ip link set sim0 mtu 9000")
        options = ["--max-pkt-len=9018", "--enable-scatter", "--tx-offloads=0x8000",
                   "--enable-lro", "--max-lro-pkt-size=9000"]
        with Testpmd(DRIVERS[driver].probe_args(2, devargs), options) as pmd:
            pmd.command("start")
            check_tcp(client, server)
            received = pmd.port_stats(1)
            assert received["rx_bytes"] / received["rx_packets"] > 2000, received


@pytest.mark.parametrize("driver", [harness.MLXRING.name,
                                    pytest.param(harness.STOCK.name, marks=pytest.mark.long)])
@pytest.mark.parametrize("devargs", ["lro_timeout_usec=32", f"{STRIDING},mprq_log_stride_size=11"],
                         ids=["plain", "striding"])
def test_tcp_crosses_testpmd_with_lro(driver, devargs):
    inside(forward_merged, driver, devargs, nics=["cx5"] * 2, wire="netdev")
