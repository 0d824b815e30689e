# SPDX-License-Identifier: BSD-3-Clause
"""The allocator, its policies and the ring layouts."""
