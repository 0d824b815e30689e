# SPDX-License-Identifier: BSD-3-Clause

# For programs that observe or step the model. They do not link it.
mlxsim_control = declare_dependency(include_directories: 'include', dependencies: dl)
install_headers('include/mlxsim.h')

# What the launcher shares with the library.
mlxsim_setup = declare_dependency(include_directories: '.',
        sources: files('fault/spec.c', 'setup/capture.c', 'setup/config.c', 'setup/route.c',
                'setup/shared.c', 'setup/sysfs.c'))

mlxsim_sources = files('control.c', 'device.c', 'engine.c', 'fds.c', 'interpose.c', 'object.c',
        'rules.c')
foreach folder : ['uverbs', 'memory', 'queue', 'frame', 'wire', 'fault', 'record', 'mlx4', 'mlx5']
    subdir(folder)
endforeach

mlxsim_library = shared_module('mlxsim',
        mlxsim_sources,
        dependencies: [mlxsim_control, mlxsim_setup, threads],
        gnu_symbol_visibility: 'hidden',
        install: true,
        install_dir: get_option('libdir') / 'mlxsim')
