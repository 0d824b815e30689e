# SPDX-License-Identifier: BSD-3-Clause
"""Outside software meets injected faults, and the examples of doc/model/faults.md run."""

import re

import pytest

from model import cx3_script as c
from model import devx_script as d
from model import mlx5_verbs as verbs
from support import harness
from support.puppet import MAC, Puppet

SYNDROMES = [("length", d.LENGTH), ("operation", d.OPERATION), ("protection", d.PROTECTION),
             ("flushed", d.FLUSHED)]
# net_mlx5 dumps each failed queue into /var/log.
PRIVATE_LOGS = ["unshare", "--map-root-user", "--mount", "sh", "-c",
                'mount -t tmpfs none /var/log && exec "$@"', "sh"]


def statuses_after(side, status):
    """Of three WQEs, the second of which fails."""
    return [0, status, 0 if (side, status) == ("rx", d.LENGTH) else d.FLUSHED]


@pytest.mark.parametrize("side", ["rx", "tx"])
@pytest.mark.parametrize("syndrome, status", SYNDROMES)
def test_libmlx4_reports_the_syndrome_and_the_flush(side, syndrome, status):
    three = f"{c.SEND if side == 'tx' else f'inject {c.frame()}'} " * 3
    outcome = c.run(f"{c.START} post q0 3 64 {three} {c.FINISH} state q0 {c.RESET} {c.up('q0')} "
                    f"{c.POST} {c.SEND} {c.FINISH}",
                    faults=[f"{side}-error,at=2,syndrome={syndrome}"])
    assert outcome.values(side, "status") == [*statuses_after(side, status), c.SUCCESS]


@pytest.mark.parametrize("side", ["rx", "tx"])
@pytest.mark.parametrize("syndrome, status", SYNDROMES)
def test_libmlx5_reports_the_syndrome_and_the_flush(side, syndrome, status):
    three = "ibv_send 1 0 " * 3 if side == "tx" else f"ibv_recv 1 3 inject 3 {d.payload(60)}"
    outcome = d.run(f"{verbs.loop(128 if status == d.PROTECTION else 64)} {three} {verbs.POLL} "
                    f"ibv_state 1 {verbs.RESET} {verbs.up(1)} ibv_send 1 0 {verbs.POLL}",
                    faults=[f"{side}-error,at=2,syndrome={syndrome}"])
    assert outcome.values("wc", "status") == [*statuses_after(side, status), 0]


def numbered(first, count):
    header = bytes.fromhex(MAC.replace(":", "") + "02000000009988b5")
    return [header + serial.to_bytes(2, "big") * 25 for serial in range(first, first + count)]


# Its vector code finishes a receive recovery only if the flushes end exactly with the CQ's ring
# (mlx5_rx_err_handle() tests the CQE before cq_ci), as those of a new queue do.
@pytest.mark.parametrize("vector, errors", [
    (0, ["rx protection", "tx protection", "rx operation", "tx length", "rx flushed"]),
    (1, ["rx protection", "tx operation"])])
def test_net_mlx5_recovers(vector, errors):
    app = Puppet(harness.STOCK, "cx5", devargs=f"rx_vec_en={vector}", compress="off",
                 eal=[*harness.eal_args(huge=False), *harness.STOCK.load_args])
    app.command = [*PRIVATE_LOGS, *app.command]

    def echo(frames):
        assert app.send(frames) == len(frames)
        return app.frames() + app.frames()

    with app:
        app.run()
        for side, syndrome in map(str.split, errors):
            app.fault(spec=f"{side}-error,syndrome={syndrome}")
            assert echo(numbered(0, 8)) == []
            # It finds a send error in its next burst, and loses that too.
            echo(numbered(8, 8))
            for first in range(0, 600, 60):
                assert echo(numbered(first, 60)) == numbered(first, 60)
        stats, counters = app.stats(), app.fault_counters()
        assert stats["oerrors"] > 0 and counters["error_completions"] == len(errors)
        assert 616 * len(errors) == sum(counters[f"tx_{fate}"]
                                        for fate in ("frames", "failed", "discarded"))


def test_the_examples_in_the_manual(tmp_path):
    manual = (harness.ROOT / "doc/model/faults.md").read_text()
    (tmp_path / "build").symlink_to(harness.BUILD)
    traffic, commands = (harness.run(["sh", "-c", block], cwd=tmp_path).stdout
                         for block in re.findall(r"```sh\n(.*?)```", manual, re.S))
    assert f"It ends with `{traffic.splitlines()[-1]}`" in manual
    assert "FAILED" not in commands
    for verb in ["register", "create a QP", "start the QP", "add a rule"]:
        assert f"cannot {verb}: " in commands
