# SPDX-License-Identifier: BSD-3-Clause

# For programs that observe or step the model. They do not link it.
mlxsim_control = declare_dependency(include_directories: 'include', dependencies: dl)
install_headers('include/mlxsim.h')

# What the launcher shares with the library.
mlxsim_setup = declare_dependency(include_directories: '.',
        sources: files('preload/sysfs/sysfs.c', 'setup/capture.c', 'setup/config.c',
                'setup/fault_spec.c', 'setup/link.c', 'setup/module.c', 'setup/route.c',
                'setup/shared.c'))

mlxsim_sources = files('base/index.c', 'base/util.c')
subdir('device')
subdir('pci')
subdir('preload')

# The device, which is the same behind both front ends.
mlxsim_device = static_library('mlxsim_device',
        mlxsim_sources,
        dependencies: [mlxsim_control, threads],
        gnu_symbol_visibility: 'hidden')

# The PCI front end, for the launcher, which has mlxsim_setup too.
mlxsim_pci = declare_dependency(include_directories: '.',
        link_with: static_library('mlxsim_pci',
                mlxsim_pci_sources,
                dependencies: mlxsim_control,
                link_with: mlxsim_device))

mlxsim_library = shared_module('mlxsim',
        mlxsim_preload_sources,
        link_with: mlxsim_device,
        dependencies: [mlxsim_control, mlxsim_setup, threads],
        gnu_symbol_visibility: 'hidden',
        install: true,
        install_dir: get_option('libdir') / 'mlxsim')
