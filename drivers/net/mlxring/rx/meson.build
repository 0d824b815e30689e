# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'interrupts.c',
        'pool_budget.c',
        'ptype.c',
        'recovery.c',
        'refill.c',
        'reset.c',
        'rxq.c',
        'scatter.c',
        'setup.c',
        'share.c',
        'status.c',
        'stride_plan.c',
        'strides.c',
        'vlan.c',
)
