/* SPDX-License-Identifier: BSD-3-Clause */

/* Completions that the model never writes. */

#include <stdlib.h>

#include "puppet.h"

/* Overwrites bytes of the longest CQ, from "offset" on. */
COMMAND(patch_cq)
{
	const size_t offset = get_number(request, "offset", 0);
	unsigned int n;
	struct mlxsim_region *regions = model_regions(&n), cq = {0};

	for (unsigned int i = 0; i < n; i++)
		if (regions[i].kind == MLXSIM_CQ && regions[i].length > cq.length)
			cq = regions[i];
	free(regions);
	RTE_VERIFY(offset < cq.length);
	return json_integer(from_hex(json_object_get(request, "bytes"),
				     RTE_PTR_ADD(cq.addr, offset), cq.length - offset));
}
