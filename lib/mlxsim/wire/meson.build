# SPDX-License-Identifier: BSD-3-Clause

mlxsim_sources += files('addresses.c', 'ethtool.c', 'netdev.c', 'peer.c', 'statistics.c', 'wire.c')
