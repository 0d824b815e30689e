# SPDX-License-Identifier: BSD-3-Clause
"""Random rules and frames, against a classifier that tries each rule in turn."""

import dataclasses
import errno
import random

import pytest

from support.ports import ours_on
from support.puppet import MAC, Puppet, Refused
from support.steering import (DROP, OTHER, RSS_ALL, RSS_IP, RSS_UDP, Frame, deliver, item, mark,
                              number, rss, to_queue)

QUEUES = 4
ADDRESSES = {4: ["10.0.0.1", "10.0.0.2", "10.9.0.1"], 6: ["fd00::1", "fd00::2", "fd09::1"]}
PORTS = [1, 2, 0x101]
VLANS = [5, 6, 0x105]


@dataclasses.dataclass
class Rule:
    priority: int
    version: int
    l4: str
    fields: dict  # a value and a mask, by the name in Frame
    queues: list  # none to drop
    types: int
    mark: int

    def matches(self, frame):
        return self.version in (None, frame.version) and self.l4 in (None, frame.l4) and all(
            getattr(frame, name) is not None and (number(getattr(frame, name)) ^ value) & mask == 0
            for name, (value, mask) in self.fields.items())

    def fate(self, frame):
        """The queue and the mark."""
        if not self.queues:
            return None
        return self.queues[(frame.hash(self.types) or 0) % 512 % len(self.queues)], self.mark

    def request(self):
        def part(kind, **names):
            return item(kind, **{key: self.fields[name] for key, name in names.items()
                                 if name in self.fields})

        pattern = [part("ETH", dst="mac")]
        pattern += [part("VLAN", tci="vlan")] if "vlan" in self.fields else []
        pattern += [part(f"IPV{self.version}", src="src", dst="dst")] if self.version else []
        pattern += [part(self.l4.upper(), sport="sport", dport="dport")] if self.l4 else []
        fate = (rss(self.queues, types=self.types) if self.types else
                to_queue(self.queues[0]) if self.queues else DROP)
        return {"priority": self.priority, "pattern": pattern,
                "actions": [fate] if self.mark is None else [mark(self.mark), fate]}


def random_rule(rng, mlx5):
    version = rng.choice([None, 4, 4, 6 if mlx5 else 4])
    l4 = version and rng.choice([None, "tcp", "udp"])
    choices = {"mac": ([MAC, OTHER], 48), "vlan": (VLANS, 12)}
    if version:
        choices["src"] = choices["dst"] = ADDRESSES[version], {4: 32, 6: 128}[version]
    if l4:
        choices["sport"] = choices["dport"] = PORTS, 16
    fields = {}
    for name, (values, bits) in choices.items():
        if rng.random() < 0.35 or (name == "mac" and not mlx5):
            mask = rng.getrandbits(bits) if mlx5 and rng.random() < 0.5 else (1 << bits) - 1
            fields[name] = number(rng.choice(values)), mask | 1
    queues, types = rng.choice([
        ([], 0), ([rng.randrange(QUEUES)], 0), ([rng.randrange(QUEUES)], 0),
        (rng.sample(range(QUEUES), rng.randint(2, QUEUES)) if mlx5 else [2, 3],
         rng.choice([RSS_ALL, RSS_IP, RSS_IP | RSS_UDP]))])
    tag = rng.randrange(1 << 20) if mlx5 and queues and rng.random() < 0.5 else None
    priorities = 4 if mlx5 else 1 if l4 == "udp" and "dport" in fields else 4095
    return Rule(rng.randrange(priorities), version, l4, fields, queues, types, tag)


def random_frame(rng):
    addresses = rng.choice([ADDRESSES[4], ADDRESSES[4], ADDRESSES[6], [None]])
    return Frame(mac=rng.choice([MAC, OTHER]), vlan=rng.choice([None, *VLANS]),
                 src=rng.choice(addresses), dst=rng.choice(addresses),
                 l4=addresses[0] and rng.choice([None, "tcp", "udp"]),
                 sport=rng.choice(PORTS), dport=rng.choice(PORTS))


def fates(rules, frame):
    """Any of the best rules may take a frame. The port's filter takes what they leave."""
    hits = [rule for rule in rules if rule.matches(frame)]
    best = min((rule.priority for rule in hits), default=None)
    return [rule.fate(frame) for rule in hits if rule.priority == best] or [
        ((frame.hash(RSS_ALL) or 0) % QUEUES, None) if frame.mac == MAC else None]


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("seed", [1, 2])
def test_the_adapter_agrees_with_a_naive_classifier(driver, nic, seed):
    rng, rules, decided = random.Random(seed), {}, 0
    frames = {bytes(frame): frame for frame in (random_frame(rng) for _ in range(150))}
    with Puppet(driver, nic) as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL)
        for turn in range(20):
            for flow in rng.sample(list(rules), len(rules) // 2):
                app.flow_destroy(flow=flow)
                del rules[flow]
            for rule in (random_rule(rng, nic == "cx5") for _ in range(4)):
                try:
                    rules[app.flow_create(**rule.request())] = rule
                except Refused as error:
                    assert error.errno == errno.EEXIST
                    assert rule.priority in (other.priority for other in rules.values())
            if turn % 5 == 4:
                app.stop()
                app.start()
            for frame, arrival in zip(frames.values(), deliver(app, list(frames), QUEUES)):
                fate = arrival and (arrival[0],
                                    arrival[1].mark if "FDIR_ID" in arrival[1].flags else None)
                assert fate in fates(rules.values(), frame), (turn, frame, rules)
                decided += any(rule.matches(frame) for rule in rules.values())
    assert decided > 500
