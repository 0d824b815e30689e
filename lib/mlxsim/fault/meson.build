# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('command.c', 'device.c', 'fault.c')
