# SPDX-License-Identifier: BSD-3-Clause

executable('memory', files('exhaustion.c', 'external.c', 'stale.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [ibverbs, test_cases])

shared_module('inspector', files('inspector.c'), dependencies: [test_support, threads])
