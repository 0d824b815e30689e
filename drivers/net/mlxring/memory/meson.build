# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'device_memory.c',
        'extents.c',
        'index.c',
        'keys.c',
        'mappings.c',
        'mr.c',
        'pool_walk.c',
        'regions.c',
        'stride_pool.c',
)
