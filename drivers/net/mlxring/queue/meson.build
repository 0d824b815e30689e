# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'queues.c',
        'recovery.c',
)
