# SPDX-License-Identifier: BSD-3-Clause

# For programs that observe or step the model. They do not link it.
mlxsim_control = declare_dependency(include_directories: 'include', dependencies: dl)

# What the launcher shares with the library.
mlxsim_setup = declare_dependency(include_directories: '.', sources: files('config.c', 'sysfs.c'))

mlxsim_library = shared_module('mlxsim',
        files(
                'config.c',
                'control.c',
                'descriptor.c',
                'device.c',
                'engine.c',
                'flowspec.c',
                'interpose.c',
                'memory.c',
                'object.c',
                'packet.c',
                'qp_state.c',
                'rules.c',
                'srq.c',
                'uverbs.c',
                'verbs.c',
                'wire.c',
                'mlx4/cq.c',
                'mlx4/family.c',
                'mlx4/flow.c',
                'mlx4/qp.c',
                'mlx4/rq.c',
                'mlx4/rss.c',
                'mlx4/sq.c',
                'mlx4/uar.c',
                'mlx4/wq.c',
                'mlx4/wqe.c',
                'mlx5/caps.c',
                'mlx5/cq.c',
                'mlx5/family.c',
                'mlx5/firmware.c',
                'mlx5/flow.c',
                'mlx5/rmp.c',
                'mlx5/rq.c',
                'mlx5/sq.c',
                'mlx5/tir.c',
                'mlx5/uar.c',
                'mlx5/wq.c',
                'mlx5/wqe.c',
        ),
        dependencies: [mlxsim_control, threads],
        gnu_symbol_visibility: 'hidden',
        install: true,
        install_dir: get_option('libdir') / 'mlxsim')
