# SPDX-License-Identifier: BSD-3-Clause

executable('devx', files('devx.c', 'devx_library.c', 'devx_library_traffic.c',
                'devx_objects.c', 'devx_traffic.c'),
        dependencies: [ibverbs, mlx5dv, mlxsim_control])
