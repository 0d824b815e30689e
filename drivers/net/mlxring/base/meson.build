# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'devarg_keys.c',
        'devargs.c',
        'ipc.c',
        'link_modes.c',
        'log.c',
        'netdev.c',
        'netlink.c',
        'privilege.c',
        'rss.c',
        'sysfs.c',
)
