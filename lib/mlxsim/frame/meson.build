# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('offload.c', 'packet.c')
