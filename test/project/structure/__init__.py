# SPDX-License-Identifier: BSD-3-Clause
"""Which part of the sources may depend on which."""
