# SPDX-License-Identifier: BSD-3-Clause

# Where things are installed.
bin_dir = get_option('prefix') / get_option('bindir')
lib_dir = get_option('prefix') / get_option('libdir')
worker_dir = get_option('prefix') / get_option('libexecdir') / 'mlxring'
data_dir = get_option('prefix') / get_option('datadir') / 'mlxring'
manual_dir = get_option('prefix') / get_option('datadir') / 'doc/mlxring'

# Installed files find each other by relative paths, so a new prefix recompiles nothing.
route = {}
foreach name, ends : {
    'bin_to_lib': [bin_dir, lib_dir],
    'bin_to_workers': [bin_dir, worker_dir],
    'workers_to_lib': [worker_dir, lib_dir],
    'data_to_bin': [data_dir, bin_dir],
    'data_to_lib': [data_dir, lib_dir],
}
    route += {name: run_command('realpath', '-ms', '--relative-to', ends,
            check: true).stdout().strip()}
endforeach

# The dynamic linker searches /usr by itself.
rpath = {'lib': '', 'bin': '', 'workers': ''}
if get_option('prefix') != '/usr'
    rpath = {
        'lib': '$ORIGIN',
        'bin': '$ORIGIN' / route['bin_to_lib'],
        'workers': '$ORIGIN' / route['workers_to_lib'],
    }
endif

# What the installed quick start sources.
install_data('../common.sh', '../hugepages.sh', install_dir: data_dir / 'config')
configure_file(input: 'installed.sh.in', output: 'installed.sh', configuration: route,
        install_dir: data_dir / 'config')
