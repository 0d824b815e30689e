# SPDX-License-Identifier: BSD-3-Clause
"""Reads the file of mlxsim --record."""

import json


def read(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def name_of(call):
    """Of the firmware or write command in a call, or else of the call."""
    return call.get("command", call["call"])


def named(calls, name):
    return [call for call in calls if name_of(call) == name]
