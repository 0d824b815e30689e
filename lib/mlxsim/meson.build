# SPDX-License-Identifier: BSD-3-Clause

# For programs that observe or step the model. They do not link it.
mlxsim_control = declare_dependency(include_directories: 'include', dependencies: dl)
install_headers('include/mlxsim.h')

# What the launcher shares with the library.
mlxsim_setup = declare_dependency(include_directories: '.',
        sources: files('capture.c', 'config.c', 'fault_spec.c', 'route.c', 'shared.c', 'sysfs.c'))

mlxsim_sources = files(
        'channel.c',
        'completion.c',
        'control.c',
        'descriptor.c',
        'device.c',
        'dmabuf.c',
        'engine.c',
        'ethtool.c',
        'events.c',
        'fault.c',
        'fault_command.c',
        'fault_device.c',
        'flowspec.c',
        'interpose.c',
        'maps.c',
        'memory.c',
        'netdev.c',
        'object.c',
        'offload.c',
        'packet.c',
        'peer.c',
        'qp_state.c',
        'rules.c',
        'srq.c',
        'statistics.c',
        'uverbs.c',
        'verbs.c',
        'wire.c',
)
subdir('mlx4')
subdir('mlx5')
subdir('record')

mlxsim_library = shared_module('mlxsim',
        mlxsim_sources,
        dependencies: [mlxsim_control, mlxsim_setup, threads],
        gnu_symbol_visibility: 'hidden',
        install: true,
        install_dir: get_option('libdir') / 'mlxsim')
