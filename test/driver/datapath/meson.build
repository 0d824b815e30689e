# SPDX-License-Identifier: BSD-3-Clause

executable('datapath',
        files('control.c', 'memory.c', 'mlx5_arrays.c', 'mlx5_cqes.c', 'parcel.c', 'receive.c',
                'runs.c', 'send.c', 'share.c'),
        c_args: ['-DALLOW_EXPERIMENTAL_API', '-Wno-missing-field-initializers'],
        dependencies: [test_cases, threads])
