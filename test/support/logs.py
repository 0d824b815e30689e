# SPDX-License-Identifier: BSD-3-Clause
"""Picks the messages of the driver, the library and the model out of a program's output."""

import re

DRIVER, LIBRARY = "net_mlxring", "mlxring"


def messages(output, *sources):
    """What these sources have logged, without their prefix. The default source is the driver."""
    return re.findall(rf"\b(?:{'|'.join(sources or [DRIVER])}): (.*)", output)


def assert_messages(output, fragments):
    """The driver has logged one message for each fragment, in that order, and no other."""
    found = messages(output)
    assert len(found) == len(fragments)
    for message, fragment in zip(found, fragments):
        assert fragment in message


def broken_rules(output):
    """The name of the rule in each of the model's reports."""
    return re.findall(r"\bmlxsim: rule broken: ([a-z-]+): \S", output)
