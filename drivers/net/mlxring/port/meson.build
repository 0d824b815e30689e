# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'events.c',
        'link.c',
        'netdev.c',
        'port.c',
)
