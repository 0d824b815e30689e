# SPDX-License-Identifier: BSD-3-Clause
"""The report of a run on hardware, in Markdown."""

import collections
import os
import re
import subprocess
from pathlib import Path

from support import harness

DRIVERS = [harness.MLXRING.name, harness.STOCK.name]
LOG_LINES = 60


def first_line(*command):
    try:
        output = subprocess.run(command, capture_output=True, text=True).stdout
    except OSError:
        output = ""
    return (output.splitlines() or ["unknown"])[0]


def versions():
    commit = first_line("git", "-C", harness.ROOT, "describe", "--always", "--dirty")
    release = first_line(harness.BUILD / "app/info/mlxring-info", "--version").split()[-1]
    return {
        "mlxring": f"{release}, commit {commit}",
        "DPDK": first_line("pkg-config", "--modversion", "libdpdk"),
        # libibverbs 1.14.44.0 is that of rdma-core 44.0.
        "rdma-core": first_line("pkg-config", "--modversion", "libibverbs").split(".", 2)[-1],
        "Kernel": f"{os.uname().release} on {os.uname().machine}",
        "Memory": "hugepages" if harness.have_hugepages() else "--no-huge",
    }


class Report:
    def __init__(self, ends, selection):
        self.facts = {**versions(), **{end.name: end.describe() for end in ends},
                      "Tests": selection}
        if any("board MLXSIM" in self.facts[end.name] for end in ends):
            self.facts["Device"] = "the model mlxsim, not an adapter"
        self.addresses = [end.state["address"] for end in ends]
        self.results = collections.defaultdict(dict)
        self.logs = []
        self.obstacle = None  # what kept tests from running

    def add(self, test, driver, result, reason="", log=""):
        if self.results[test].get(driver) == "FAILED":
            return
        self.results[test][driver] = f"{result}: {reason}" if result == "skipped" else result
        if result == "FAILED" or log:
            lines = [line[:400] for line in [*reason.splitlines()[-LOG_LINES:], "",
                                             *log.splitlines()[-LOG_LINES:]]]
            self.logs += [f"## {test} with {driver}", "", "```", *lines, "```", ""]

    def count(self, driver, result):
        return sum(row.get(driver, "").startswith(result) for row in self.results.values())

    @property
    def passed(self):
        """The stock driver is there for comparison only."""
        return (not self.obstacle and self.count(DRIVERS[0], "passed") > 0
                and self.count(DRIVERS[0], "FAILED") == 0)

    def summary(self):
        counts = ["{}: {} passed, {} failed, {} skipped.".format(
            driver, *(self.count(driver, result) for result in ("passed", "FAILED", "skipped")))
            for driver in DRIVERS]
        return " ".join(filter(None, ["PASSED." if self.passed else "FAILED.", self.obstacle,
                                      *counts]))

    def anonymous(self, text):
        for folder, name in (harness.BUILD, "build"), (harness.ROOT, "."), (Path.home(), "~"):
            text = re.sub(rf"{re.escape(str(folder))}(?=[/\s])", name, text)
        for address in self.addresses:
            text = re.sub(address.replace(":", ":?"), "MAC", text, flags=re.IGNORECASE)
        return text

    def __str__(self):
        rows = [f"| {test} | " + " | ".join(row.get(driver, "") for driver in DRIVERS) + " |"
                for test, row in self.results.items()]
        return self.anonymous("\n".join([
            "# mlxring hardware report", "", self.summary(), "",
            *(f"- {name}: {value}" for name, value in self.facts.items()), "",
            f"| Test | {' | '.join(DRIVERS)} |", "|---|---|---|", *rows, "", *self.logs]))


def results(report):
    """Reads the text of a report back: for each test, the results with both drivers."""
    return {test: (ours, stock) for test, ours, stock in
            re.findall(r"^\| (.+?) \| (.*?) \| (.*?) \|$", report, re.MULTILINE)[1:]}
