# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'adapter.c',
        'clock.c',
        'context.c',
        'esxi.c',
        'totals.c',
)
