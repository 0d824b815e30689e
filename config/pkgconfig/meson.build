# SPDX-License-Identifier: BSD-3-Clause

# With --static DPDK's flags link its archives, and a shared library of ours would then bring in a
# second EAL. But pkg-config can only add flags for --static, and it adds them after a file's own.
# So, as in DPDK, the usual flags are in an inner file, and the static ones come before them.
pkgconfig = import('pkgconfig')
inner = 'Internal to @0@.pc; do not use it directly'

pkgconfig.generate(name: 'libmlxring-libs', description: inner.format('libmlxring'),
        libraries: ['-Wl,--as-needed', '-L${libdir}', '-lmlxring_verbs', '-lmlxring'])
pkgconfig.generate(name: 'libmlxring', description: 'Ring memory for ConnectX adapters',
        libraries_private: ['-L${libdir}', '-l:libmlxring.a'],
        requires: ['libmlxring-libs', 'libdpdk'])
pkgconfig.generate(name: 'libmlxring_verbs', description: 'Memzone rings for verbs programs',
        libraries_private: ['-L${libdir}', '-l:libmlxring_verbs.a', '-l:libmlxring.a'],
        requires: ['libmlxring-libs', 'libdpdk', 'libmlx4', 'libmlx5', 'libibverbs'])

# No program uses a symbol of the driver, so the linker must be made to keep it. Each step is one
# word, which build systems neither split nor reorder.
pkgconfig.generate(name: 'librte_net_mlxring-libs', description: inner.format('librte_net_mlxring'),
        libraries: '-Wl,--push-state,--no-as-needed,-L${libdir},-lrte_net_mlxring,--pop-state',
        libraries_private: '-Wl,--no-whole-archive,-lmlxring,--pop-state')
pkgconfig.generate(name: 'librte_net_mlxring', description: 'DPDK with the net_mlxring driver',
        libraries_private: '-Wl,--push-state,-Bstatic,--whole-archive',
        requires: ['librte_net_mlxring-libs', 'libdpdk'],
        requires_private: ['libmlx4', 'libmlx5', 'libibverbs'])

pkgconfig.generate(name: 'librte_net_mlxring_pci-libs',
        description: inner.format('librte_net_mlxring_pci'),
        libraries: '-Wl,--push-state,--no-as-needed,-L${libdir},-lrte_net_mlxring_pci,--pop-state')
pkgconfig.generate(name: 'librte_net_mlxring_pci',
        description: 'DPDK with net_mlxring in place of net_mlx5 and net_mlx4',
        libraries_private: '-Wl,--push-state,-Bstatic,--whole-archive',
        requires: ['librte_net_mlxring_pci-libs', 'librte_net_mlxring-libs', 'libdpdk'],
        requires_private: ['libmlx4', 'libmlx5', 'libibverbs'])

pkgconfig.generate(name: 'mlxsim', description: 'Control of the ConnectX device model',
        libraries: '-ldl')
