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
        'steering.c',
        'tx.c',
        'tx_single.c',
)
