# SPDX-License-Identifier: BSD-3-Clause

executable('situations', files('../driver/fixture.c', 'lifetimes.c', 'pools.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: test_cases)
