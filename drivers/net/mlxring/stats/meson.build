# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'inventory.c',
        'stats.c',
        'telemetry.c',
        'xstats.c',
)
