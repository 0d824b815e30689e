# SPDX-License-Identifier: BSD-3-Clause
"""Short packets go inside their WQEs, while the SQ has room to spare."""

import random

import pytest

from support import harness
from support.frames import udp, with_tag
from support.ports import OURS, on, ours_on
from support.puppet import Puppet, mbuf

ALWAYS = "txqs_min_inline=0"
NICS = ["cx5", "cx5,no-empw", "cx4lx"]


def inlined(app, frames):
    before = app.model_counters()["tx_inlined"]
    assert app.send(frames) == len(frames)
    assert app.frames() == frames
    return app.model_counters()["tx_inlined"] - before


@pytest.mark.parametrize("cuts", [(), [30]])
def test_a_wqe_that_wraps_has_nothing_of_the_stack_in_its_padding(cuts):
    with Puppet(OURS, "cx5", devargs=ALWAYS) as app:
        app.run(tx_offloads=["MULTI_SEGS"], tx={"descs": 64})
        for _ in range(40):
            assert app.send([mbuf(udp(200), cuts)] * 2, poison_stack=True) == 2
            assert app.frames() == [udp(200)] * 2
        assert app.model_counters()["tx_inlined"] == 80 and app.poisoned_sq_words() == 0


@on("cx5")
@pytest.mark.parametrize("queues, expected", [(7, 0), (8, 5)])
def test_inlining_starts_at_eight_queues(driver, nic, queues, expected):
    with Puppet(driver, nic) as app:
        app.run(tx_queues=queues)
        assert inlined(app, [udp(length) for length in (60, 64, 268, 269, 1514, 61)]) + inlined(
            app, [udp(64)]) + inlined(app, [udp(291)]) == expected


@pytest.mark.parametrize("devargs, expected", [
    ("txq_inline_mpw=128", 2), ("txq_inline_mpw=0", 0), ("txq_inline_max=0", 0),
    ("txq_inline_mpw=65535", 4), ("txq_mpw_en=0,txq_inline_max=127", 1)])
def test_the_limits_are_devargs(devargs, expected):
    with Puppet(OURS, "cx5", devargs=f"{ALWAYS},{devargs}") as app:
        app.run()
        assert inlined(app, [udp(length) for length in (64, 128, 129, 900, 1000)]) == expected


@pytest.mark.parametrize("width", [64, 256], ids=["scalar", "vector"])
@pytest.mark.parametrize("devargs", ["", ALWAYS, f"{ALWAYS},txq_inline_max=999,txq_inline_mpw=999"])
@pytest.mark.parametrize("nic", NICS)
def test_random_bursts_meet_the_end_of_the_ring_everywhere(nic, devargs, width):
    rng = random.Random(4)
    eal = [*harness.eal_args(), *OURS.load_args, f"--force-max-simd-bitwidth={width}"]
    frames = [udp(1514)[:length] for length in [*range(18, 100), *range(240, 300), 900, 930, 1514]]
    with Puppet(OURS, nic, devargs=devargs, eal=eal) as app:
        app.run(tx_offloads=["VLAN_INSERT", "MULTI_SEGS"], tx={"descs": 64})
        total = 0
        for _ in range(150):
            tagging = rng.choice([0, 0, 0.3, 1])
            burst = [(frame, rng.random() < tagging)
                     for frame in rng.choices(frames, k=rng.choice([1, 2, 5, 13, 24]))]
            assert app.send([mbuf(frame, [9] * (rng.random() < 0.03), flags=["VLAN"] * tagged,
                                  vlan_tci=len(frame)) for frame, tagged in burst]) == len(burst)
            expected = [with_tag(frame, len(frame)) if tagged else frame for frame, tagged in burst]
            assert app.frames() == expected
            total += sum(map(len, expected))
        assert app.stats()["obytes"] == total
        app.stop()
        assert app.mbufs_in_use() == 0


@ours_on(*NICS)
@pytest.mark.parametrize("burst", [1, 3, 32])
def test_a_stalled_queue_takes_a_packet_for_each_descriptor(driver, nic, burst):
    with Puppet(driver, nic, devargs=ALWAYS) as app:
        app.run(rx={"descs": 1024})
        for _ in range(2):
            before, taken = app.model_counters()["tx_inlined"], 0
            while count := app.send([udp(260)] * burst, step=False):
                taken += count
            app.step()
            assert app.frames() == [udp(260)] * taken
            # Whatever was inlined came on top.
            assert taken >= 256 + 100 and app.model_counters()["tx_inlined"] >= before + 100
