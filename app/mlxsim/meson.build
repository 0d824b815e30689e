# SPDX-License-Identifier: BSD-3-Clause

mlxsim = executable('mlxsim', 'cables.c', 'main.c', 'namespace.c', 'options.c',
        c_args: '-DTOOL="mlxsim"',
        dependencies: [launch, mlxsim_setup],
        install: true)
