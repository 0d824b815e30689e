# SPDX-License-Identifier: BSD-3-Clause
"""The manual and the man pages, against the code."""
