# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'checksum.c',
        'headers.c',
        'inline.c',
        'losses.c',
        'orphans.c',
        'prepare.c',
        'recovery.c',
        'run.c',
        'schedule.c',
        'senders.c',
        'setup.c',
        'status.c',
        'tunnel.c',
        'wary.c',
)
