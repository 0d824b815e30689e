# SPDX-License-Identifier: BSD-3-Clause
"""Long and random runs, most of them under sanitizers."""
