# SPDX-License-Identifier: BSD-3-Clause
"""Each ethdev feature, on this driver and on the stock ones."""
