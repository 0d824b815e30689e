# SPDX-License-Identifier: BSD-3-Clause
"""The allocators for verbs programs, and the examples that use the library."""
