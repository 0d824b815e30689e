# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'devargs.c',
        'ipc.c',
        'log.c',
        'netdev.c',
        'privilege.c',
        'rss.c',
        'sysfs.c',
)
