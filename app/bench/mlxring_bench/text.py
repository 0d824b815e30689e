# SPDX-License-Identifier: BSD-3-Clause
"""The cases' figures as tables for the terminal."""

import math
from collections.abc import Iterator

from .costs import CAVEAT, SIDES, Columns, Cost, Result

HEADING = """\
Per packet      instructions     TSC ticks, same core  TSC ticks, other core      DMA    DMA bytes
               Rx     Tx  total       Rx     Tx  total       Rx     Tx  total    reads    read\
  written  doorbells"""


def verdict(met: bool | None) -> str:
    return "met" if met else "NOT MET"


def figure(value: float, decimals: int) -> str:
    return f"{value:.{decimals}f}" if math.isfinite(value) else "-"


def cells(groups: list[Columns], decimals: int) -> str:
    return "".join("".join(f" {figure(value, decimals):>6}" for value in columns.values()) + "  "
                   for columns in groups)


def instruction_verdict(cost: Cost) -> str:
    return verdict(cost.met) + (" (it waited for uncounted work)" if cost.incomplete else "")


def case_lines(result: Result) -> Iterator[str]:
    counted, excess = result.instructions, result.device_excess
    costs = [counted, *result.ticks]
    yield f"\n{result.case.name}: {result.case.summary}"
    for side, device in enumerate(result.sides):
        yield (f"  {SIDES[side]:8}{cells([cost.sides[side] for cost in costs], 1)}"
               "{dma_reads:7.2f}{dma_read_bytes:8.1f}{dma_write_bytes:9.1f}{doorbells:11.3f}"
               .format_map(device))
    yield f"  {'ratio':8}{cells([cost.ratio for cost in costs], 2)}"
    if counted.met is not None:
        yield (f"  target: at most {counted.target:.2f} of stock's instructions: "
               + instruction_verdict(counted))
    for core, ticks in zip(["the same", "another"], result.ticks):
        yield f"  ticks, model on {core} core: " + (
            "not measured, since there is none" if ticks.met is None else
            f"quartiles {ticks.quartiles[0]:.2f} to {ticks.quartiles[1]:.2f}; "
            f"at most {ticks.target:.2f}: {verdict(ticks.met)}")
    yield "  device work: none above stock's: " + (f"NOT MET ({excess})" if excess else "met")
    if result.difference:
        yield f"  NOT COMPARABLE: the sides differ in {result.difference}"


def table(results: list[Result]) -> str:
    return "\n".join([HEADING, *(line for result in results for line in case_lines(result)),
                      "", CAVEAT])


def instruction_table(counts: dict[str, Cost]) -> str:
    return "\n".join([
        f"{'Instructions per packet':36}stock{'mlxring':>23}{'ratio':>23}",
        f"{'':20}{'     Rx     Tx  total  ' * 3}".rstrip(),
        *(f"{name:20}{cells(cost.sides, 1)}{cells([cost.ratio], 2)}"
          f"at most {cost.target:.2f}: {instruction_verdict(cost)}"
          for name, cost in counts.items())])
