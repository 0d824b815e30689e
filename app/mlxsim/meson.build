# SPDX-License-Identifier: BSD-3-Clause

mlxsim = executable('mlxsim', 'cables.c', 'launcher.c', 'main.c', 'namespace.c', 'options.c',
        c_args: ['-DVERSION="@0@"'.format(meson.project_version()),
                '-DBIN_TO_LIB="@0@"'.format(route['bin_to_lib'])],
        dependencies: mlxsim_setup,
        install: true)
