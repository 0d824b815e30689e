# SPDX-License-Identifier: BSD-3-Clause

# The driver does not export its checks, so they come in with its objects.
executable('mlxring-info',
        files('main.c', 'map_fetch.c', 'map_legend.c', 'map_print.c', 'survey.c',
                'survey_print.c', 'telemetry_client.c', 'text.c'),
        objects: net_mlxring.extract_all_objects(recursive: true),
        link_with: vector_libs,
        include_directories: '../../drivers/net/mlxring',
        c_args: '-DMLXRING_VERSION="@0@"'.format(meson.project_version()),
        dependencies: [dpdk_sdk, ibverbs, mlx4dv, mlx5dv, mlxring, threads, jansson],
        install: true, install_rpath: rpath['bin'])
