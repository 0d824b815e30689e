# SPDX-License-Identifier: BSD-3-Clause

executable('walk',
        files('cable.c', 'configure.c', 'errand.c', 'filters.c', 'getters.c', 'hairpin.c', 'history.c',
                'inject.c', 'kept.c', 'ledger.c', 'life.c', 'main.c', 'order.c', 'pacing.c',
                'packet.c', 'physical.c', 'pools.c', 'queues.c', 'receive.c', 'ring.c', 'route.c',
                'rules.c', 'secondary.c', 'send.c', 'stream.c'),
        c_args: ['-DALLOW_EXPERIMENTAL_API', '-fno-strict-aliasing'], dependencies: test_cases,
        override_options: ['optimization=1'])

executable('shortened', files('shortened.c'), c_args: '-DALLOW_EXPERIMENTAL_API',
        dependencies: test_cases)
