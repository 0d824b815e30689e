# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'filters.c',
        'flow.c',
        'match.c',
        'parse.c',
        'rss.c',
        'rules.c',
)
