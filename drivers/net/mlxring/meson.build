# SPDX-License-Identifier: BSD-3-Clause

sources = []
# From the lowest layer up; see doc/internals/design.md.
foreach folder : ['base', 'memory', 'device', 'queue', 'rx', 'tx', 'steering', 'flow', 'mlx4', 'mlx5',
        'ethdev', 'probe']
    subdir(folder)
endforeach
# These are compiled once for each instruction set.
rx_sources = files('mlx4/rx.c', 'mlx5/rx.c', 'mlx5/rx_hashless.c', 'mlx5/rx_mbuf_strides.c',
        'mlx5/rx_striding.c')
tx_sources = files('tx/free.c', 'mlx4/tx.c', 'mlx5/tx.c', 'mlx5/tx_each.c', 'mlx5/tx_inline.c',
        'mlx5/tx_timed.c')
deps = [dpdk_sdk, ibverbs, mlx4dv, mlx5dv, mlxring, threads]
# Rings and mbufs are read and written through several types.
cflags = ['-fno-strict-aliasing']
# For rte_vect_get_max_simd_bitwidth().
cflags += '-DALLOW_EXPERIMENTAL_API'
# Gathering scalar fields into a vector costs more than the stores it saves.
cflags += cc.get_supported_arguments('-fno-tree-slp-vectorize')
# Only functions that are always inlined take aligned structs by value, so no ABI is at stake.
cflags += cc.get_supported_arguments('-Wno-psabi')

vector_libs = []
if host_machine.cpu_family() == 'x86_64'
    cflags += '-DMX_HAVE_AVX2'
    # Every processor with AVX2 runs PREFETCHW, if only as a NOP.
    # DPDK's baseline tuning would split each 32-byte access and copy in two.
    avx2 = ['-mavx2', '-mbmi', '-mbmi2', '-mmovbe', '-mprfchw', '-DMX_BUILD_AVX2']
    avx2 += cc.get_supported_arguments('-mno-avx256-split-unaligned-load', '-mno-avx256-split-unaligned-store',
            '-mmove-max=256', '-mstore-max=256')
    # Otherwise DPDK swaps bytes in assembly, which the compiler cannot hoist or turn into MOVBE.
    avx2 += '-DRTE_FORCE_INTRINSICS'
    vector_libs += static_library('mlxring_avx2', rx_sources, tx_sources,
            c_args: cflags + avx2, dependencies: deps, gnu_symbol_visibility: 'hidden')
endif
if host_machine.cpu_family() == 'aarch64' and host_machine.endian() == 'little'
    cflags += '-DMX_HAVE_NEON'
    vector_libs += static_library('mlxring_neon', rx_sources, c_args: cflags + '-DMX_BUILD_NEON',
            dependencies: deps, gnu_symbol_visibility: 'hidden')
endif

configure_file(output: 'version.h',
        configuration: {'MX_VERSION': '"@0@"'.format(meson.project_version())})

net_mlxring = shared_library('rte_net_mlxring', sources, rx_sources, tx_sources,
        c_args: cflags, dependencies: deps, link_with: vector_libs,
        gnu_symbol_visibility: 'hidden', install: true, install_rpath: rpath['lib'])
static_library('rte_net_mlxring', objects: net_mlxring.extract_all_objects(recursive: true),
        link_whole: vector_libs, install: true)

install_headers('ethdev/rte_pmd_mlxring.h')

front_end = files('probe/front_end.c')
net_mlxring_pci = shared_library('rte_net_mlxring_pci', front_end,
        c_args: cflags, dependencies: [deps, dpdk_buses], link_with: net_mlxring,
        gnu_symbol_visibility: 'hidden', install: true, install_rpath: rpath['lib'])
static_library('rte_net_mlxring_pci', objects: net_mlxring_pci.extract_objects(front_end),
        install: true)

# A link, so that a program which also names the driver with -d gets one copy.
if get_option('autoload')
    install_symlink('librte_net_mlxring.so', pointing_to: lib_dir / 'librte_net_mlxring.so',
            install_dir: cc.get_define('RTE_EAL_PMD_PATH', dependencies: dpdk).strip('"'))
endif
