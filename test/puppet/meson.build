# SPDX-License-Identifier: BSD-3-Clause

executable('puppet', files('main.c', 'cqes.c', 'faults.c', 'flood.c', 'held.c', 'identity.c',
                'link.c', 'packets.c', 'ports.c', 'queues.c', 'steering.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [test_support, jansson, threads])
