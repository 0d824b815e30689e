# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'extents.c',
        'keys.c',
        'mr.c',
)
