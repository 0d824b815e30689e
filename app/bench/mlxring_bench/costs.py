# SPDX-License-Identifier: BSD-3-Clause
"""Measures a case, and sets its figures against its targets. What was not measured is NaN."""

import contextlib
import dataclasses
import math
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from . import launch
from .cases import Case

CAVEAT = "CPU cost on a device model. It is not an adapter's packet rate."
SIDES = "stock", "mlxring"
DEVICE_WORK = {"dma_reads": "DMA reads", "dma_read_bytes": "bytes read",
               "dma_write_bytes": "bytes written", "doorbells": "doorbells"}

# Where a block ends in a cycle of completions can move a figure per packet by this share.
DEVICE_TOLERANCE = 0.001
# The shares of inlined frames, or of compressed CQEs, count as equal within this.
SHARE_TOLERANCE = 0.02
# Sleeps per packet. A page fault may cause a stray one; one in each burst would be 0.03.
SLEEP_TOLERANCE = 0.001

# The ways to time a case, as the workers name them and as the tables do.
SERIES = {"replay": "replay", "cold": "cold replay",
          "same_core": "model, same core", "other_core": "model, other core"}
REPLAYS, WITH_MODEL = ("replay", "cold"), ("same_core", "other_core")

Columns = dict[str, float]  # rx, tx and total
Pair = Sequence[Sequence[float]]  # for each side, the cost per packet of Rx and of Tx


def quartile(values: Iterable[float], which: int = 2) -> float:
    """The median is quartile 2."""
    ordered = sorted(values)
    return ordered[(len(ordered) - 1) * which // 4] if ordered else math.nan


@dataclasses.dataclass
class Cost:
    """Medians of the pairs. So the ratio is not quite that of the sides' figures."""

    sides: list[Columns]
    ratio: Columns
    quartiles: list[float]  # of the total ratio
    target: float  # for the total ratio
    incomplete: bool = False  # our side slept, so another thread or process did part of the work

    @property
    def met(self) -> bool | None:
        if math.isnan(self.ratio["total"]):
            return None
        return self.ratio["total"] <= self.target and not self.incomplete


def cost_of(pairs: Sequence[Pair], target: float) -> Cost:
    def medians(rows: list[Columns]) -> Columns:
        return {key: quartile(row[key] for row in rows) for key in ("rx", "tx", "total")}

    stock, ours = ([{"rx": rx, "tx": tx, "total": rx + tx} for rx, tx in (p[side] for p in pairs)]
                   for side in range(len(SIDES)))
    ratios = [{key: our[key] / their[key] if their[key] else math.nan for key in our}
              for their, our in zip(stock, ours)]
    return Cost([medians(stock), medians(ours)], medians(ratios),
                [quartile((ratio["total"] for ratio in ratios), which) for which in (1, 3)], target)


@dataclasses.dataclass
class Result:
    case: Case
    pairs: int
    tsc_hz: int
    sides: list[dict[str, Any]]  # as measure.c describes them
    instructions: Cost
    ticks: dict[str, Cost]  # for each of the SERIES

    def exceeds(self, key: str) -> bool:
        """Whether we need more of that kind of device work than the stock driver."""
        return bool(self.sides[1][key] > self.sides[0][key] * (1 + DEVICE_TOLERANCE))

    @property
    def device_excess(self) -> str | None:
        return next((name for key, name in DEVICE_WORK.items() if self.exceeds(key)), None)

    @property
    def difference(self) -> str | None:
        """In what the sides were not alike. The worker has checked frames and mbuf fields."""
        return next((name for key, name in [("inlined", "inlining"), ("compressed", "compression")]
                     if abs(self.sides[1][key] - self.sides[0][key]) > SHARE_TOLERANCE), None)

    def as_json(self) -> dict[str, Any]:
        counted = self.instructions
        report: dict[str, Any] = {
            "name": self.case.name, "summary": self.case.summary, "pairs": self.pairs,
            **{name: {**self.sides[side], "devargs": self.case.side_devargs[side],
                      "instructions": counted.sides[side]}
               for side, name in enumerate(SIDES)},
            "ratio": {"instructions": counted.ratio},
            "target": counted.target, "meets_target": counted.met,
            "meets_device_target": self.device_excess is None,
            "comparable": self.difference is None,
        }
        for series, cost in self.ticks.items():
            tick = "tick" if series == "same_core" else f"{series}_tick"
            for side, name in enumerate(SIDES):
                report[name][f"{tick}s"] = cost.sides[side]
            report["ratio"] |= {f"{tick}s": cost.ratio, f"{tick}_quartiles": cost.quartiles}
            report |= {f"{tick}_target": cost.target, f"meets_{tick}_target": cost.met}
        return report


def hugepages_needed(case: Case) -> int:
    """In pages of 2 MiB, for a secondary process or for a replay."""
    if case.secondary:
        # The ports need about 20, and a pool 80 KiB. External buffers lie in small pages.
        return 32 + (0 if case.external else case.places // 20)
    mbufs = case.pools * max(2047, (case.queues + 1) * (case.descriptors + 256))
    # A striding queue has four buffers for each WQE, and a large one leaves much of a page unused.
    striding = any("mprq_en" in devargs for devargs in case.side_devargs)
    strides = 16 * case.queues * case.descriptors if striding else 0
    size = 512 + (2048 if case.scatter else max(2048, case.mtu))
    return 12 + case.queues // 4 + len(SIDES) * (mbufs + strides) * size // (2 << 20)


def has_hugepages(case: Case) -> bool:
    return launch.free_hugepages() >= hugepages_needed(case)


def lack(case: Case) -> str | None:
    """What the case needs in order to run at all, if that is missing."""
    if case.secondary and not (os.geteuid() == 0 and has_hugepages(case)):
        return f"root, and {hugepages_needed(case)} free hugepages of 2 MiB"
    return "two cores" if case.pipeline and not launch.has_second_core() else None


@contextlib.contextmanager
def command_for(case: Case, pairs: int, series: Sequence[str] = ()) -> Iterator[list[str]]:
    """With 0 pairs, the worker counts instructions under callgrind instead of reading the TSC."""
    model = launch.on_model("--nic", case.nic, "--nic", case.nic, "--compress", case.compress)
    tool = [] if pairs else launch.CALLGRIND
    # Only a timed worker needs to stay on one core.
    cores = str(launch.current_core()) if pairs else ",".join(map(str, os.sched_getaffinity(0)))

    def worker(*eal: str) -> list[str]:
        return launch.worker("lookup" if case.places else "worker", case.as_argument(), str(pairs),
                             *([] if case.places else series),
                             eal=[*eal, *case.eal_options], cores=cores)

    if not case.secondary:
        pages = launch.HUGEPAGES if "replay" in series else launch.SMALL_PAGES
        yield [*model, *tool, *worker(*pages)]
        return
    # EAL cannot find a mount whose path has a space, as one below TMPDIR might.
    with tempfile.TemporaryDirectory(prefix="mlxring-bench.", dir="/tmp") as mount:
        memory = "--huge-dir", mount, "--iova-mode=va"
        # The address is above the memory that valgrind manages; see mmap64() in primary.c.
        primary = worker(*memory, "--base-virtaddr=0x200000000000", *launch.NO_DEVICE)
        secondary = worker(*memory, "--proc-type=secondary", "-a", "0000:5e:00.0")
        yield [*launch.WITH_HUGETLBFS, mount, *model, *primary, *tool, *secondary]


def count(case: Case, profiles: Path | None) -> Cost:
    pair = [[0.0, 0.0] for _ in SIDES]
    with (command_for(case, 0) as command,
          launch.launched(f"case {case.name} under valgrind", command) as (result, left)):
        for number, dump in enumerate(result["dumps"], 1):
            side, direction, file = dump["side"], dump["direction"], left / f"callgrind.{number}"
            total = re.search(rb"^totals: ([1-9]\d*)", file.read_bytes(), re.MULTILINE)
            if total is None:
                raise launch.Failure("callgrind counted nothing; the worker must not be stripped")
            pair[side][direction] = int(total[1]) / dump["packets"]
            if profiles is not None:
                name = f"{case.name}.{SIDES[side]}.{('rx', 'tx')[direction]}"
                shutil.copyfile(file, profiles / name)
    cost = cost_of([pair], case.target)
    cost.incomplete = result["sides"][1].get("sleeps", 0) > SLEEP_TOLERANCE
    return cost


def measure(case: Case, pairs: int, series: Sequence[str], counted: Cost | None) -> Result:
    launch.say(f"timing {case.name}")
    with command_for(case, pairs, series) as command:
        timing = launch.run(f"case {case.name}", command)
    # Without a second core, the worker leaves a series out.
    ticks = {name: cost_of(timing["series"].get(name, []), case.tick_targets[name])
             for name in SERIES}
    return Result(case, pairs, timing["tsc_hz"], timing["sides"],
                  counted or cost_of([], case.target), ticks)
