# SPDX-License-Identifier: BSD-3-Clause

executable('fault_recovery', files('fault_recovery.c'), dependencies: [ibverbs, mlxsim_control])
executable('srq_receiver', files('srq_receiver.c'), dependencies: [mlxring_verbs, mlx5dv])
executable('address_vectors', files('address_vectors.c', 'mthca_av.c'),
        dependencies: mlxring_verbs)

# No symbol of the driver is used, so DPDK's --as-needed would drop it from the link.
driver_dir = fs.parent(net_mlxring.full_path())
keep_driver = ['-L' + driver_dir, '-Wl,--push-state,--no-as-needed,-lrte_net_mlxring,--pop-state']
foreach name : ['forwarder', 'paced_stream', 'shared_rx']
    executable(name, files(name + '.c', 'ethdev_app.c'), dependencies: dpdk,
            link_args: keep_driver, link_with: net_mlxring)
endforeach

install_subdir('.', install_dir: data_dir / 'examples', strip_directory: true,
        exclude_files: 'meson.build')
