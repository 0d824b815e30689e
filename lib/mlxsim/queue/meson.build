# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('completion.c', 'descriptor.c', 'gather.c', 'srq.c')
