# SPDX-License-Identifier: BSD-3-Clause
"""The scripts for set-up and for the quick start."""
