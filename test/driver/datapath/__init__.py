# SPDX-License-Identifier: BSD-3-Clause
"""The burst functions and their rings, in cases that are written in C."""
