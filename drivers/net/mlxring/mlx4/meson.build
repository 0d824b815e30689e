# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'family.c',
        'ptype.c',
        'ring.c',
        'rq.c',
        'sq.c',
        'tx.c',
)
