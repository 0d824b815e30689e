# SPDX-License-Identifier: BSD-3-Clause
"""A Puppet on two cabled ports, which stands in for one on the model's loop."""

import collections
import itertools
import time

import pytest

from hardware import interfaces
from support import harness
from support.frames import PEER, udp
from support.puppet import MAC, Puppet

PATIENCE = 20  # seconds
SHORTEST = 60
BURST = 32
OURS, FENCE = bytes.fromhex(PEER.replace(":", "")), bytes.fromhex("0200000000fe")
MODEL_ONLY = {"inject", "step", "cable", "unplug", "model_counters", "model_objects"}


def wait_for(condition, what, seconds=PATIENCE):
    return harness.wait_for(condition, what, seconds)


class Cable(Puppet):
    """Port 0, on the first interface, is under test and has the address MAC. The port `far`, on
    the second, sends what inject() is given, and sends back what send() has brought it.

    Both calls end with fences: frames that follow the others over the cable. So they return when
    all that will arrive has, and a frame's absence can be asserted without guessing a delay.
    """

    def __init__(self, ends, driver, devargs="", members=1, eal=None):
        super().__init__(driver, devices=[], eal=eal)
        self.ends, self.far = ends, members
        near, far = interfaces.devices(driver, ends)
        if driver is harness.MLXRING:
            near = interfaces.ours(ends[0], 0, devargs)
        self.probes = [near, *(interfaces.ours(ends[0], 1 + index, devargs, index)
                               for index in range(1, members)), far]
        if near == far and ends[0].port > ends[1].port:
            pytest.skip("net_mlx4 numbers the ports; name the adapter's first port first")
        self.queues, self.vlans, self.short = {self.far: 1}, {None}, set()
        self.arrived = collections.defaultdict(list)
        self.hidden = collections.Counter()  # fences and strays, in port 0's statistics
        self.serials = itertools.count()

    def _begin(self):
        self.make_pool()
        self.make_pool(pool="far", size=1023, room=interfaces.MTU + 18)
        for device in dict.fromkeys(self.probes):
            self.probe(device=device)
        self.set_mac(mac=MAC)
        self.run(port=self.far, mtu=interfaces.MTU, rx={"pool": "far"})
        self.promiscuous(port=self.far)

    def call(self, op, **request):
        assert op not in MODEL_ONLY, f"{op} needs the model"
        if op == "configure" and request.get("port", 0) != self.far:
            offered = self.info()
            for key in "rx_offloads", "tx_offloads":
                if lacking := set(request.get(key, [])) - set(offered[key]):
                    pytest.skip(f"not offered: {', '.join(sorted(lacking))}")
            self.queues[request.get("port", 0)] = request.get("rx_queues", 1)
        if op == "vlan_filter":
            self.vlans.add(request["id"])
        answer = super().call(op, **request)
        if op == "stats" and request.get("port", 0) == 0:
            answer.update({name: answer[name] - count for name, count in self.hidden.items()})
        return answer

    def _collect(self, port):
        """Keeps the test's frames for receive(), and returns the serial numbers of fences."""
        fences = set()
        for queue in range(self.queues[port]):
            for packet in super().receive(port=port, queue=queue):
                if packet.data[6:12] == OURS:
                    if len(packet.data) == SHORTEST:
                        packet.data = next(filter(packet.data.startswith, self.short), packet.data)
                    self.arrived[port, queue].append(packet)
                    continue
                if packet.port == 0:
                    self.hidden.update(ipackets=1, ibytes=len(packet.data))
                if packet.data[6:12] == FENCE:
                    fences.add(int.from_bytes(packet.data[-4:], "big"))
        return fences

    def _post_fence(self, serial, flow, port, queue):
        frame = udp(64, flow)
        for vlan in self.vlans if port == self.far else [None]:
            tag = b"" if vlan is None else b"\x81\x00" + vlan.to_bytes(2, "big")
            fence = frame[:6] + FENCE + tag + frame[12:-4] + serial.to_bytes(4, "big")
            if super().send([fence], port=port, queue=queue, pool="far") and port == 0:
                self.hidden.update(opackets=1, obytes=len(fence))

    def fence(self, port, queue=0):
        """The second fence starts after the first has arrived, so no other queue lags behind."""
        receiver = 0 if port == self.far else self.far
        for serial in itertools.islice(self.serials, 2):
            start, flow = time.monotonic(), 0
            while serial not in self._collect(receiver):
                waited = time.monotonic() - start
                assert waited < PATIENCE, (
                    f"no frame reached {self.ends[receiver != 0].name} in {PATIENCE} s; "
                    "are the two interfaces cabled to each other?")
                # Another flow may get past a stopped queue.
                if waited >= 0.05 * flow * flow:
                    self._post_fence(serial, flow, port, queue)
                    flow += 1
                time.sleep(0.0005)

    def put(self, frames):
        """Sends from the far port, without a fence and without polling."""
        frames = [bytes(frame) for frame in frames]
        self.short.update(frame for frame in frames if len(frame) < SHORTEST)

        def all_taken():
            del frames[:Puppet.send(self, frames[:BURST], port=self.far, pool="far")]
            return not frames

        wait_for(all_taken, "room in the far port's Tx queue")

    def inject(self, frames):
        self.put(frames)
        self.fence(self.far)

    def send(self, packets, **request):
        self._collect(self.far)
        self.arrived[self.far, 0].clear()
        taken = super().send(packets, **request)
        if taken > 0:
            self.fence(request.get("port", 0), request.get("queue", 0))
            self.inject(self.frames(port=self.far))
        return taken

    def receive(self, port=0, queue=0):
        self._collect(port)
        return self.arrived.pop((port, queue), [])
