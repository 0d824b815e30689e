# SPDX-License-Identifier: BSD-3-Clause

run_args = ['-DTOOL="mlxring-run"', '-DDPDK_RELEASE="@0@"'.format(dpdk_release)]

executable('mlxring-run', 'contents.c', 'inspect.c', 'main.c', 'sudo.c',
        c_args: run_args, dependencies: launch, install: true)

# The shim enters programs that were built without instrumentation. Its dlopen() must end in a
# jump, which takes optimisation whatever the build type and CFLAGS are.
shared_module('mlxring_run', 'contents.c', 'shim.c',
        c_args: run_args + ['-O2', '-foptimize-sibling-calls'],
        include_directories: '../launch', dependencies: dl,
        override_options: ['b_sanitize=none'],
        gnu_symbol_visibility: 'hidden',
        install: true, install_dir: get_option('libdir') / 'mlxring')
