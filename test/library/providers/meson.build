# SPDX-License-Identifier: BSD-3-Clause

executable('providers', files('mlx4.c', 'mlx5.c', 'placement.c', 'provider.c'),
        dependencies: [test_cases, mlxring, ibverbs, mlx4dv, mlx5dv])
