# SPDX-License-Identifier: BSD-3-Clause
"""The aarch64 build, under qemu-user."""
