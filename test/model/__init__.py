# SPDX-License-Identifier: BSD-3-Clause
"""mlxsim: its rules and faults, and the outside software that vouches for it."""
