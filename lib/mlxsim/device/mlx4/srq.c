/* SPDX-License-Identifier: BSD-3-Clause */

/* SRQs: linked rings of WQEs that several QPs share. */

#include "queues.h"

static void
shared_release(struct object *object)
{
	srq_release(&((struct shared_ring *)object)->srq);
}

static unsigned int
shared_regions(const struct object *object, struct mlxsim_region *regions)
{
	return srq_regions(&((const struct shared_ring *)object)->srq, regions);
}

struct object_class mlx4_srq_class = {
	.name = "SRQ",
	.kind = KIND_SRQ,
	.size = sizeof(struct shared_ring),
	.first_number = 0x80000,
	.limit = 1 << 16,
	.release = shared_release,
	.regions = shared_regions,
};
