# SPDX-License-Identifier: BSD-3-Clause

# The driver exports no symbol, so its checks come in with its objects.
executable('mlxring-info',
        files('client.c', 'fetch.c', 'legend.c', 'listing.c', 'main.c', 'map.c', 'survey.c', 'text.c'),
        objects: net_mlxring.extract_all_objects(recursive: true),
        link_with: vector_libs,
        include_directories: '../../drivers/net/mlxring',
        c_args: '-DMLXRING_VERSION="@0@"'.format(meson.project_version()),
        dependencies: [dpdk_sdk, ibverbs, mlx4dv, mlx5dv, mlxring, threads, jansson],
        install: true, install_rpath: rpath['bin'])
