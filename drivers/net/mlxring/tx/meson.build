# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'free.c',
        'inline.c',
        'orphans.c',
        'prepare.c',
        'recovery.c',
        'status.c',
        'txq.c',
)
