/* SPDX-License-Identifier: BSD-3-Clause */

/* libmlx5's rings against libmlxring's. */

#include <errno.h>

#include <infiniband/mlx5dv.h>

#include "provider.h"

/* A raw send WQE has a control and an Ethernet segment before its gather list. */
#define SEND_HEADER (sizeof(struct mlx5_wqe_ctrl_seg) + sizeof(struct mlx5_wqe_eth_seg))

static const uint32_t sge_counts[] = {1, 2, 3, 4, 7, 8, 15, 16, 29};

static struct provider
open_mlx5(void)
{
	struct mlx5dv_ctx_allocators allocators = {.alloc = dirty_alloc, .free = dirty_free};
	struct provider provider = provider_open();

	CHECK_EQ(mlx5dv_set_context_attr(provider.context, MLX5DV_CTX_ATTR_BUF_ALLOCATORS,
					 &allocators),
		 0);
	return provider;
}

static struct ibv_cq *
create_cq(const struct provider *provider, uint32_t entries, uint16_t cqe_size)
{
	struct ibv_cq_init_attr_ex attr = {.cqe = entries};
	struct mlx5dv_cq_init_attr dv_attr = {.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
					      .cqe_size = cqe_size};
	struct ibv_cq_ex *cq = mlx5dv_create_cq(provider->context, &attr, &dv_attr);

	CHECK(cq != NULL);
	return ibv_cq_ex_to_cq(cq);
}

static void
compare_cq(const struct provider *provider, uint32_t entries, uint16_t cqe_size)
{
	struct mlxring_geometry ours;
	struct mlx5dv_cq theirs = {0};
	struct mlx5dv_obj object = {.cq.out = &theirs};

	provider_trace("CQ of %u entries of %u bytes", entries, cqe_size);
	object.cq.in = create_cq(provider, entries, cqe_size);
	CHECK_EQ(mlx5dv_init_obj(&object, MLX5DV_OBJ_CQ), 0);
	CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX5, entries, cqe_size, &ours), 0);
	CHECK_EQ(ours.count, theirs.cqe_cnt);
	CHECK_EQ(ours.stride, theirs.cqe_size);
	check_same_ring(&ours, theirs.buf, DIRT);
	CHECK_EQ(ibv_destroy_cq(object.cq.in), 0);
}

CASE(mlx5_cq)
{
	struct provider provider = open_mlx5();

	FOR_EACH_SIZE(entries, 1 << 16) {
		compare_cq(&provider, entries, 64);
		compare_cq(&provider, entries, 128);
	}
	provider_close(&provider);
}

static void
compare_qp(const struct provider *provider, struct ibv_cq *cq, uint32_t wqes, uint32_t sges)
{
	const uint32_t wqe_size = SEND_HEADER + sges * sizeof(struct mlx5_wqe_data_seg);
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.qp_type = IBV_QPT_RAW_PACKET,
		.cap = {.max_send_wr = wqes,
			.max_recv_wr = wqes,
			.max_send_sge = sges,
			.max_recv_sge = sges},
	};
	struct mlxring_geometry sq, rq;
	struct mlx5dv_qp theirs = {0};
	struct mlx5dv_obj object = {.qp.out = &theirs};

	provider_trace("raw QP of %u WQEs with %u entries", wqes, sges);
	object.qp.in = ibv_create_qp(provider->pd, &attr);
	CHECK(object.qp.in != NULL);
	CHECK_EQ(mlx5dv_init_obj(&object, MLX5DV_OBJ_QP), 0);
	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX5, wqes, wqe_size, &sq), 0);
	CHECK_EQ(sq.count, theirs.sq.wqe_cnt);
	CHECK_EQ(sq.stride, theirs.sq.stride);
	check_same_ring(&sq, theirs.sq.buf, 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, wqes, sges, &rq), 0);
	CHECK_EQ(rq.count, theirs.rq.wqe_cnt);
	CHECK_EQ(rq.stride, theirs.rq.stride);
	CHECK_EQ(rq.capacity, attr.cap.max_recv_wr);
	CHECK_EQ(rq.sges, attr.cap.max_recv_sge);
	check_same_ring(&rq, theirs.rq.buf, DIRT);
	CHECK_EQ(ibv_destroy_qp(object.qp.in), 0);
}

CASE(mlx5_qp)
{
	struct provider provider = open_mlx5();
	struct ibv_cq *cq = create_cq(&provider, 1, 64);

	for (unsigned int i = 0; i < RTE_DIM(sge_counts); i++)
		FOR_EACH_SIZE(wqes, 4096)
			compare_qp(&provider, cq, wqes, sge_counts[i]);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	provider_close(&provider);
}

static void
compare_wq(const struct provider *provider, struct ibv_cq *cq, uint32_t wqes, uint32_t sges)
{
	struct mlxring_geometry ours;
	struct mlx5dv_rwq theirs = {0};
	struct mlx5dv_obj object = {.rwq.out = &theirs};
	uint8_t *slots;

	provider_trace("WQ of %u WQEs with %u entries", wqes, sges);
	object.rwq.in = provider_create_wq(provider, cq, wqes, sges);
	CHECK_EQ(mlx5dv_init_obj(&object, MLX5DV_OBJ_RWQ), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, wqes, sges, &ours), 0);
	CHECK_EQ(ours.count, theirs.wqe_cnt);
	CHECK_EQ(ours.stride, theirs.stride);
	CHECK_EQ(ours.size, dirty_size(theirs.buf));
	/* Deliberate: we clear the ring, as libmlx5 does for a QP's RQ but not for a WQ. */
	slots = our_ring(&ours);
	CHECK(is_filled(slots, 0, ours.size, 0));
	CHECK(is_filled(theirs.buf, 0, ours.size, DIRT));
	dirty_free(slots, NULL);
	CHECK_EQ(ibv_destroy_wq(object.rwq.in), 0);
}

CASE(mlx5_wq)
{
	struct provider provider = open_mlx5();
	struct ibv_cq *cq = create_cq(&provider, 1, 64);

	for (unsigned int i = 0; i < RTE_DIM(sge_counts); i++)
		FOR_EACH_SIZE(wqes, 8192)
			compare_wq(&provider, cq, wqes, sge_counts[i]);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	provider_close(&provider);
}

/* Returns whether the SRQ has a wait queue. */
static bool
compare_srq(const struct provider *provider, uint32_t wqes, uint32_t sges)
{
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = wqes, .max_sge = sges}};
	struct mlxring_geometry ours;
	struct mlx5dv_srq theirs = {0};
	struct mlx5dv_obj object = {.srq.out = &theirs};

	provider_trace("SRQ of %u WQEs with %u entries", wqes, sges);
	object.srq.in = ibv_create_srq(provider->pd, &attr);
	CHECK(object.srq.in != NULL);
	CHECK_EQ(mlx5dv_init_obj(&object, MLX5DV_OBJ_SRQ), 0);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX5, wqes, sges, provider->limits.max_srq_wr, &ours),
		 0);
	CHECK_EQ(ours.stride, theirs.stride);
	CHECK_EQ(ours.capacity, attr.attr.max_wr);
	CHECK_EQ(ours.sges, attr.attr.max_sge);
	check_same_srq(&ours, object.srq.in, ours.sges, theirs.buf, theirs.dbrec, theirs.head,
		       theirs.tail);
	CHECK_EQ(ibv_destroy_srq(object.srq.in), 0);
	return ours.count > ours.main_count;
}

CASE(mlx5_srq)
{
	struct provider provider = open_mlx5();
	const uint32_t limit = provider.limits.max_srq_wr;

	for (unsigned int i = 0; i < RTE_DIM(sge_counts); i++)
		FOR_EACH_SIZE(wqes, 2048)
			CHECK(compare_srq(&provider, wqes, sge_counts[i]));
	/* The wait queue ends where the doubled ring would pass the device's limit. */
	CHECK(compare_srq(&provider, (limit - 1) / 2, 1));
	CHECK(!compare_srq(&provider, (limit - 1) / 2 + 1, 1));
	CHECK(!compare_srq(&provider, limit, 3));
	provider_close(&provider);
}

/* Deliberate: a zero is a caller's mistake here, where the provider quietly takes it for 1. */
CASE(mlx5_zero_requests)
{
	struct provider provider = open_mlx5();
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = 8, .max_sge = 0}};
	struct ibv_srq *srq = ibv_create_srq(provider.pd, &attr);
	struct ibv_cq *cq = create_cq(&provider, 1, 64);
	struct mlxring_geometry ours;

	provider_trace("SRQ without scatter entries");
	CHECK(srq != NULL);
	CHECK_EQ(attr.attr.max_sge, 1);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX5, 8, 0, 0, &ours), -EINVAL);
	CHECK_EQ(ibv_destroy_srq(srq), 0);

	provider_trace("WQ without scatter entries");
	CHECK_EQ(ibv_destroy_wq(provider_create_wq(&provider, cq, 8, 0)), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX5, 8, 0, &ours), -EINVAL);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	provider_close(&provider);
}
