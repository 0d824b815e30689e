# SPDX-License-Identifier: BSD-3-Clause

subdir('mlxsim')
subdir('bench')
subdir('info')
