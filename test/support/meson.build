# SPDX-License-Identifier: BSD-3-Clause

test_support_lib = static_library('test_support',
        files('check.c', 'frame.c', 'gpu.c', 'leak.c', 'model.c', 'port.c'),
        c_args: '-DALLOW_EXPERIMENTAL_API', dependencies: [dpdk, mlxsim_control])
test_support = declare_dependency(link_with: test_support_lib, include_directories: '..',
        dependencies: [dpdk, mlxsim_control])

executable('selftest', files('selftest.c'), dependencies: test_support)

few_plugins = declare_dependency(link_whole: static_library('few_plugins', files('plugins.c')),
        dependencies: dl)

# Supplies main(), and the fixture of a started port.
test_cases = declare_dependency(
        link_with: static_library('test_cases', files('cases.c', 'fixture.c'),
                dependencies: test_support),
        dependencies: [few_plugins, test_support])

subdir('puppet')
subdir('traffic')
