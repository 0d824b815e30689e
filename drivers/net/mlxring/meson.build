# SPDX-License-Identifier: BSD-3-Clause

sources = files(
        'adapter.c',
        'devargs.c',
        'discover.c',
        'log.c',
        'mr.c',
        'netdev.c',
        'port.c',
        'privilege.c',
        'probe.c',
        'rxq.c',
        'stats.c',
        'steer.c',
        'txq.c',
        'mlx5/caps.c',
        'mlx5/cmd.c',
        'mlx5/family.c',
        'mlx5/flow.c',
        'mlx5/ptype.c',
        'mlx5/ring.c',
        'mlx5/rq.c',
        'mlx5/rx.c',
        'mlx5/sq.c',
        'mlx5/tx.c',
)
deps = [dpdk_sdk, ibverbs, mlx5dv, mlxring, threads]
# Rings and mbufs are read and written through several types.
cflags = ['-fno-strict-aliasing']
# For rte_vect_get_max_simd_bitwidth().
cflags += '-DALLOW_EXPERIMENTAL_API'
# Gathering scalar fields into a vector costs more than the stores it saves.
cflags += cc.get_supported_arguments('-fno-tree-slp-vectorize')

vector_libs = []
if host_machine.cpu_family() == 'x86_64'
    cflags += '-DMX_HAVE_AVX2'
    # DPDK's baseline tuning would split each 32-byte access in two.
    avx2 = ['-mavx2'] + cc.get_supported_arguments('-mno-avx256-split-unaligned-load',
            '-mno-avx256-split-unaligned-store')
    vector_libs += static_library('mlxring_avx2', files('mlx5/rx_avx2.c'),
            c_args: cflags + avx2, dependencies: deps, gnu_symbol_visibility: 'hidden')
endif

net_mlxring = shared_library('rte_net_mlxring', sources,
        c_args: cflags, dependencies: deps, link_with: vector_libs,
        gnu_symbol_visibility: 'hidden')
