# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'caps.c',
        'cmd.c',
        'events.c',
        'family.c',
        'flow.c',
        'ptype.c',
        'ring.c',
        'rq.c',
        'rx_striding.c',
        'sq.c',
        'tx.c',
        'tx_single.c',
)
