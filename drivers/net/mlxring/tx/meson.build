# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'free.c',
        'orphans.c',
        'plan.c',
        'status.c',
        'txq.c',
)
