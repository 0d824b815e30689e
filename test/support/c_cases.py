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


def command(program, name, argument="", eal=None, build=harness.PLAIN):
    """The command line of one case. The program's path counts from test/."""
    return [build.file(f"test/{program}"), *(eal or harness.eal_args()), *build.eal_options,
            *harness.MLXRING.load_args, "--", name, argument]


def run(program, name, argument="", eal=None, build=harness.PLAIN, env=None, **model):
    """Runs one case, and returns stderr. With keywords of harness.on_model(), it runs there."""
    line = command(program, name, argument, eal, build)
    result = harness.run(harness.on_model(line, **model) if model else line, env=env, build=build)
    assert f"{name} passed" in result.stdout
    return result.stderr
