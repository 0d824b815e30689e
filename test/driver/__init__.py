# SPDX-License-Identifier: BSD-3-Clause
"""net_mlxring, as a DPDK application meets it on the model."""
