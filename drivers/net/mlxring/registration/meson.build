# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'keys.c',
        'mr.c',
)
