# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'ipc.c',
        'primary.c',
        'secondary.c',
        'secondary_ops.c',
)
