# SPDX-License-Identifier: BSD-3-Clause
"""EAL's memory options, the allocation policies, and memory that runs out."""
