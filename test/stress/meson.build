# SPDX-License-Identifier: BSD-3-Clause

# config/sanitize.sh builds these. The driver and libmlxring are linked in, so that their
# allocations can be wrapped and their internal functions called.
wrapped = []
foreach name : ['calloc', 'malloc', 'rte_free', 'rte_malloc', 'rte_malloc_socket',
        'rte_memzone_reserve_bounded', 'rte_zmalloc', 'rte_zmalloc_socket']
    wrapped += '-Wl,--wrap=' + name
endforeach
inside_driver = declare_dependency(
        link_whole: static_library('inside_driver', files('allocations.c', 'small_pages.c'),
                objects: [net_mlxring.extract_all_objects(recursive: true),
                        libmlxring.extract_all_objects(recursive: true)],
                dependencies: dpdk, build_by_default: false),
        link_with: vector_libs, link_args: wrapped,
        compile_args: ['-DALLOW_EXPERIMENTAL_API', '-fno-strict-aliasing'],
        include_directories: include_directories('../../drivers/net/mlxring', '../../lib/mlxring'),
        dependencies: [dpdk_sdk, ibverbs, mlx4dv, mlx5dv, threads])

stress_rig = declare_dependency(
        link_with: static_library('stress_rig', files('ledger.c', 'rig.c'),
                include_directories: '../../lib/mlxring', dependencies: test_support,
                build_by_default: false),
        dependencies: [inside_driver, test_cases])

executable('stress',
        files('calls.c', 'errors.c', 'poisoning.c', 'sending.c', 'shortage.c', 'wrap.c'),
        dependencies: stress_rig, build_by_default: false)
executable('threads', files('rule_threads.c', 'threads.c'), dependencies: stress_rig,
        build_by_default: false)

subdir('fuzz')
subdir('walk')
