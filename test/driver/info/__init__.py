# SPDX-License-Identifier: BSD-3-Clause
"""Telemetry, xstats and mlxring-info."""
