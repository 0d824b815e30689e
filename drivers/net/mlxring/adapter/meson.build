# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'adapter.c',
        'checks.c',
        'discover.c',
        'privilege.c',
)
