# SPDX-License-Identifier: BSD-3-Clause
"""--rules: what a flow rule costs each driver, among few rules and among many."""

import dataclasses
import itertools
import os
import re
from pathlib import Path
from typing import Any

from . import launch
from .cases import CASES
from .costs import SIDES
from .text import verdict

LEAST, FEW, USUAL_MANY, MOST = 100, 1000, 100_000, 500_000
ROOT_LIMIT = 60_000  # Linux's table for one priority holds 65,536 entries.
FEW_VLANS, MANY_VLANS = 60, 4000
MANY_RANKED = 20_000  # rules with random priorities, of which net_mlx5 has 21,844
STEPS = ["create", "validate", "destroy", "flush", "restart"]
# The most that creating and destroying a rule, or validating one, may cost, as a share of the stock
# driver's cost, and the most that a step among many rules may cost, as a share of that among few.
TARGET, MAX_GROWTH = 0.5, 1.1
DRIVER_FILE = re.compile(r"librte_(net|common)_mlx")
CAVEAT = ("On an adapter the commands take nearly all of the time. Above group 0, net_mlx5 uses "
          "software steering,\nwhich needs no command for a rule and so inserts faster there. The "
          "model does not have it.")


@dataclasses.dataclass(frozen=True)
class Run:
    side: int
    shape: str
    group: int
    count: int


def in_driver(profile: str) -> int:
    """Sums a profile's own costs of the functions in the driver's libraries."""
    files: dict[str, str] = {}
    total, counts, is_call = 0, False, False
    for line in profile.splitlines():
        if named := re.match(r"(c?ob)=\((\d+)\) ?(.*)", line):
            file = files.setdefault(named[2], named[3])
            counts = bool(DRIVER_FILE.search(file)) if named[1] == "ob" else counts
        elif cost := re.match(r"[-+*\d]\S* (\d+)", line):
            # The line after a call has the cost of the function that was called.
            total += int(cost[1]) * (counts and not is_call)
        is_call = line.startswith("calls=")
    return total


def step_figures(step: Any, file: Path) -> dict[str, float]:
    profile = file.read_text(errors="replace")
    total = re.search(r"^totals: ([1-9]\d*)", profile, re.MULTILINE)
    if total is None:
        raise launch.Failure("callgrind counted nothing; run this on a machine that it supports")
    return {"driver": in_driver(profile) / step["count"], "all": int(total[1]) / step["count"],
            "commands": step["ioctls"] / step["count"]}


def count(wanted: list[Run]) -> list[dict[str, Any]]:
    case = dataclasses.replace(CASES["plain"], queues=2)
    words = (str(word) for run in wanted for word in dataclasses.astuple(run))
    worker = launch.worker("rules", case.as_argument(), *words,
                           cores=",".join(map(str, os.sched_getaffinity(0))))
    command = [*launch.on_model("--nic", "cx5", "--nic", "cx5"), *launch.CALLGRIND, *worker]
    with launch.launched("counting flow rules under valgrind", command) as (results, left):
        profiles = (left / f"callgrind.{number}" for number in itertools.count(1))
        return [{"driver": SIDES[run.side], "shape": run.shape, "group": run.group,
                 "rules": run.count,
                 "steps": {step["name"]: step_figures(step, next(profiles)) for step in steps}}
                for run, steps in zip(wanted, results)]


def flow_perf(side: int, rules: int) -> dict[str, float]:
    """Thousands of rules a second, by DPDK's own tool."""
    device = ["-a", "0000:5e:00.0"] if side == 0 else [
        *launch.NO_DEVICE, "-d", launch.DRIVER_LIBRARY, "--vdev", "net_mlxring0"]
    command = [*launch.on_model("--nic", "cx5"), "dpdk-test-flow-perf", "--lcores",
               f"(0,1)@{launch.current_core()}", "--no-huge", "--no-shconf", "-m", "1024", *device,
               "--", "--ingress", "--ether", "--ipv4", "--queue", "--deletion-rate", "--group=0",
               f"--rules-count={rules}", f"--rules-batch={rules}"]
    with launch.executed("dpdk-test-flow-perf", command) as (output, _):
        rates = re.findall(r"Rules (insertion|deletion) rate -> ([\d.]+)", output)
    if len(rates) != 2:
        raise launch.Failure("dpdk-test-flow-perf printed no rates; run it by hand to see why")
    return {name: float(rate) for name, rate in rates}


def runs(many: int) -> list[Run]:
    few = min(FEW, many // 2)
    return [*(Run(side, shape, 0, few) for shape in ("mark-rss", "count-drop", "queue")
              for side in (0, 1)),
            Run(1, "queue", 0, min(many, ROOT_LIMIT)), Run(1, "queue", 1, few),
            Run(1, "queue", 1, many), Run(1, "ranked", 1, few),
            Run(1, "ranked", 1, min(many, MANY_RANKED)), Run(1, "vlan", 0, FEW_VLANS),
            Run(1, "vlan", 0, max(min(many, MANY_VLANS), FEW_VLANS))]


def worst_ratio(rows: list[dict[str, Any]], *steps: str) -> float:
    costs = [sum(row["steps"][step]["driver"] for step in steps) for row in rows[:6]]
    return float(max(ours / stock for stock, ours in zip(costs[0::2], costs[1::2])))


def table_line(row: dict[str, Any]) -> str:
    cells = ("{driver:.0f}/{all:.0f}/{commands:.2f}".format(**row["steps"][step])
             if step in row["steps"] else "" for step in STEPS)
    return (f"{row['shape']:11}{row['group']:5}{row['rules']:7} {row['driver']:8}"
            + "".join(f"{cell:>17}" for cell in cells)).rstrip()


def measure(many: int) -> tuple[Any, str]:
    rows = count(runs(many))
    ratio, validating = worst_ratio(rows, "create", "destroy"), worst_ratio(rows, "validate")
    growth = max(figures["driver"] / few["steps"][step]["driver"]
                 for few, more in zip(rows[5::2], rows[6::2])
                 for step, figures in more["steps"].items())
    rules = min(many, 10 * FEW)
    rates: dict[str, Any] = {SIDES[side]: flow_perf(side, rules) for side in (0, 1)}
    report = {"note": CAVEAT.replace("\n", " "), "runs": rows, "ratio": ratio, "target": TARGET,
              "validate_ratio": validating, "growth": growth, "growth_target": MAX_GROWTH,
              "flow_perf": {"rules": rules, **rates}}
    return report, "\n".join([
        "For each rule: instructions in the driver / also in libc, rdma-core and DPDK / commands",
        "",
        f"{'shape':11}group  rules {'driver':8}" + "".join(f"{step:>17}" for step in STEPS),
        *map(table_line, rows),
        "",
        f"create and destroy take at most {ratio:.2f} of stock's instructions; target "
        f"{TARGET:.2f}: {verdict(ratio <= TARGET)}",
        f"validate takes at most {validating:.2f} of stock's instructions; target "
        f"{TARGET:.2f}: {verdict(validating <= TARGET)}",
        f"a step among many takes at most {growth:.2f} of one among few; target "
        f"{MAX_GROWTH:.2f}: {verdict(growth <= MAX_GROWTH)}",
        "",
        f"dpdk-test-flow-perf, {rules} rules in group 0, with the model's time:",
        *(f"{name:8}{rate['insertion']:8.1f} K insertions and {rate['deletion']:.1f} K deletions "
          "a second" for name, rate in rates.items()),
        "",
        CAVEAT])
