# SPDX-License-Identifier: BSD-3-Clause
"""Random rules and frames, against a classifier that tries each rule in turn."""

import collections
import dataclasses
import errno
import functools
import random

import pytest

from support.actions import COUNT, DEC_TTL, LOWEST, jump, rewrite
from support.ports import ours_on
from support.puppet import MAC, Puppet, Refused
from support.steering import (DROP, GROUP, OTHER, RSS_ALL, RSS_IP, RSS_UDP, Frame, item, mark,
                              number, rss, to_queue)

QUEUES = 4
LAST_GROUP = 2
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
    group: int = 0
    next_group: int = 0
    counts: bool = False
    changes: dict = dataclasses.field(default_factory=dict)  # by the name in Frame

    def matches(self, frame):
        return self.version in (None, frame.version) and self.l4 in (None, frame.l4) and all(
            getattr(frame, name) is not None and (number(getattr(frame, name)) ^ value) & mask == 0
            for name, (value, mask) in self.fields.items())

    def change(self, frame):
        """A TTL of None goes down by one."""
        return dataclasses.replace(frame, **{name: frame.ttl - 1 if value is None else value
                                             for name, value in self.changes.items()})

    def actions(self):
        names = {"dport": "TP_DST", "src": f"IPV{self.version}_SRC"}
        fate = (jump(self.next_group) if self.next_group else
                rss(self.queues, types=self.types) if self.types else
                to_queue(self.queues[0]) if self.queues else DROP)
        return [*(DEC_TTL if name == "ttl" else rewrite(names[name], value)
                  for name, value in self.changes.items()),
                *[COUNT] * self.counts, *[mark(self.mark)] * (self.mark is not None), fate]

    def request(self):
        def part(kind, **names):
            return item(kind, **{key: self.fields[name] for key, name in names.items()
                                 if name in self.fields})

        pattern = [part("ETH", dst="mac")]
        pattern += [part("VLAN", tci="vlan")] if "vlan" in self.fields else []
        pattern += [part(f"IPV{self.version}", src="src", dst="dst")] if self.version else []
        pattern += [part(self.l4.upper(), sport="sport", dport="dport")] if self.l4 else []
        return {"group": self.group, "priority": self.priority, "pattern": pattern,
                "actions": self.actions()}


def macs(mlx5):
    return [MAC, OTHER] + [GROUP] * mlx5


def add_mlx5_features(rng, rule):
    rule.group = rng.choice([0, 0, 1, LAST_GROUP])
    rule.priority = rng.choice([0, 1, 2, 3, LOWEST] + [rng.randrange(20000)] * 5 * bool(rule.group))
    rule.counts = rng.random() < 0.5
    if rule.group < LAST_GROUP and rng.random() < 0.4:
        rule.next_group = rng.randint(rule.group + 1, LAST_GROUP)
    changes = {"ttl": None, "src": rng.choice(ADDRESSES[rule.version])} if rule.version else {}
    changes.update({"dport": rng.choice(PORTS)} if rule.l4 else {})
    if rule.queues or rule.next_group:
        rule.changes = {name: value for name, value in changes.items() if rng.random() < 0.3}


def random_rule(rng, mlx5):
    version = rng.choice([None, 4, 4, 6 if mlx5 else 4])
    l4 = version and rng.choice([None, "tcp", "udp"])
    choices = {"mac": (macs(mlx5), 48), "vlan": (VLANS, 12)}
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
    priorities = 1 if l4 == "udp" and "dport" in fields else 4095
    rule = Rule(rng.randrange(priorities), version, l4, fields, queues, types, tag)
    if mlx5:
        add_mlx5_features(rng, rule)
    return rule


def random_frame(rng, mlx5, index):
    """No rule looks at the TOS or changes it, so that tells the frames apart."""
    addresses = rng.choice([ADDRESSES[4], ADDRESSES[4], ADDRESSES[6], [None]])
    return Frame(mac=rng.choice(macs(mlx5)), vlan=rng.choice([None, *VLANS]),
                 src=rng.choice(addresses), dst=rng.choice(addresses),
                 l4=addresses[0] and rng.choice([None, "tcp", "udp"]),
                 sport=rng.choice(PORTS), dport=rng.choice(PORTS), tos=index)


def ways(rules, frame, group=0, tag=None, taken=()):
    """Yields each possible fate, with the handles of the rules on the way to it. A fate is None,
    or a queue, a mark and a frame. Any of a group's best rules may take a frame, and the port's
    filters take what the root leaves."""
    hits = {flow: rule for flow, rule in rules.items()
            if rule.group == group and rule.matches(frame)}
    if not hits:
        is_own = group == 0 and frame.mac in (MAC, GROUP)
        yield ((frame.hash(RSS_ALL) or 0) % QUEUES, None, frame) if is_own else None, taken
    for flow, rule in hits.items():
        if rule.priority > min(other.priority for other in hits.values()):
            continue
        changed, new_tag = rule.change(frame), tag if rule.mark is None else rule.mark
        if rule.next_group:
            yield from ways(rules, changed, rule.next_group, new_tag, (*taken, flow))
        elif rule.queues:
            queue = rule.queues[(changed.hash(rule.types) or 0) % 512 % len(rule.queues)]
            yield (queue, new_tag, changed), (*taken, flow)
        else:
            yield None, (*taken, flow)


to_bytes = functools.cache(bytes)


def check(app, rules, frames):
    """Returns the lengths of the frames' ways."""
    app.inject(map(to_bytes, frames))
    arrivals = [(queue, packet.mark if "FDIR_ID" in packet.flags else None, packet.data)
                for queue in range(QUEUES) for packet in app.receive(queue=queue)]
    least, most, lengths = collections.Counter(), collections.Counter(), []
    for frame in frames:
        options = [(fate and (*fate[:2], to_bytes(fate[2])), set(taken))
                   for fate, taken in ways(rules, frame)]
        fate = next((fate for fate, _ in options if fate in arrivals), None)
        possible = [taken for option, taken in options if option == fate]
        assert possible, (frame, rules)
        if fate:
            arrivals.remove(fate)
        least.update(set.intersection(*possible))
        most.update(set.union(*possible))
        lengths.append(len(possible[0]))
    assert arrivals == []
    for flow, rule in rules.items():
        if rule.counts:
            assert least[flow] <= app.flow_count(flow=flow, reset=True)[0] <= most[flow], rule
    return lengths


@ours_on("cx5", "cx3")
@pytest.mark.parametrize("seed", [1, 2])
def test_the_adapter_agrees_with_a_naive_classifier(driver, nic, seed):
    rng, rules, lengths, mlx5 = random.Random(seed), {}, [], nic == "cx5"
    frames = {bytes(frame): frame
              for frame in (random_frame(rng, mlx5, index) for index in range(150))}
    with Puppet(driver, nic) as app:
        app.run(rx_queues=QUEUES, rss_types=RSS_ALL)
        app.set_multicast(macs=[GROUP])
        for turn in range(20):
            for flow in rng.sample(list(rules), len(rules) // 2):
                app.flow_destroy(flow=flow)
                del rules[flow]
            for rule in (random_rule(rng, mlx5) for _ in range(10 if mlx5 else 4)):
                try:
                    rules[app.flow_create(**rule.request())] = rule
                except Refused as error:
                    assert error.errno == errno.EEXIST and rule.group == 0
                    assert rule.priority in (other.priority for other in rules.values())
            if turn % 5 == 4:
                app.stop()
                app.start()
            lengths += check(app, rules, frames.values())
    assert sum(length > 0 for length in lengths) > 500
    assert not mlx5 or sum(length > 1 for length in lengths) > 100
