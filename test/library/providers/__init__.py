# SPDX-License-Identifier: BSD-3-Clause
"""The library's rings, against those of libmlx4 and libmlx5."""
