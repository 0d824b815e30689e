# SPDX-License-Identifier: BSD-3-Clause
"""Long runs of byte-exact traffic."""
