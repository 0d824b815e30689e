# SPDX-License-Identifier: BSD-3-Clause

executable('heap',
        files('first_fit.c', 'heap.c', 'maps.c', 'pages.c', 'policies.c', 'rings.c', 'srq.c'),
        dependencies: [test_cases, mlxring, threads])
