# SPDX-License-Identifier: BSD-3-Clause

mlxsim_pci_sources = files('serve.c')
