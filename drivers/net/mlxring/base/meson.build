# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'devarg_keys.c',
        'devargs.c',
        'ipc.c',
        'log.c',
        'netdev.c',
        'privilege.c',
        'rss.c',
        'sysfs.c',
)
