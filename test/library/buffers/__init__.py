# SPDX-License-Identifier: BSD-3-Clause
"""The buffer table and the slot pages."""
