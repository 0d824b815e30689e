# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'interrupts.c',
        'pool_budget.c',
        'ptype.c',
        'queues.c',
        'recovery.c',
        'refill.c',
        'rx_setup.c',
        'rx_status.c',
        'rxq.c',
        'scatter.c',
        'share.c',
        'stride_plan.c',
        'strides.c',
        'tx_free.c',
        'tx_orphans.c',
        'tx_plan.c',
        'tx_status.c',
        'txq.c',
        'vlan.c',
)
