# SPDX-License-Identifier: BSD-3-Clause
"""The cases' figures as tables for the terminal."""

import math
from collections.abc import Iterator

from .costs import CAVEAT, DEVICE_WORK, SERIES, SIDES, Columns, Cost, Result

LABEL_WIDTH = 26


def verdict(met: bool | None) -> str:
    return "met" if met else "NOT MET"


def figure(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}" if math.isfinite(value) else "-"


def cells(groups: list[Columns], decimals: int) -> str:
    return "".join("".join(f" {figure(value, decimals):>6}" for value in columns.values()) + "  "
                   for columns in groups)


def heading(title: str) -> str:
    return (f"{title:{LABEL_WIDTH}}{SIDES[0]:>21}{SIDES[1]:>23}{'ratio':>23}\n"
            f"{'':{LABEL_WIDTH}}{'     Rx     Tx  total  ' * 3}")


def cost_line(label: str, cost: Cost, spread: str = "") -> str:
    return (f"{label:{LABEL_WIDTH}}{cells(cost.sides, 1)}{cells([cost.ratio], 2)}{spread}"
            f"at most {cost.target:.2f}: {verdict(cost.met)}"
            + (" (it waited for uncounted work)" if cost.incomplete else ""))


def case_lines(result: Result) -> Iterator[str]:
    yield f"\n{result.case.name}: {result.case.summary}"
    for side, devargs in zip(SIDES, result.case.side_devargs):
        if devargs:
            yield f"  devargs of {side}: {devargs}"
    if result.instructions.met is not None:
        yield cost_line("  instructions", result.instructions, " " * 14)
    for series, cost in result.ticks.items():
        if cost.met is not None:
            yield cost_line(f"  ticks, {SERIES[series]}", cost,
                            "{:.2f} to {:.2f}  ".format(*cost.quartiles))
    for key, name in DEVICE_WORK.items():
        stock, ours = (side[key] for side in result.sides)
        yield (f"  {name:{LABEL_WIDTH - 2}}{stock:21.3f}{ours:23.3f}{'':39}"
               f"at most stock's: {verdict(not result.exceeds(key))}")
    if result.difference:
        yield f"  NOT COMPARABLE: the sides differ in {result.difference}"


def table(results: list[Result]) -> str:
    return "\n".join([heading("Per packet") + "quartiles",
                      *(line for result in results for line in case_lines(result)), "", CAVEAT])


def instruction_table(counts: dict[str, Cost]) -> str:
    return "\n".join([heading("Instructions per packet").rstrip(),
                      *(cost_line(name, cost) for name, cost in counts.items())])
