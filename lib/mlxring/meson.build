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
        soversion: 0, install: true)

mlxring = declare_dependency(link_with: libmlxring, include_directories: '.', dependencies: dpdk)

# A library of its own, so that libmlxring needs nothing but EAL.
libmlxring_verbs = shared_library('mlxring_verbs',
        files('verbs.c', 'verbs_eal.c'),
        dependencies: [mlxring, ibverbs, mlx4dv, mlx5dv, threads],
        link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'verbs.map',
        link_depends: 'verbs.map',
        soversion: 0, install: true, install_rpath: rpath['lib'])

mlxring_verbs = declare_dependency(link_with: libmlxring_verbs, dependencies: [mlxring, ibverbs])

prelink = find_program('../../config/prelink.sh')
foreach map, library : {'version.map': libmlxring, 'verbs.map': libmlxring_verbs}
    joined = custom_target(output: library.name() + '.o',
            input: [map, library.extract_all_objects(recursive: true)],
            command: [prelink, '@OUTPUT@', '@INPUT@', '--', cc.cmd_array()])
    static_library(library.name(), joined, install: true)
endforeach
install_headers('mlxring.h', 'mlxring_slots.h', 'mlxring_srq.h', 'mlxring_table.h',
        'mlxring_verbs.h')
