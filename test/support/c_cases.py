# SPDX-License-Identifier: BSD-3-Clause
"""Finds and runs the cases of C programs that use test/support/cases.h."""

import re

from support import harness


def names(*sources):
    """The cases in these files below test/."""
    text = "".join((harness.ROOT / "test" / source).read_text() for source in sources)
    found = re.findall(r"^CASE\((\w+)\)", text, re.MULTILINE)
    assert found
    return found


def run(program, name, argument="", eal=None, **model):
    """Runs one case, on the model if any of its keywords is given, and returns stderr."""
    command = [harness.built(f"test/{program}"), *(eal or harness.eal_args()),
               *harness.MLXRING.load_args, "--", name, argument]
    result = harness.run_on_model(command, **model) if model else harness.run(command)
    assert f"{name} passed" in result.stdout
    return result.stderr
