# SPDX-License-Identifier: BSD-3-Clause

executable('puppet',
        files('main.c', 'buffers.c', 'cqes.c', 'driver_state.c', 'events.c', 'faults.c', 'flood.c', 'hairpin.c', 'held.c',
                'identity.c', 'link.c', 'packets.c', 'poison.c', 'pools.c', 'ports.c', 'queues.c',
                'flows.c', 'gpu.c', 'steering.c', 'time.c', 'xstats.c'),
        c_args: ['-DALLOW_EXPERIMENTAL_API', '-fno-strict-aliasing'],
        include_directories: include_directories('../../../drivers/net/mlxring', '../../../lib/mlxring'),
        dependencies: [few_plugins, test_support, dpdk_sdk, ibverbs, jansson, threads])
