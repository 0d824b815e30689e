# SPDX-License-Identifier: BSD-3-Clause
"""Each tool's man page agrees with its --help."""

import re

import pytest

from support import harness

TOOLS = {"mlxsim": "app/mlxsim", "mlxring-info": "app/info", "mlxring-bench": "app/bench",
         "mlxring-run": "app/run"}
every_tool = pytest.mark.parametrize("tool", TOOLS)


def help_text(tool):
    return harness.run([harness.built(f"{TOOLS[tool]}/{tool}"), "--help"]).stdout


def entries(tool):
    """The words in the headings of the page's tagged paragraphs."""
    source = (harness.ROOT / f"man/{tool}.1").read_text()
    headings = " ".join(re.findall(r"^\.TP\n(.*)", source, re.M))
    return set(re.findall(r"[\w-]+", re.sub(r"\\f.", " ", headings).replace(r"\-", "-")))


def test_every_tool_has_a_page():
    assert {page.stem for page in harness.ROOT.glob("man/*.1")} == set(TOOLS)


@every_tool
def test_the_page_explains_exactly_the_options_of_the_help(tool):
    text = help_text(tool)
    shown = {*re.findall(r"--[a-z][\w-]*", text), *re.findall(r"^ +(-\w),", text, re.M)}
    assert {word for word in entries(tool) if word.startswith("-")} == shown


def test_mlxsims_page_explains_every_adapter_sub_option_and_fault():
    text = help_text("mlxsim")
    models = {model for line in re.findall(r"--nic ([\w|]+)", text) for model in line.split("|")}
    terms = re.findall(r"^ {8}(\S.*?)(?:  |$)", text, re.M)
    words = {word.split("=")[0] for term in terms for word in term.split(", ")}
    assert "cx3pro" in models and {"no-empw", "ports", "link-flap"} < words
    assert (models | words) - entries("mlxsim") == set()
