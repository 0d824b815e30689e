/* SPDX-License-Identifier: BSD-3-Clause */

/* How many slots of what size a request takes, by the rules of rdma-core's providers. */

#include <errno.h>

#include <rte_common.h>

#include "mlxring.h"

#define SEND_BLOCK 64u
#define SCATTER_ENTRY 16u

#define MAX_CQES (1u << 22)
/* WQE counters have 16 bits, and a full ring must differ from an empty one. */
#define MAX_WQES (1u << 15)
/* A send WQE states its size in six bits, in units of 16 bytes. */
#define MAX_SEND_WQE (63u * 16u)
#define MAX_SGES 32u

static int
shape(enum mlxring_family family, enum mlxring_kind kind, uint64_t slots, uint32_t max_slots,
      uint32_t stride, struct mlxring_geometry *geometry)
{
	uint32_t count;

	if (family != MLXRING_MLX5 || geometry == NULL || slots == 0)
		return -EINVAL;
	if (slots > max_slots)
		return -E2BIG;
	count = rte_align32pow2(slots);
	*geometry = (struct mlxring_geometry){
		.family = family,
		.kind = kind,
		.count = count,
		.stride = stride,
		.size = RTE_ALIGN_CEIL((size_t)count * stride, MLXRING_PIECE_SIZE),
	};
	return 0;
}

int
mlxring_cq_geometry(enum mlxring_family family, uint32_t entries, uint32_t cqe_size,
		    struct mlxring_geometry *geometry)
{
	if (entries == 0 || (cqe_size != 64 && cqe_size != 128))
		return -EINVAL;
	return shape(family, MLXRING_CQ, (uint64_t)entries + 1, MAX_CQES, cqe_size, geometry);
}

int
mlxring_sq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t wqe_size,
		    struct mlxring_geometry *geometry)
{
	uint64_t blocks = RTE_ALIGN_CEIL((uint64_t)wqe_size, SEND_BLOCK) / SEND_BLOCK;

	if (wqe_size > MAX_SEND_WQE)
		return -E2BIG;
	return shape(family, MLXRING_SQ, wqes * blocks, MAX_WQES, SEND_BLOCK, geometry);
}

int
mlxring_rq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t sges,
		    struct mlxring_geometry *geometry)
{
	uint32_t stride;

	if (wqes == 0 || sges == 0)
		return -EINVAL;
	if (sges > MAX_SGES)
		return -E2BIG;
	stride = rte_align32pow2(sges * SCATTER_ENTRY);
	/* The provider never makes a ring shorter than one send block. */
	return shape(family, MLXRING_RQ, RTE_MAX(wqes, SEND_BLOCK / stride), MAX_WQES, stride,
		     geometry);
}
