# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'caps.c',
        'cmd.c',
        'events.c',
        'family.c',
        'ptype.c',
        'ring.c',
        'rq.c',
        'rx_striding.c',
        'sq.c',
        'tx.c',
        'tx_single.c',
)

sources += files(
        '../queue/interrupts.c',
        '../queue/pool_budget.c',
        '../queue/recovery.c',
        '../queue/rx_setup.c',
        '../queue/rx_status.c',
        '../queue/scatter.c',
        '../queue/tx_free.c',
        '../queue/stride_plan.c',
        '../queue/strides.c',
        '../queue/tx_orphans.c',
        '../queue/tx_plan.c',
        '../queue/tx_status.c',
        '../queue/vlan.c',
)
