# SPDX-License-Identifier: BSD-3-Clause
"""The commands that the driver gives to the kernel and the firmware."""
