# SPDX-License-Identifier: BSD-3-Clause

executable('memory', files('exhaustion.c', 'external.c', 'pool_walk.c', 'stale.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [ibverbs, test_cases, threads])

shared_module('inspector', files('inspector.c'), dependencies: [test_support, threads])
