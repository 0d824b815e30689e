# SPDX-License-Identifier: BSD-3-Clause
"""The random walk over the ethdev API."""
