# SPDX-License-Identifier: BSD-3-Clause
"""What the tests of injected faults share."""

from model import devx_script as d

TOTALS = "counters faults"
CATASTROPHIC, LAST_WQE = 0x05, 0x13
QUEUES = ["rq0", "rq1", "sq0", "sq1"]


def listen(flags=0, types=CATASTROPHIC):
    return f"channel {flags} " + " ".join(f"subscribe {queue} {types}" for queue in QUEUES)


def devx_events(script):
    return [line.split() for line in d.run(script).values("events", "parts")]


def assert_accounted(outcome, offered=None, posted=None):
    plain, faults = outcome.one("counters"), outcome.one("faults")
    assert offered in (None, plain.rx_frames + plain.rx_no_buffer + plain.rx_no_rule +
                       faults.rx_failed + faults.rx_lost)
    assert posted in (None, plain.tx_frames + plain.tx_link_down + faults.tx_failed +
                      faults.tx_discarded)
