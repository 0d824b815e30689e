# SPDX-License-Identifier: BSD-3-Clause

project('mlxring', 'c',
        version: '0.1.0',
        license: 'BSD-3-Clause',
        meson_version: '>= 1.0',
        default_options: ['c_std=gnu11', 'optimization=3', 'debug=true',
                'warning_level=2', 'werror=true'])

subdir('config')
subdir('config/layout')
subdir('lib/mlxsim')
subdir('lib/mlxring')
subdir('drivers/net/mlxring')
subdir('app')
subdir('examples')
subdir('man')
subdir('config/pkgconfig')
if get_option('tests')
    subdir('test')
endif

install_data('CHANGELOG.md', 'CONTRIBUTING.md', 'LICENSE', 'README.md', install_dir: manual_dir)
install_subdir('doc', install_dir: manual_dir)
