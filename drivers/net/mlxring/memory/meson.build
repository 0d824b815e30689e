# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'extents.c',
        'index.c',
        'keys.c',
        'mr.c',
        'regions.c',
        'stride_pool.c',
)
