# SPDX-License-Identifier: BSD-3-Clause
"""mlxsim --kernel, and what Linux's own drivers confirm there."""
