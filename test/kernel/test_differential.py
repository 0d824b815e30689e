# SPDX-License-Identifier: BSD-3-Clause
"""The imitated kernel against Linux, on many sequences of calls."""

import pytest

from kernel import differential
from kernel.guest import KERNELS, PAIR, Guest, needs_x86
from stress.sanitized import SEED
from support import harness

pytestmark = [needs_x86, pytest.mark.long]

SEEDS = max(int(300 * harness.LONG_SHARE), 100)


@pytest.mark.parametrize("kernel", KERNELS)
def test_the_results_are_the_same(kernel):
    with Guest(kernel, **PAIR) as guest:
        seen = differential.compare(guest, SEED, SEEDS)
    calls = {call for call, _ in seen}
    assert calls == {call for call, outcome in seen if outcome == "ok"}
    for wanted in [("reg_mr", "EPERM"), ("reg_mr", "ENOMEM"), ("reg_mr", "EFAULT"),
                   ("umem_reg", "ENOMEM"), ("create_cq", "ENOMEM"), ("create_qp", "EPERM"),
                   ("create_flow", "EPERM"), ("destroy", "EBUSY"), ("devx_rq", "EREMOTEIO")]:
        assert seen[wanted] > 0, wanted
