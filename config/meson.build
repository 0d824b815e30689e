# SPDX-License-Identifier: BSD-3-Clause

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wundef',
        '-Wwrite-strings', language: 'c')

threads = dependency('threads')
dl = cc.find_library('dl', required: false)
dpdk = dependency('libdpdk')
ibverbs = dependency('libibverbs')
mlx5dv = dependency('libmlx5')

sdk_dirs = []
foreach dir : ['lib/ethdev', 'lib/eal/include', 'drivers/bus/vdev']
    sdk_dirs += '-idirafter' + get_option('dpdk_sdk') / dir
endforeach
dpdk_sdk = declare_dependency(compile_args: ['-DALLOW_INTERNAL_API'] + sdk_dirs,
        dependencies: [dpdk, cc.find_library('rte_bus_vdev')])
