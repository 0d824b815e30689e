# SPDX-License-Identifier: BSD-3-Clause

executable('pitfalls', files('lifetimes.c', 'pools.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: test_cases)
