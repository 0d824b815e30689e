# SPDX-License-Identifier: BSD-3-Clause
"""--mbufs and --alloc. Each function measures, and returns its report as JSON and as text."""

from typing import Any

from . import launch
from .costs import quartile

RING_KINDS = [("mlx5", "cx5", "private"), ("mlx5", "cx5", "cyclic"), ("mlx5", "cx5", "list"),
              ("mlx4", "cx3", "private"), ("mlx4", "cx3", "list")]

# Among ten times the rings, replacing one may take this many times as long.
ALLOCATION_TARGET = 1.5


def count_mbufs() -> tuple[Any, str]:
    """How many mbufs a set of ports takes from its pool, with private and with shared Rx rings."""
    rings: list[dict[str, Any]] = []
    for family, nic, kind in RING_KINDS:
        census = launch.run(f"counting the mbufs of {family}-{kind}",
                            [*launch.on_model("--nic", nic), *launch.worker("census", kind)])
        rings.append({"name": f"{family}-{kind}", **census.pop("counts")})
    return {**census, "rings": rings}, "\n".join([
        f"mbufs that {census['ports']} ports take from their pool, "
        f"each with one Rx queue of {census['descriptors']} descriptors",
        "",
        "Rx rings       started     MiB   after traffic   closed",
        *(f"{row['name']:14}{row['started']:8}{row['started'] * row['mbuf_bytes'] / 2**20:8.1f}"
          f"{row['after_traffic']:16}{row['closed']:9}" for row in rings)])


def time_allocation() -> tuple[Any, str]:
    """The time to replace a ring, among few and among many live ones."""
    heaps = launch.run("timing ring allocation", [*launch.on_model(), *launch.worker("churn")])
    ratios = [many / few for few, many in zip(*(heap["nanoseconds"] for heap in heaps))]
    low, ratio, high = (quartile(ratios, which) for which in (1, 2, 3))
    rows = [{**heap, "nanoseconds": round(quartile(heap["nanoseconds"]))} for heap in heaps]
    return {"populations": rows, "ratio": ratio, "target": ALLOCATION_TARGET}, "\n".join([
        "live rings   segments   ns to destroy and create one",
        *(f"{row['rings']:10} {row['segments']:10} {row['nanoseconds']:10}" for row in rows),
        f"ratio {ratio:.2f} (quartiles {low:.2f} to {high:.2f}); target: at most "
        f"{ALLOCATION_TARGET:.2f}: {'met' if ratio <= ALLOCATION_TARGET else 'missed'}"])
