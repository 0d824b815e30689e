# SPDX-License-Identifier: BSD-3-Clause
"""What several folders of tests share. It holds no test."""
