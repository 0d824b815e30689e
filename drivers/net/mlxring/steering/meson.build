# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'claims.c',
        'conflicts.c',
        'filters.c',
        'flows.c',
        'interface.c',
        'match.c',
        'rss.c',
        'rules.c',
        'run.c',
        'vf.c',
)
