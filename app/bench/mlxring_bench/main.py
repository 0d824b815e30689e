# SPDX-License-Identifier: BSD-3-Clause
"""The command line."""

import argparse
import json
import math
import os
import signal
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, NoReturn

from . import costs, footprint, page, rings, rules, text
from .cases import CASES, Case
from .launch import FREE_HUGEPAGES, Failure, fact, free_hugepages, say

DEFAULT_PAIRS = 101
MAX_PAIRS = 1001
MAX_SCALE = 12  # EAL has memzones for about 2,500 pools
EXIT_USAGE = 2

USAGE = f"""\
Usage: mlxring-bench [OPTION]... [CASE]...
Compares the CPU cost of net_mlxring and the stock driver on the device model.
With no case named, runs every case and measures the footprint.

  --alloc         time ring allocation among 1,000 and 10,000 live rings instead
  --footprint     measure the memory and set-up of many queues, and only named cases
  --instructions  only count the cases' instructions, on all cores at once
  --json          print JSON instead of a table
  --list          list the cases
  --mbufs         count the mbufs that private and shared Rx rings hold instead
  --no-count      leave out the instruction counts, and so valgrind
  --our-devargs DEVARGS, --stock-devargs DEVARGS
                  give one driver further devargs in every case
  --page FILE     also rewrite the figures and chart of a page like
                  doc/guide/performance-figures.md
  --pairs N       time N pairs of blocks ({DEFAULT_PAIRS})
  --profiles DIR  keep callgrind's profiles in DIR, for callgrind_annotate
  --replay        only time the cases in replay, warm and cold: about a second for each
  --rules [N]     count what a flow rule costs instead, among up to N rules ({rules.USUAL_MANY})
  --scale N       send from N times as many pools or pages in the key look-up cases (1)
  --help, --version"""


def refuse(message: str) -> NoReturn:
    say(message)
    sys.exit(EXIT_USAGE)


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        refuse(f"{message}; see --help")


def number(option: str, word: str, limit: int) -> int:
    if word.lstrip("0") not in map(str, range(1, limit + 1)):
        refuse(f"{option} takes a number from 1 to {limit}, not '{word}'")
    return int(word.lstrip("0"))


def parse_options() -> argparse.Namespace:
    parser = Parser(add_help=False)
    parser.add_argument("-h", "--help", action="store_true")
    for flag in "alloc footprint instructions json list mbufs no-count replay version".split():
        parser.add_argument(f"--{flag}", action="store_true")
    parser.add_argument("--our-devargs", default="")
    parser.add_argument("--stock-devargs", default="")
    parser.add_argument("--page", type=Path)
    parser.add_argument("--profiles", type=Path)
    parser.add_argument("--pairs", default=str(DEFAULT_PAIRS))
    parser.add_argument("--rules", nargs="?", const=str(rules.USUAL_MANY))
    parser.add_argument("--scale", default="1")
    parser.add_argument("names", nargs="*")
    options = parser.parse_intermixed_args()
    options.pairs = number("--pairs", options.pairs, MAX_PAIRS)
    options.scale = number("--scale", options.scale, MAX_SCALE)
    return options


def rule_count(options: argparse.Namespace) -> int:
    """--rules goes only with --json."""
    if any(value and name not in ("rules", "json", "pairs", "scale")
           for name, value in vars(options).items()):
        refuse("--rules goes only with --json")
    return max(number("--rules", options.rules, rules.MOST), rules.LEAST)


def check_options(options: argparse.Namespace) -> None:
    names, other_report = options.names, options.alloc or options.mbufs
    if options.mbufs and names:
        refuse(f"--mbufs takes no case; leave out '{names[0]}'")
    if options.alloc and (options.mbufs or names):
        refuse("--alloc takes neither a case nor --mbufs; run it alone")
    if other_report and (options.footprint or options.page):
        refuse("--alloc and --mbufs take neither --footprint nor --page")
    if options.instructions and (other_report or options.footprint or options.page
                                 or options.no_count):
        refuse("--instructions goes only with cases, devargs, --json, --profiles and --scale")
    if options.replay and (other_report or options.footprint or options.page
                           or options.instructions or options.profiles):
        refuse("--replay goes only with cases, devargs, --json and --pairs")
    if (options.our_devargs or options.stock_devargs) and (other_report or options.page):
        refuse("further devargs go with none of --alloc, --mbufs and --page")
    if options.page and options.footprint and not names:
        refuse("--page needs cases; name some, or leave out --footprint")
    if options.profiles and (other_report or options.no_count):
        refuse("--profiles needs instruction counts; leave out --alloc, --mbufs and --no-count")
    if options.profiles and not os.access(f"{options.profiles}/", os.W_OK):
        refuse(f"--profiles takes a folder that you can write to, not '{options.profiles}'")
    for name in names:
        if name not in CASES:
            refuse(f"there is no case '{name}'; see --list")
        if options.replay and CASES[name].places:
            refuse(f"the key look-up case '{name}' has no replay; leave out --replay")
    try:
        if options.page:
            page.check(options.page)
    except Failure as failure:
        refuse(str(failure))


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    chosen = []
    for name in options.names or ([] if options.footprint else CASES):
        case = CASES[name].scaled(options.scale).with_devargs(options.stock_devargs,
                                                              options.our_devargs)
        if options.replay and case.places:
            continue
        lack = costs.lack(case)
        if lack is None:
            chosen.append(case)
        elif options.names:
            raise Failure(f"case {name} needs {lack}")
        else:
            say(f"leaving out {name}, which needs {lack}")
    return chosen


def replayable(cases: list[Case], required: bool) -> list[Case]:
    """The forwarding cases that have the hugepages for a replay. Says what the others need."""
    forwarding = [case for case in cases if not case.places]
    short = [case for case in forwarding if not costs.has_hugepages(case)]
    if short:
        names = f"{len(short)} cases" if len(short) > 1 else short[0].name
        need = (f"the replay of {names} needs {max(map(costs.hugepages_needed, short))} free "
                f"hugepages of 2 MiB, and there are {free_hugepages()}; as root, raise the number "
                f"in {FREE_HUGEPAGES.with_name('nr_hugepages')}")
        if required:
            raise Failure(need)
        say(f"{need}. This run goes on with the model alone")
    return [case for case in forwarding if case not in short]


def rounded(value: Any) -> Any:
    """For JSON, in which a figure that was not measured is null."""
    if isinstance(value, dict):
        return {key: rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [rounded(item) for item in value]
    if isinstance(value, float):
        return math.floor(value * 1e4 + 0.5) / 1e4 if math.isfinite(value) else None
    return value


def show(options: argparse.Namespace, report: Any, table: str) -> None:
    print(json.dumps(rounded(report), indent=1) if options.json else table, flush=True)


def count_all(cases: list[Case], profiles: Path | None) -> dict[str, costs.Cost]:
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return dict(zip((case.name for case in cases),
                        pool.map(lambda case: costs.count(case, profiles), cases)))


def count_cases(options: argparse.Namespace) -> None:
    counts = count_all(chosen_cases(options), options.profiles)
    show(options, {name: {**dict(zip(costs.SIDES, cost.sides)), "ratio": cost.ratio,
                          "target": cost.target, "meets_target": cost.met}
                   for name, cost in counts.items()}, text.instruction_table(counts))


def measure_cases(options: argparse.Namespace) -> None:
    load = os.getloadavg()[0]
    cases, counts = chosen_cases(options), {}
    replayed = replayable(cases, required=options.replay)
    if cases and not (options.no_count or options.replay):
        say("counting instructions")
        counts = count_all(cases, options.profiles)
    results = []
    for case in cases:
        series = [*(costs.REPLAYS if case in replayed else ()),
                  *(() if options.replay else costs.WITH_MODEL)]
        results.append(costs.measure(case, options.pairs, series, counts.get(case.name)))
    report: dict[str, Any] = {"note": costs.CAVEAT, "cases": [each.as_json() for each in results]}
    tables = [text.table(results)] if results else []
    groups = {}
    if options.footprint or not (options.names or options.replay):
        groups = footprint.measure(options.pairs)
        report["footprint"] = footprint.as_json(groups)
        tables.append(footprint.as_text(groups))
    show(options, report, "\n\n".join(tables))
    if options.page:
        page.update(options.page, results, groups, load)


def run(options: argparse.Namespace) -> None:
    if options.help:
        print(USAGE)
    elif options.version:
        print("mlxring-bench", fact("version"))
    elif options.list:
        for case in CASES.values():
            print(case.name.ljust(max(map(len, CASES))), case.scaled(options.scale).summary)
    elif options.rules is not None:
        show(options, *rules.measure(rule_count(options)))
    else:
        check_options(options)
        if options.alloc or options.mbufs:
            show(options, *(rings.time_allocation() if options.alloc else rings.count_mbufs()))
        else:
            (count_cases if options.instructions else measure_cases)(options)


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        run(parse_options())
    except (Failure, OSError) as failure:
        say(str(failure))
        sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
