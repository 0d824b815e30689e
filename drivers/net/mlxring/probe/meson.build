# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'checks.c',
        'discover.c',
        'function.c',
        'port.c',
        'vdev.c',
)
