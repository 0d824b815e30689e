# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('layers.c', 'offload.c', 'packet.c')
