# SPDX-License-Identifier: BSD-3-Clause
"""The benchmark's command and reports."""
