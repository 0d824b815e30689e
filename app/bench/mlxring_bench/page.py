# SPDX-License-Identifier: BSD-3-Clause
"""Rewrites the generated parts of a Markdown page, and the chart beside it.

A part lies between the lines "<!-- mlxring-bench: NAME -->" and "<!-- mlxring-bench: end -->".
"""

import importlib.util
import os
import re
from collections.abc import Callable, Iterable
from pathlib import Path

from . import footprint, rings
from .costs import DEVICE_WORK, Cost, Result
from .launch import Failure, fact
from .text import figure

MARK = "<!-- mlxring-bench: "
PARTS = "costs", "device", "footprint", "mbufs", "alloc", "machine"
HINT = "see doc/guide/performance-figures.md"


def compose(path: Path, part: Callable[[str], str]) -> str:
    """The page's text with new parts."""
    try:
        with path.open("r+", encoding="utf-8", errors="surrogateescape", newline="") as file:
            lines = list(file)
    except OSError as error:
        raise Failure(f"cannot rewrite {path}: {error.strerror}") from None
    text, open_part = "", None
    for number, line in enumerate(lines, 1):
        name = line.removeprefix(MARK).rstrip().removesuffix(" -->")
        if not line.startswith(MARK):
            text += "" if open_part else line
        elif name not in (["end"] if open_part else PARTS):
            raise Failure(f"{path}:{number}: this mark is unknown or out of turn; {HINT}")
        elif open_part:
            text, open_part = text + part(open_part) + line, None
        else:
            text, open_part = text + line, name
    if open_part or not any(line.startswith(MARK) for line in lines):
        raise Failure(f"{path} lacks a line '{MARK}{'end' if open_part else 'costs'} -->'; {HINT}")
    return text


def check(path: Path) -> None:
    """Finds what would stop update(), before minutes are spent on measuring."""
    if path.suffix != ".md":
        raise Failure(f"--page takes a .md file, not '{path}'")
    compose(path, lambda name: "")
    if importlib.util.find_spec("matplotlib") is None:
        raise Failure("--page draws its chart with Matplotlib; install python3-matplotlib")


def table(heading: str, alignment: str, rows: Iterable[list[str]]) -> str:
    return "\n".join(["", heading, alignment, *(f"| {' | '.join(row)} |" for row in rows), "", ""])


def bold_if(missed: bool, text: str) -> str:
    return f"**{text}**" if missed else text


def sides_cell(cost: Cost) -> str:
    if cost.met is None:
        return "-"
    return " / ".join(figure(side["total"], 0) for side in reversed(cost.sides))


def ratio_cell(cost: Cost, timed: bool) -> str:
    if cost.met is None:
        return "-"
    spread = " ({:.2f}-{:.2f})".format(*cost.quartiles) if timed else ""
    return bold_if(not cost.met, figure(cost.ratio["total"], 2)) + spread


def costs_table(results: list[Result]) -> str:
    return table("| Case | Instructions | Ratio | Ticks in replay | Ratio | Cold "
                 "| Model, same core | Model, other core |", "|---|--:|--:|--:|--:|--:|--:|--:|",
                 ([f"`{result.case.name}`", sides_cell(result.instructions),
                   ratio_cell(result.instructions, timed=False), sides_cell(result.ticks["replay"]),
                   *(ratio_cell(ticks, timed=True) for ticks in result.ticks.values())]
                  for result in results))


def device_cell(result: Result, key: str, decimals: int) -> str:
    stock, ours = (figure(side[key], decimals) for side in result.sides)
    if ours == stock and not result.exceeds(key):
        return ours
    return f"{bold_if(result.exceeds(key), ours)} / {stock}"


def device_table(results: list[Result]) -> str:
    """Cases with the same figures share a row."""
    rows: dict[tuple[str, ...], list[str]] = {}
    for result in results:
        cells = (device_cell(result, *column) for column in zip(DEVICE_WORK, [2, 1, 1, 3]))
        warning = f" (**not comparable: the sides differ in {result.difference}**)"
        rows.setdefault(tuple(cells), []).append(
            f"`{result.case.name}`" + (warning if result.difference else ""))
    return table("| Cases | DMA reads | Bytes read | Bytes written | Doorbells |",
                 "|---|--:|--:|--:|--:|",
                 ([", ".join(names), *cells] for cells, names in rows.items()))


def machine_table(result: Result, load: float) -> str:
    cpu = dict(re.findall(r"^(.*?)\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE))
    name, family, model = (cpu.get(key, "unknown") for key in ("model name", "cpu family", "model"))
    return table("| | |", "|---|---|", [
        ["Processor", f"{name}, family {family}, model {model}; {os.cpu_count()} logical cores; "
                      f"TSC at {result.tsc_hz / 1e9:.2f} GHz"],
        ["Load average before the run", f"{load:.1f}"],
        ["Timed pairs of blocks", str(result.pairs)],
        ["Software", f"DPDK {fact('dpdk')}, {fact('compiler')}"],
        ["net_mlxring's flags", f"`{fact('flags')}`"]])


def update(path: Path, results: list[Result], groups: dict[str, footprint.Group],
           load: float) -> None:
    """Measures what else the page shows. The chart has the page's name with .svg."""
    from . import chart  # Only the chart needs Matplotlib.

    def verbatim(text: str) -> str:
        return f"```\n{text}\n```\n"

    parts: dict[str, Callable[[], str]] = {
        "costs": lambda: costs_table(results),
        "device": lambda: device_table(results),
        "footprint": lambda: verbatim(
            footprint.as_text(groups or footprint.measure(results[0].pairs))),
        "mbufs": lambda: verbatim(rings.count_mbufs()[1]),
        "alloc": lambda: verbatim(rings.time_allocation()[1]),
        "machine": lambda: machine_table(results[0], load),
    }
    text = compose(path, lambda name: parts[name]())
    chart.draw(path.with_suffix(".svg"), results)
    path.write_text(text, encoding="utf-8", errors="surrogateescape", newline="")
