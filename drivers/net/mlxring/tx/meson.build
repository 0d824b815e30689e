# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'checksum.c',
        'free.c',
        'inline.c',
        'orphans.c',
        'prepare.c',
        'recovery.c',
        'senders.c',
        'status.c',
        'tunnel.c',
        'txq.c',
)
