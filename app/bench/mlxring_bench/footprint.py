# SPDX-License-Identifier: BSD-3-Clause
"""What many queues cost each driver: memory, room for unsent packets, and set-up."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

from . import launch
from .cases import Case
from .costs import SIDES, quartile
from .text import verdict

PAIRS = 64
DESCRIPTORS = 1024
MAX_UMEMS = 16
# A stalled Tx queue must accept this many packets.
MIN_ACCEPTED = math.ceil(0.9 * DESCRIPTORS)

# Half of a port's queues are for Rx. The smallest port stands for the cost that does not depend on
# the queues, and has the fewest at which the drivers inline.
BASE_QUEUES, FEW_QUEUES, MANY_QUEUES = 16, 64, 640
MAX_ROUNDS = 15
# Set-up counts as linear while a queue among many costs at most this many times one among few.
MAX_GROWTH = 1.5


@dataclasses.dataclass
class Measure:
    label: str
    sides: Sequence[float]
    decimals: int = 0
    at_least: float | None = None  # for our figure
    at_most: float | None = None

    @property
    def met(self) -> bool | None:
        if self.at_least is not None:
            return self.sides[1] >= self.at_least
        return None if self.at_most is None else self.sides[1] <= self.at_most

    def as_json(self) -> dict[str, Any]:
        return {**dict(zip(SIDES, self.sides)), "at_least": self.at_least,
                "at_most": self.at_most, "meets_target": self.met}

    def as_text(self) -> str:
        line = f"  {self.label:40}" + "".join(f"{side:10.{self.decimals}f}" for side in self.sides)
        for word, bound in ("least", self.at_least), ("most", self.at_most):
            if bound is not None:
                line += f"   at {word} {bound:.{self.decimals}f}: {verdict(self.met)}"
        return line


Group = dict[str, Measure]


def run(nic: str, worker: str, *arguments: str) -> Any:
    return launch.run("measuring the footprint", [*launch.on_model("--nic", nic, "--nic", nic),
                                                  *launch.worker(worker, *arguments)])


def layout(nic: str, devargs: str, heap_target: float) -> Group:
    """heap_target is our heap over the stock driver's, at most."""
    case = Case(devargs=devargs, queues=PAIRS, descriptors=DESCRIPTORS)
    sides = run(nic, "footprint", case.as_argument())

    def both(key: str, unit: int = 1) -> list[float]:
        return [side[key] / unit for side in sides]

    heap = both("queue_heap", 1024 * PAIRS)
    return {
        "probe_kib": Measure("EAL heap for the probe, KiB", both("probe_heap", 1024)),
        "pair_kib": Measure("EAL heap per queue pair, KiB", heap, 1, at_most=heap_target * heap[0]),
        "umems": Measure("umems", both("umems"), at_most=MAX_UMEMS),
        **{f"accepted_burst_{burst}": Measure(f"packets a stalled queue takes, burst {burst}",
                                              both(f"accepted_burst_{burst}"),
                                              at_least=MIN_ACCEPTED) for burst in (32, 1)},
    }


def growth(setups: list[dict[str, float]], key: str) -> Group:
    def totals(queues: int) -> list[float]:
        return [quartile(setup[key] for setup in setups
                         if (setup["side"], 2 * setup["pairs"]) == (side, queues))
                for side in range(len(SIDES))]

    def further(queues: int) -> Measure:
        """Without the base port's cost, which would make few queues look dear and hide growth."""
        return Measure(f"each further queue, up to {queues}",
                       [(total - base) / (queues - BASE_QUEUES)
                        for total, base in zip(totals(queues), totals(BASE_QUEUES))], 1)

    few, many = further(FEW_QUEUES), further(MANY_QUEUES)
    many.at_most = MAX_GROWTH * few.sides[1]
    return {"base": Measure(f"a port with {BASE_QUEUES} queues", totals(BASE_QUEUES)),
            f"per_queue_{FEW_QUEUES}": few, f"per_queue_{MANY_QUEUES}": many}


def measure(rounds: int) -> dict[str, Group]:
    launch.say("measuring the footprint")
    layouts = {"mlx5": layout("cx5", "", 0.5),
               "mlx5-no-inline": layout("cx5", "txqs_min_inline=128", 1),
               "mlx4": layout("cx3", "", 1)}
    setups = run("cx5", "setup", str(min(rounds, MAX_ROUNDS)),
                 *(Case(queues=queues // 2, idle=True).as_argument()
                   for queues in (BASE_QUEUES, FEW_QUEUES, MANY_QUEUES)))
    return layouts | {f"setup-{key}": growth(setups, key) for key in ("microseconds", "ioctls")}


def as_json(groups: dict[str, Group]) -> dict[str, Any]:
    return {name: {key: entry.as_json() for key, entry in group.items()}
            for name, group in groups.items()}


def as_text(groups: dict[str, Group]) -> str:
    lines = [f"Footprint of {PAIRS} queue pairs of {DESCRIPTORS} descriptors, and set-up on mlx5",
             "", f"{SIDES[0]:>52}{SIDES[1]:>10}"]
    for name, group in groups.items():
        lines += [name, *(entry.as_text() for entry in group.values())]
    return "\n".join(lines)
