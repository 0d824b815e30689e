# SPDX-License-Identifier: BSD-3-Clause

# What --kernel needs. The launcher finds it beside itself, or beside the installed library.
guest_dir = get_option('libdir') / 'mlxsim'
guest_files = []
if host_machine.cpu_family() == 'x86_64'
    guest_files += executable('guest-init', 'guest/adapters.c', 'guest/channel.c',
            'guest/command.c', 'guest/failure.c', 'guest/init.c', 'guest/system.c', 'namespace.c',
            c_args: '-DTOOL="mlxsim"',
            link_args: '-static',
            dependencies: [launch, mlxsim_setup.partial_dependency(includes: true), threads],
            override_options: ['b_sanitize=none'],
            install: true,
            install_dir: guest_dir)
    foreach script : ['kernel/find-kernel.sh', '../../config/common.sh',
            '../../config/private-apt.sh']
        guest_files += fs.copyfile(script, install: true, install_dir: guest_dir)
    endforeach
endif

mlxsim = executable('mlxsim', 'cables.c', 'main.c', 'namespace.c', 'options.c', 'guest/channel.c',
        'kernel/console.c', 'kernel/initrd.c', 'kernel/machine.c', 'kernel/session.c',
        'kernel/streams.c', 'kernel/tsc.c',
        c_args: '-DTOOL="mlxsim"',
        dependencies: [launch, mlxsim_pci, mlxsim_setup, threads],
        link_depends: guest_files,
        install: true)
