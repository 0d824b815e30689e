# SPDX-License-Identifier: BSD-3-Clause
"""Parts of devx scripts that use verbs queues."""

RESET, INIT, RTR, RTS, SQE, ERROR = 0, 1, 2, 3, 5, 6
NORMAL, ALL_DEFAULT, MC_DEFAULT = 0, 1, 2
POLL = "step ibv_poll"
QP = "ibv_qp 32 32 2 200"


def up(qp):
    return " ".join(f"ibv_state {qp} {state}" for state in (INIT, RTR, RTS))


def loop(cqe_size=64):
    """A CQ, a QP and a rule for all frames: objects 0 to 2."""
    return f"open ibv_cq 100 {cqe_size} {QP} {up(1)} ibv_flow 1 {NORMAL} 0 0 0 0"
