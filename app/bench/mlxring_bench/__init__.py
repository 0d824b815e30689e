# SPDX-License-Identifier: BSD-3-Clause
"""mlxring-bench: starts the workers, which measure and print JSON, and reports their figures."""
