# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'conflicts.c',
        'filters.c',
        'flow.c',
        'flow_parse.c',
        'interface.c',
        'match.c',
        'rss.c',
        'rules.c',
        'vf.c',
)
