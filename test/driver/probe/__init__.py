# SPDX-License-Identifier: BSD-3-Clause
"""Getting a port to start: adapters, hosts, devargs, limits and pools."""
