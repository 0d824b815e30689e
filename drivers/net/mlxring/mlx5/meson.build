# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'caps.c',
        'cmd.c',
        'counted.c',
        'counters.c',
        'entries.c',
        'events.c',
        'family.c',
        'layout.c',
        'objects.c',
        'ptype.c',
        'root.c',
        'rq.c',
        'rule_caps.c',
        'rule_objects.c',
        'sq.c',
        'steering.c',
        'tables.c',
        'targets.c',
        'tx_single.c',
        'umem.c',
)
