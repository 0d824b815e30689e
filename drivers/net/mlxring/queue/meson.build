# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'dispatch.c',
        'limits.c',
        'queues.c',
        'recovery.c',
)
