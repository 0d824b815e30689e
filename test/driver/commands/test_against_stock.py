# SPDX-License-Identifier: BSD-3-Clause
"""What this driver asks of the kernel and the firmware, against what the stock drivers ask."""

import collections

import pytest

from driver.commands import comparison
from driver.commands.configurations import CONFIGURATIONS
from driver.commands.differences import LISTED
from support import harness, recordings, releases
from support.ports import NEWER
from support.puppet import Puppet


def commands_of(driver, nic, devargs, steps, file):
    with Puppet(driver, nic, devargs=devargs, record=file) as app:
        if releases.ignores_own_addresses(driver, nic):
            app.promiscuous(on=False)
        probing = len(recordings.read(file))
        steps(app)
        app.stop()
        app.remove()
    calls = recordings.read(file)
    return comparison.without_trials(comparison.normalise(calls), probing)


def compare(family, configurations, tmp_path):
    """Fails on a difference that is not listed, and returns the listed ones that did not show."""
    tests = collections.defaultdict(list)
    for listed in LISTED[family]:
        for key, test in listed.fields.items() if listed.applies else ():
            tests[key].append(test)

    def key_of(difference):
        return f"{difference.command}: {difference.field}"

    def is_listed(difference):
        return any(test(difference.stock, difference.ours)
                   for test in tests.get(key_of(difference), ()))

    unlisted, seen = [], set()
    for nic, devargs, steps in configurations:
        stock, ours = (commands_of(driver, nic, devargs, steps, tmp_path / "calls")
                       for driver in (harness.STOCK, harness.MLXRING))
        for difference in comparison.differences(stock, ours, is_listed):
            if is_listed(difference):
                seen.add(key_of(difference))
            else:
                unlisted.append(f"{difference} in {steps.__name__} on {nic} {devargs}")
    assert not unlisted, "\n".join(sorted(unlisted))
    return sorted(set(tests) - seen)


@pytest.mark.parametrize("family", CONFIGURATIONS)
def test_commands_differ_only_as_listed(family, tmp_path):
    assert compare(family, CONFIGURATIONS[family], tmp_path) == [], "these no longer differ"


@pytest.mark.long
@pytest.mark.parametrize("newer", NEWER)
def test_newer_adapters_add_no_difference(newer, tmp_path):
    # A ConnectX-6 Dx keeps the CRC only without decapsulation.
    compare("mlx5", [(nic.replace("cx5", newer), f"decap_en=0,{devargs}".strip(","), steps)
                     for nic, devargs, steps in CONFIGURATIONS["mlx5"] if "cx5" in nic], tmp_path)
