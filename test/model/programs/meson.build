# SPDX-License-Identifier: BSD-3-Clause

executable('devx', files('async.c', 'devx.c', 'devx_dmabuf.c', 'devx_events.c', 'devx_flows.c',
                'devx_import.c',
                'devx_objects.c', 'devx_traffic.c', 'devx_verbs_queues.c', 'devx_verbs_traffic.c',
                'script.c'),
        include_directories: '../..',
        dependencies: [ibverbs, mlx5dv, mlxsim_control])

executable('cx3', files('async.c', 'cx3.c', 'cx3_events.c', 'cx3_objects.c', 'cx3_traffic.c',
                'script.c'),
        dependencies: [ibverbs, mlx4dv, mlxsim_control])

shared_module('counters_at_exit', files('counters_at_exit.c', 'script.c'),
        dependencies: mlxsim_control,
        gnu_symbol_visibility: 'hidden')

executable('pci', 'pci.c', dependencies: [mlxsim_pci, mlxsim_setup, threads])
