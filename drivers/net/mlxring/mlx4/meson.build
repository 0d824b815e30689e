# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'allocator.c',
        'caps.c',
        'echo.c',
        'family.c',
        'interrupts.c',
        'objects.c',
        'ptype.c',
        'rq.c',
        'sq.c',
        'steering.c',
        'tx_single.c',
)
