# SPDX-License-Identifier: BSD-3-Clause

libmlxring = shared_library('mlxring',
        files(
                'bitmap.c',
                'fallback.c',
                'first_fit.c',
                'fork_guard.c',
                'geometry.c',
                'heap.c',
                'memory_source.c',
                'policy.c',
                'ring.c',
                'segment.c',
                'slots.c',
                'srq.c',
                'table.c',
                'vacancy_tree.c',
                'walk.c',
        ),
        dependencies: [dpdk, threads],
        link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'version.map',
        link_depends: 'version.map',
        soversion: 0)

mlxring = declare_dependency(link_with: libmlxring, include_directories: '.', dependencies: dpdk)

# A library of its own, so that libmlxring needs nothing but EAL.
libmlxring_verbs = shared_library('mlxring_verbs',
        files('verbs.c', 'verbs_eal.c'),
        dependencies: [mlxring, ibverbs, mlx4dv, mlx5dv, threads],
        link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'verbs.map',
        link_depends: 'verbs.map',
        soversion: 0)

mlxring_verbs = declare_dependency(link_with: libmlxring_verbs, dependencies: [mlxring, ibverbs])
