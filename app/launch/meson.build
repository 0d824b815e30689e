# SPDX-License-Identifier: BSD-3-Clause

# Each user defines TOOL, the name that starts its messages.
launch = declare_dependency(include_directories: '.', sources: files('launch.c'),
        compile_args: ['-DVERSION="@0@"'.format(meson.project_version()),
                '-DBIN_TO_LIB="@0@"'.format(route['bin_to_lib'])])
