# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'stats.c',
        'telemetry.c',
        'totals.c',
        'xstats.c',
)
