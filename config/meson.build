# SPDX-License-Identifier: BSD-3-Clause

cc = meson.get_compiler('c')
add_project_arguments('-D_GNU_SOURCE', '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wundef',
        '-Wwrite-strings', language: 'c')

jansson = dependency('jansson')
threads = dependency('threads')
dl = cc.find_library('dl', required: false)
dpdk = dependency('libdpdk')
ibverbs = dependency('libibverbs')
mlx4dv = dependency('libmlx4')
mlx5dv = dependency('libmlx5')

# The newest part of rdma-core that the driver uses. pkg-config knows only the libraries' versions.
if not cc.has_header_symbol('infiniband/mlx5dv.h', 'MLX5DV_UMEM_MASK_DMABUF', dependencies: mlx5dv)
    error('rdma-core is too old: the driver needs release 43 or later. '
            + 'Install one, or set PKG_CONFIG_PATH to use one.')
endif

# doc/guide/versions.md says what ran on each.
tested_releases = ['22.11', '24.11', '26.07']
dpdk_release = '.'.join(dpdk.version().split('.')[0], dpdk.version().split('.')[1])
release_remedy = 'Set PKG_CONFIG_PATH to use one of @0@.'.format(', '.join(tested_releases))
if dpdk_release.version_compare('< ' + tested_releases[0])
    error('DPDK @0@ is too old: the driver needs @1@ or later. @2@'.format(
            dpdk_release, tested_releases[0], release_remedy))
elif dpdk_release not in tested_releases
    warning('DPDK @0@ is untested: run test/run.sh before you rely on this build. @1@'.format(
            dpdk_release, release_remedy))
endif

# A driver needs headers that DPDK installs only on request. Take them from -Ddpdk_sdk, else from
# beside the library's own headers, else from where setup.sh puts them.
fs = import('fs')
sdk_remedy = ('Run config/setup.sh -Ddpdk_sdk= to take them from Debian\'s source package, or '
        + 'set -Ddpdk_sdk to a source tree of DPDK ' + dpdk_release + '.')
sdk_args = []

sdk_dir = get_option('dpdk_sdk')
if sdk_dir == '' and not cc.has_header('ethdev_driver.h', dependencies: dpdk)
    sdk_dir = meson.project_build_root() / 'dpdk-sdk'
endif

if sdk_dir != ''
    sdk_dir = meson.project_source_root() / sdk_dir
    # The folder itself for installed headers, the others for a source tree.
    foreach dir : ['.', 'lib/ethdev', 'lib/eal/include', 'drivers/bus/auxiliary', 'drivers/bus/pci',
            'drivers/bus/vdev']
        if fs.is_dir(sdk_dir / dir)
            sdk_args += '-idirafter' + sdk_dir / dir
        endif
    endforeach
    foreach header : ['ethdev_driver.h', 'ethdev_vdev.h', 'dev_driver.h', 'bus_vdev_driver.h',
            'bus_pci_driver.h', 'bus_auxiliary_driver.h']
        if not cc.has_header(header, args: sdk_args, dependencies: dpdk)
            error('DPDK\'s driver headers are not in @0@ (no @1@). @2@'.format(
                    sdk_dir, header, sdk_remedy))
        endif
    endforeach

    # Headers of another release compile without a warning, and the driver then crashes.
    sdk_release = run_command(find_program('sdk-release.sh'), sdk_dir, check: true).stdout().strip()
    if sdk_release == ''
        error(('Cannot tell the release of the driver headers in @0@: it has neither VERSION nor '
                + 'rte_build_config.h. @1@').format(sdk_dir, sdk_remedy))
    elif sdk_release != dpdk_release
        error('The driver headers in @0@ are from DPDK @1@, but the library is @2@. @3@'.format(
                sdk_dir, sdk_release, dpdk_release, sdk_remedy))
    endif
endif

dpdk_sdk = declare_dependency(compile_args: ['-DALLOW_INTERNAL_API'] + sdk_args,
        dependencies: [dpdk, cc.find_library('rte_bus_vdev', dirs: dpdk.get_variable('libdir'))])
dpdk_buses = []
foreach bus : ['auxiliary', 'pci']
    dpdk_buses += cc.find_library('rte_bus_' + bus, dirs: dpdk.get_variable('libdir'))
endforeach
