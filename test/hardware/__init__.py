# SPDX-License-Identifier: BSD-3-Clause
"""The tests for two cabled adapters, which test/run.sh --hardware runs."""
