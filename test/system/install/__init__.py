# SPDX-License-Identifier: BSD-3-Clause
"""Installing from a fresh clone and from the package."""
