# SPDX-License-Identifier: BSD-3-Clause

executable('containers', files('slots.c', 'table.c'), dependencies: [test_cases, mlxring, threads])
