# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'events.c',
        'family.c',
        'flow.c',
        'ptype.c',
        'ring.c',
        'rq.c',
        'sq.c',
        'tx.c',
        'tx_single.c',
)
