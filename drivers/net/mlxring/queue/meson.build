# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'placement.c',
        'retry.c',
)
