# SPDX-License-Identifier: BSD-3-Clause
"""The project itself: its layers, its manual, and the tools of its tests."""
