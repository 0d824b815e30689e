/* SPDX-License-Identifier: BSD-3-Clause */

/* How many slots of what size a request takes, by the rules of rdma-core's providers. */

#include <errno.h>

#include <rte_bitops.h>
#include <rte_common.h>

#include "geometry.h"

#define MAX_CQES (1u << 22)
/* WQE counters have 16 bits, and a full ring must differ from an empty one. */
#define MAX_WQES (1u << 15)
/* A list's links have 16 bits. */
#define MAX_LIST (1u << 16)
/* A send WQE states its size in six bits, in units of 16 bytes. */
#define MAX_SEND_WQE (63u * 16u)
#define MLX4_PREFETCH 2048u

static bool
is_family(enum mlxring_family family)
{
	return family == MLXRING_MLX4 || family == MLXRING_MLX5;
}

static uint32_t
max_sges(enum mlxring_family family)
{
	return family == MLXRING_MLX4 ? 64 : 32;
}

static int
shape(enum mlxring_family family, enum mlxring_kind kind, uint64_t slots, uint32_t max_slots,
      uint32_t stride, struct mlxring_geometry *geometry)
{
	if (!is_family(family) || geometry == NULL)
		return -EINVAL;
	if (slots > max_slots)
		return -E2BIG;
	*geometry = (struct mlxring_geometry){
		.family = family,
		.kind = kind,
		.count = rte_align32pow2(slots),
		.stride = stride,
	};
	geometry->size = RTE_ALIGN_CEIL(ring_bytes(geometry), MLXRING_PIECE_SIZE);
	geometry->capacity = geometry->count;
	return 0;
}

int
mlxring_cq_geometry(enum mlxring_family family, uint32_t entries, uint32_t cqe_size,
		    struct mlxring_geometry *geometry)
{
	const uint32_t sizes = family == MLXRING_MLX4 ? 32 | 64 | 128 | 256 : 64 | 128;

	if (entries == 0 || !rte_is_power_of_2(cqe_size) || (cqe_size & sizes) == 0)
		return -EINVAL;
	return shape(family, MLXRING_CQ, (uint64_t)entries + 1, MAX_CQES, cqe_size, geometry);
}

int
mlxring_sq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t wqe_size,
		    struct mlxring_geometry *geometry)
{
	uint32_t stride, spare;
	int ret;

	if (wqes == 0 || wqe_size == 0)
		return -EINVAL;
	if (wqe_size > MAX_SEND_WQE)
		return -E2BIG;
	if (family != MLXRING_MLX4) {
		uint64_t blocks = RTE_ALIGN_CEIL(wqe_size, SEND_BLOCK) / SEND_BLOCK;

		return shape(family, MLXRING_SQ, wqes * blocks, MAX_WQES, SEND_BLOCK, geometry);
	}
	stride = rte_align32pow2(RTE_MAX(wqe_size, SEND_BLOCK));
	spare = MLX4_PREFETCH / stride + 1;
	ret = shape(family, MLXRING_SQ, (uint64_t)wqes + spare, MAX_WQES, stride, geometry);
	if (ret == 0)
		geometry->capacity -= spare;
	return ret;
}

int
mlxring_rq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t sges,
		    struct mlxring_geometry *geometry)
{
	uint32_t stride;
	int ret;

	if (wqes == 0 || sges == 0)
		return -EINVAL;
	if (sges > max_sges(family))
		return -E2BIG;
	stride = rte_align32pow2(sges * SCATTER_ENTRY);
	/* libmlx5 never makes a ring shorter than one send block. */
	if (family == MLXRING_MLX5)
		wqes = RTE_MAX(wqes, SEND_BLOCK / stride);
	ret = shape(family, MLXRING_RQ, wqes, MAX_WQES, stride, geometry);
	if (ret == 0)
		geometry->sges = stride / SCATTER_ENTRY;
	return ret;
}

int
mlxring_srq_geometry(enum mlxring_family family, uint32_t wqes, uint32_t sges, uint32_t wait_limit,
		     struct mlxring_geometry *geometry)
{
	uint64_t slots = 2 * (uint64_t)wqes + 1;
	int ret;

	if (wqes == 0 || sges == 0)
		return -EINVAL;
	if (sges > max_sges(family))
		return -E2BIG;
	if (family == MLXRING_MLX4 || slots > RTE_MIN(wait_limit, MAX_LIST))
		slots = (uint64_t)wqes + 1;
	/* The link takes the place of one scatter entry. */
	ret = shape(family, MLXRING_SRQ, slots, MAX_LIST,
		    rte_align32pow2((sges + 1) * SCATTER_ENTRY), geometry);
	if (ret < 0)
		return ret;
	geometry->main_count = rte_align32pow2(wqes + 1);
	geometry->capacity = geometry->main_count - 1;
	geometry->sges = geometry->stride / SCATTER_ENTRY - 1;
	return 0;
}

static bool
is_mlx4(const struct mlxring_geometry *geometry, enum mlxring_kind kind)
{
	return geometry_is_consistent(geometry) && geometry->family == MLXRING_MLX4 &&
	       geometry->kind == kind;
}

int
mlxring_qp_geometry(const struct mlxring_geometry *sq, const struct mlxring_geometry *rq,
		    struct mlxring_qp_geometry *geometry)
{
	struct mlxring_qp_geometry qp = {0};

	if (geometry == NULL || (sq == NULL && rq == NULL) ||
	    (sq != NULL && !is_mlx4(sq, MLXRING_SQ)) || (rq != NULL && !is_mlx4(rq, MLXRING_RQ)))
		return -EINVAL;
	if (sq != NULL)
		qp.sq = *sq;
	else
		shape(MLXRING_MLX4, MLXRING_SQ, 1, 1, SEND_BLOCK, &qp.sq);
	if (rq != NULL)
		qp.rq = *rq;
	/*
	 * The ring with the larger stride comes first, so that each is aligned to its own stride.
	 */
	if (qp.rq.stride > qp.sq.stride)
		qp.sq_offset = ring_bytes(&qp.rq);
	else
		qp.rq_offset = ring_bytes(&qp.sq);
	qp.size = RTE_ALIGN_CEIL(ring_bytes(&qp.sq) + ring_bytes(&qp.rq), MLXRING_PIECE_SIZE);
	*geometry = qp;
	return 0;
}

bool
geometry_is_consistent(const struct mlxring_geometry *geometry)
{
	if (geometry == NULL || !is_family(geometry->family) || geometry->kind > MLXRING_SRQ ||
	    !rte_is_power_of_2(geometry->count) || !rte_is_power_of_2(geometry->stride) ||
	    geometry->stride < SCATTER_ENTRY || ring_bytes(geometry) > geometry->size ||
	    geometry->size > MLXRING_MAX_SIZE)
		return false;
	if (geometry->kind != MLXRING_SRQ ||
	    (geometry->family == MLXRING_MLX5 && geometry->main_count == 0))
		return true;
	return geometry->count <= MAX_LIST && geometry->stride > SCATTER_ENTRY &&
	       geometry->main_count >= 2 &&
	       (geometry->main_count == geometry->count ||
		(geometry->family == MLXRING_MLX5 && geometry->main_count == geometry->count / 2));
}
