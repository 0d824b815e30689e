# SPDX-License-Identifier: BSD-3-Clause
"""A chart of every case's ratios: a row for each case, and a panel for each kind of cost."""

from pathlib import Path
from typing import Any

import matplotlib  # type: ignore[import]
from matplotlib.figure import Figure  # type: ignore[import]
from matplotlib.lines import Line2D  # type: ignore[import]
from matplotlib.patches import Patch  # type: ignore[import]

from .costs import CAVEAT, Cost, Result

TIMED_PANELS = {"replay": "Ticks in replay", "cold": "Ticks in cold replay",
                "other_core": "Ticks, model on another core"}
MET, MISSED, INK, NOTE, STRIPE = "#4c8fdb", "#e8833a", "#1f2328", "#59636e", "#f2f4f7"
LONGEST_BAR = 1.12
TARGET = {"color": INK, "linestyle": "", "marker": "|", "markersize": 11, "markeredgewidth": 1.5}
SPREAD = {"color": INK, "linewidth": 0.8}

# Text stays text, and the same figures give the same file.
STYLE = {"font.size": 9, "svg.fonttype": "none", "svg.hashsalt": "mlxring"}


def draw_cost(panel: Any, row: int, cost: Cost) -> None:
    if cost.met is None:
        panel.text(0.02, row, "not measured", color=NOTE, va="center")
        return
    ratio = cost.ratio["total"]
    panel.barh(row, min(ratio, LONGEST_BAR), height=0.6, color=MET if cost.met else MISSED)
    panel.plot([min(end, LONGEST_BAR) for end in cost.quartiles], [row, row], **SPREAD)
    if cost.target < 1:
        panel.plot(cost.target, row, **TARGET)
    panel.text(LONGEST_BAR + 0.03, row, f"{ratio:.2f}", va="center",
               weight="normal" if cost.met else "bold")


def draw_panel(panel: Any, title: str, costs: list[Cost]) -> None:
    panel.set_title(title, loc="left", size="medium", weight="bold")
    panel.set(xlim=(0, LONGEST_BAR + 0.22), ylim=(len(costs) - 0.5, -0.5), frame_on=False)
    panel.set_xticks([0, 0.5, 1], ["0", "0.5", "stock"], color=NOTE)
    panel.tick_params(length=0, labeltop=True, labelbottom=False)
    panel.axvline(1, color=NOTE, linewidth=0.6)
    for row, cost in enumerate(costs):
        if row % 2 == 0:
            panel.axhspan(row - 0.5, row + 0.5, color=STRIPE, linewidth=0, zorder=0)
        draw_cost(panel, row, cost)


def draw(path: Path, results: list[Result]) -> None:
    matplotlib.rcParams.update(STYLE)
    height = 1.6 + 0.21 * len(results)
    figure = Figure(figsize=(11, height))
    panels = figure.subplots(1, 1 + len(TIMED_PANELS), sharey=True, gridspec_kw={
        "left": 0.14, "right": 0.99, "wspace": 0.06,
        "top": 1 - 1.2 / height, "bottom": 0.4 / height})
    draw_panel(panels[0], "Instructions", [result.instructions for result in results])
    for panel, (series, title) in zip(panels[1:], TIMED_PANELS.items()):
        draw_panel(panel, title, [result.ticks[series] for result in results])
    panels[0].set_yticks(range(len(results)), [result.case.name for result in results])
    for label, result in zip(panels[0].get_yticklabels(), results):
        label.set_weight("bold" if result.case.headline else "normal")
    figure.text(0.015, 1 - 0.3 / height, size="large", weight="bold",
                s="Cost per packet of net_mlxring over the stock driver's (shorter is better)")
    figure.legend(
        [Patch(color=MET), Patch(color=MISSED), Line2D([], [], **TARGET), Line2D([], [], **SPREAD)],
        ["within its target", "beyond it", "target, if below stock", "quartiles of timed pairs"],
        loc=(0.012, 1 - 0.68 / height), ncol=4, frameon=False, labelcolor=NOTE)
    figure.text(0.015, 0.14 / height, CAVEAT, color=NOTE)
    figure.savefig(path, metadata={"Date": None})
