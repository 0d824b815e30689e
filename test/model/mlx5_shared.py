# SPDX-License-Identifier: BSD-3-Clause
"""Parts of devx scripts in which two RQs share one RMP and one CQ."""

from model.devx_script import MACS, READY, RULES

KINDS = ["cyclic", "list"]
POLL = "step poll rx_cq"


def start(kind):
    return f"share {kind} {READY} {RULES['rq0']} {RULES['rq1']}"


def chain(*indexes):
    """Posts all but the last, each linked to the one after it."""
    return " ".join(f"link {a} {b}" for a, b in zip(indexes, indexes[1:]))


def post(kind, count):
    return f"post rmp {count} 1024 0" if kind == "cyclic" else chain(*range(count + 1))


def frame(queue, serial=0):
    return MACS[queue] + f"{serial:02x}" * (54 + serial)


def inject(*queues):
    return " ".join(f"inject 1 {frame(queue, n)}" for n, queue in enumerate(queues))


def wqes(outcome):
    return outcome.values("rx_cq", "wqe")
