# SPDX-License-Identifier: BSD-3-Clause
"""Runs the program in sequence/ on the imitated kernel and on Linux, and compares the results."""

import collections
import itertools
import re

from support import harness

STEPS = 170
# The imitation follows Linux 6.1. These turn its lines into those of a later series.
LATER = {"6.12": [
    (r"(devx_eqn .*) ENOENT", r"\1 EINVAL"),  # a vector that does not exist
    (r"(reg_mr .* access=0x40(?! iova_shift=0x8)\b.*) EINVAL", r"\1 EOPNOTSUPP"),  # on demand
    (r"max_qp_wr=0x8000", "max_qp_wr=0x2000"),
]}


def by_seed(output):
    return {seed: list(lines) for seed, lines in
            itertools.groupby(output.splitlines(), lambda line: line.split()[0])}


def compare(guest, first_seed, seeds):
    """Returns how often each call had each outcome."""
    command = [harness.built("test/kernel/sequence/sequence"), first_seed, seeds, STEPS]
    result = harness.run_on_model(command, check=False, step=True, nics=["cx5", "cx5"], wire="pair")
    assert result.returncode in (0, harness.EXIT_RULE_BROKEN)
    for pattern, replacement in LATER.get(guest.kernel, []):
        result.stdout = re.sub(pattern, replacement, result.stdout)
    imitated = by_seed(result.stdout)
    real = by_seed(guest.run(command, may_break_rules=True).stdout)
    assert len(imitated) == len(real) == seeds
    # After a sequence's first difference, the two sides may have different objects.
    differences = [next((f"imitated: {ours}\n    real: {theirs}" for ours, theirs in
                         itertools.zip_longest(imitated[seed], real[seed]) if ours != theirs), None)
                   for seed in real]
    assert not any(differences), "\n".join(filter(None, differences))
    return collections.Counter((line.split()[2], line.rpartition(" -> ")[2].split()[0])
                               for lines in real.values() for line in lines if " -> " in line)
