# SPDX-License-Identifier: BSD-3-Clause
"""The kernel's network stack, and applications that others wrote."""
