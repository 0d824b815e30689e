/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MLXRING_GEOMETRY_H
#define MLXRING_GEOMETRY_H

#include <stdbool.h>

#include "mlxring.h"

#define SEND_BLOCK 64u
#define SCATTER_ENTRY 16u

static inline size_t
ring_bytes(const struct mlxring_geometry *geometry)
{
	return (size_t)geometry->count * geometry->stride;
}

/* Whether a ring can safely be built from a geometry, which the caller may have written itself. */
bool geometry_is_consistent(const struct mlxring_geometry *geometry);

#endif
