# SPDX-License-Identifier: BSD-3-Clause
"""libmlxring and libmlxring_verbs, without the driver."""
