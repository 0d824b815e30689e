# SPDX-License-Identifier: BSD-3-Clause

executable('sequence', files('caller.c', 'choice.c', 'devx.c', 'flows.c', 'main.c', 'memory.c',
                'queues.c', 'tables.c'),
        include_directories: '../..',
        dependencies: [ibverbs, mlx5dv])
