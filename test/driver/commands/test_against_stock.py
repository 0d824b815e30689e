# SPDX-License-Identifier: BSD-3-Clause
"""What this driver asks of the kernel and the firmware, against what the stock drivers ask."""

import pytest

from driver.commands import comparison
from driver.commands.configurations import CONFIGURATIONS
from driver.commands.differences import LISTED
from support import harness, recordings
from support.puppet import Puppet


def commands_of(driver, nic, devargs, steps, file):
    with Puppet(driver, nic, devargs=devargs, record=file) as app:
        probing = len(recordings.read(file))
        steps(app)
        app.stop()
        app.remove()
    calls = recordings.read(file)
    return comparison.without_trials(comparison.normalise(calls), probing)


@pytest.mark.parametrize("family", CONFIGURATIONS)
def test_commands_differ_only_as_listed(family, tmp_path):
    tests = {key: test for listed in LISTED[family] for key, test in listed.fields.items()}

    def key_of(difference):
        return f"{difference.command}: {difference.field}"

    def is_listed(difference):
        test = tests.get(key_of(difference))
        return test is not None and test(difference.stock, difference.ours)

    unlisted, seen = [], set()
    for nic, devargs, steps in CONFIGURATIONS[family]:
        stock, ours = (commands_of(driver, nic, devargs, steps, tmp_path / "calls")
                       for driver in (harness.STOCK, harness.MLXRING))
        for difference in comparison.differences(stock, ours, is_listed):
            if is_listed(difference):
                seen.add(key_of(difference))
            else:
                unlisted.append(f"{difference} in {steps.__name__} on {nic} {devargs}")
    assert not unlisted, "\n".join(sorted(unlisted))
    assert sorted(set(tests) - seen) == [], "these are listed, but no longer differ"
