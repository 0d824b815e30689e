# SPDX-License-Identifier: BSD-3-Clause

mlxsim = executable('mlxsim', 'main.c', 'namespace.c',
        c_args: ['-DVERSION="@0@"'.format(meson.project_version()),
                '-DLIBDIR="@0@"'.format(get_option('libdir'))],
        dependencies: mlxsim_setup,
        install: true)
