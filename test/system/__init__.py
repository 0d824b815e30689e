# SPDX-License-Identifier: BSD-3-Clause
"""The product among other software: peers, installation, scripts, and other processors."""
