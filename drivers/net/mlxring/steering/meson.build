# SPDX-License-Identifier: BSD-3-Clause

sources += files(
        'steer.c',
        '../mlx4/flow.c',
        '../mlx5/flow.c',
)
