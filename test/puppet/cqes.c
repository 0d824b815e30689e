/* SPDX-License-Identifier: BSD-3-Clause */

/* Completions that the model never writes. */

#include "puppet.h"

#define MAX_REGIONS 64

/* Overwrites bytes of the longest CQ, from "offset" on. */
COMMAND(patch_cq)
{
	const size_t offset = get_number(request, "offset", 0);
	struct mlxsim_region regions[MAX_REGIONS], cq = {0};
	const unsigned int n = model_get()->regions(regions, MAX_REGIONS);

	RTE_VERIFY(n <= MAX_REGIONS);
	for (unsigned int i = 0; i < n; i++)
		if (regions[i].kind == MLXSIM_CQ && regions[i].length > cq.length)
			cq = regions[i];
	RTE_VERIFY(offset < cq.length);
	return json_integer(from_hex(json_object_get(request, "bytes"),
				     RTE_PTR_ADD(cq.addr, offset), cq.length - offset));
}
