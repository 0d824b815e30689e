# SPDX-License-Identifier: BSD-3-Clause

executable('datapath',
        files('control.c', 'memory.c', 'mlx5_cqes.c', 'receive.c', 'send.c', 'share.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [test_cases, threads])
