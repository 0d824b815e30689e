# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('dma.c', 'dmabuf.c', 'maps.c', 'memory.c')
