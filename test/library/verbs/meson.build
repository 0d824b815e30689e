# SPDX-License-Identifier: BSD-3-Clause

executable('allocators', files('allocators.c', 'rig.c'), dependencies: [test_cases, mlxring_verbs])

# Has a main() of its own, which runs before EAL.
executable('plain', files('plain.c', 'rig.c'), dependencies: [test_support, mlxring_verbs])

shared_library('feeder', files('feeder.c'), dependencies: [mlxsim_control, threads])
