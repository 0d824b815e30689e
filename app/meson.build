# SPDX-License-Identifier: BSD-3-Clause

subdir('launch')
subdir('mlxsim')
subdir('bench')
subdir('info')
subdir('run')
