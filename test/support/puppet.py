# SPDX-License-Identifier: BSD-3-Clause
"""Drives the program in test/support/puppet, a DPDK application that works with any driver."""

import dataclasses
import errno
import json
import os
import select
import subprocess
import tempfile

import pytest

from support import harness, releases
from support.program import Program

MAC = harness.mac_address(0)


class Refused(OSError):
    """A command answered with a negative errno."""


@dataclasses.dataclass
class Packet:
    """A received mbuf. flags and type are sets of names, such as RSS_HASH and L4_UDP."""

    data: bytes
    segments: list  # each with its data, pool and offset
    trailer: bytes  # the four bytes after the data
    flags: set
    type: set
    port: int
    vlan_tci: int
    hash: int
    mark: int
    timestamp: int
    tso_segsz: int

    @classmethod
    def parse(cls, fields):
        for segment in fields["segments"]:
            segment["data"] = bytes.fromhex(segment["data"])
        flags = {name.removeprefix("RTE_MBUF_F_RX_") for name in fields.pop("flags").split()}
        return cls(data=b"".join(segment["data"] for segment in fields["segments"]),
                   trailer=bytes.fromhex(fields.pop("trailer")),
                   flags={name for name in flags if not name.endswith("_UNKNOWN")},
                   type={name for name in fields.pop("type").split()
                         if name.endswith("EXT_UNKNOWN") or not name.endswith("UNKNOWN")},
                   **fields)


def mbuf(frame, cuts=(), **fields):
    """A packet for send(), cut into segments at these offsets. fields are the mbuf's."""
    data = bytes(frame)
    edges = [0, *cuts, len(data)]
    return {"segments": [data[start:end] for start, end in zip(edges, edges[1:])], **fields}


class Puppet(Program):
    """A context manager with a port for each adapter, probed but not configured.

        with Puppet(harness.MLXRING, "cx5") as app:
            app.run(rx_offloads=["VLAN_STRIP"])
            app.inject([frame])
            assert app.receive()[0].vlan_tci == 7

    Any COMMAND of the program is a method that takes the request's keys; port and queue default
    to 0. devices replaces the list of devices to probe, and eal all of EAL's options. The model
    is stepped unless step=False. build is a harness.Build; other keywords are those of
    harness.on_model(). Leaving the with block checks that the program exits with status 0, and so
    that it broke no rule of the device.
    """

    def __init__(self, driver, *nics, devargs="", devices=None, eal=None, step=True,
                 build=harness.PLAIN, **model):
        command = [build.file("test/support/puppet/puppet"),
                   *(eal or [*harness.eal_args(), *driver.load_args]), *build.eal_options]
        self.command = harness.on_model(command, nics=nics, step=step, **model) if nics else command
        self.devices = devices if devices is not None else [
            driver.device(nic, devargs) for nic in range(len(nics))]
        self._build, self._log = build, None
        self._deaf = [harness.pci_address(index) for index, nic in enumerate(nics)
                      if releases.ignores_own_addresses(driver, nic)]

    def _spawn(self):
        self._log = tempfile.TemporaryFile()
        return harness.spawn(self.command, build=self._build, stdin=subprocess.PIPE,
                             stdout=subprocess.PIPE, stderr=self._log)

    def _begin(self):
        if self.devices:
            self.make_pool()
        for device in self.devices:
            self.probe(device=device)

    def _end(self):
        self.process.communicate(timeout=harness.TIMEOUT)

    def _print_output(self):
        with self._log:
            print(self.log)

    @property
    def log(self):
        """All that the program has printed."""
        return os.pread(self._log.fileno(), 1 << 24, 0).decode(errors="replace")

    def call(self, op, **request):
        line = json.dumps({"op": op, **request}, default=lambda value: bytes(value).hex())
        self.process.stdin.write(line.encode() + b"\n")
        self.process.stdin.flush()
        if not select.select([self.process.stdout], [], [], harness.TIMEOUT)[0]:
            pytest.fail(f"no answer to {op} in {harness.TIMEOUT} s", pytrace=False)
        line = self.process.stdout.readline()
        if not line:
            pytest.fail(f"exit status {self.process.wait()} during {op}", pytrace=False)
        answer = json.loads(line)
        if isinstance(answer, int) and answer < 0:
            raise Refused(-answer, f"{op}: {errno.errorcode.get(-answer)}")
        return answer

    def __getattr__(self, op):
        return lambda **request: self.call(op, **request)

    def probe(self, device):
        """Returns the port. One that would not receive at its own address is made promiscuous."""
        port = self.call("probe", device=device)
        if device.split(",")[0] in self._deaf:
            self.promiscuous(port=port)
        return port

    def refusal(self, op, **request):
        """Returns the errno of a command that must fail."""
        with pytest.raises(Refused) as caught:
            self.call(op, **request)
        return caught.value.errno

    def prepare(self, port=0, rx=None, tx=None, **conf):
        """Configures a port, and sets every queue up with the keys in rx or tx."""
        self.configure(port=port, **conf)
        for queue in range(conf.get("rx_queues", 1)):
            self.rx_setup(port=port, queue=queue, **(rx or {}))
        for queue in range(conf.get("tx_queues", 1)):
            self.tx_setup(port=port, queue=queue, **(tx or {}))

    def run(self, port=0, **conf):
        self.prepare(port, **conf)
        self.start(port=port)

    def inject(self, frames, **request):
        """Puts frames on the cable of the adapter nic."""
        self.call("inject", frames=list(frames), **request)

    def send(self, packets, **request):
        """Sends frames, or results of mbuf(), in one burst. Returns how many were taken."""
        packets = [packet if isinstance(packet, dict) else mbuf(packet) for packet in packets]
        return self.call("send", packets=packets, **request)

    def receive(self, **request):
        return [Packet.parse(fields) for fields in self.call("receive", **request)]

    def frames(self, **request):
        """The bytes of the packets that receive() returns."""
        return [packet.data for packet in self.receive(**request)]
