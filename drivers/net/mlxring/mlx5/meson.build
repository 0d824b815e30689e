# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'caps.c',
        'cmd.c',
        'counters.c',
        'events.c',
        'family.c',
        'objects.c',
        'ptype.c',
        'rq.c',
        'sq.c',
        'steering.c',
        'tx_single.c',
        'umem.c',
)
