# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'claims.c',
        'conflicts.c',
        'counters.c',
        'filters.c',
        'flows.c',
        'gates.c',
        'hairpin.c',
        'interface.c',
        'lookup.c',
        'match.c',
        'misorder.c',
        'remains.c',
        'rss.c',
        'rules.c',
        'run.c',
        'targets.c',
        'vf.c',
        'vxlan.c',
)
