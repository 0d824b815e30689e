# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'family.c',
        'interrupts.c',
        'ptype.c',
        'ring.c',
        'rq.c',
        'sq.c',
        'steering.c',
        'tx.c',
        'tx_single.c',
)
