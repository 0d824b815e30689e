/* SPDX-License-Identifier: BSD-3-Clause */

/* libmlx4's rings against libmlxring's. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/mlx4dv.h>

#include "provider.h"

#define SEND_BLOCK 64
#define CQE_FILL 0xcc /* what the kernel writes over a new CQ */

static const uint32_t sge_counts[] = {1, 2, 3, 4, 7, 8, 15, 16, 31};

static struct provider
open_mlx4(void)
{
	struct mlx4dv_ctx_allocators allocators = {.alloc = dirty_alloc, .free = dirty_free};
	struct provider provider = provider_open();

	CHECK_EQ(mlx4dv_set_context_attr(provider.context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS,
					 &allocators),
		 0);
	return provider;
}

static struct ibv_cq *
create_cq(const struct provider *provider, uint32_t entries)
{
	struct ibv_cq *cq = ibv_create_cq(provider->context, entries, NULL, NULL, 0);

	CHECK(cq != NULL);
	return cq;
}

/*
 * Deliberate: libmlx4 only zeroes a CQ, and the kernel fills it. We set the owner bits ourselves,
 * so the two agree in those and in nothing else.
 */
static void
check_cq_bytes(const struct mlxring_geometry *geometry, const uint8_t *theirs)
{
	const size_t used = (size_t)geometry->count * geometry->stride;
	uint8_t *ours = our_ring(geometry);

	CHECK(is_filled(theirs, 0, used, CQE_FILL));
	for (size_t start = 0; start < used; start += geometry->stride) {
		const size_t owner = start + (geometry->stride == 64 ? 63 : 31);

		CHECK(is_filled(ours, start, owner, 0));
		CHECK_EQ(ours[owner], theirs[owner] & MLX4_CQE_OWNER_MASK);
		CHECK(is_filled(ours, owner + 1, start + geometry->stride, 0));
	}
	CHECK(is_filled(ours, used, geometry->size, 0));
	dirty_free(ours, NULL);
}

/* The argument is the adapter's CQE size. */
CASE(mlx4_cq)
{
	const uint32_t cqe_size = *case_argument != '\0' ? strtoul(case_argument, NULL, 10) : 64;
	struct provider provider = open_mlx4();

	FOR_EACH_SIZE(entries, 1 << 16) {
		struct mlxring_geometry ours;
		struct mlx4dv_cq theirs = {0};
		struct mlx4dv_obj object = {.cq.out = &theirs};

		provider_trace("CQ of %u entries", entries);
		object.cq.in = create_cq(&provider, entries);
		CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_CQ), 0);
		CHECK_EQ(mlxring_cq_geometry(MLXRING_MLX4, entries, cqe_size, &ours), 0);
		CHECK_EQ(ours.count, theirs.cqe_cnt);
		CHECK_EQ(ours.stride, theirs.cqe_size);
		CHECK_EQ(ours.size, theirs.buf.length);
		check_cq_bytes(&ours, theirs.buf.buf);
		CHECK_EQ(ibv_destroy_cq(object.cq.in), 0);
	}
	provider_close(&provider);
}

/*
 * Deliberate: libmlx4 stamps as much of a WQE as its six-bit size field says, which is nothing
 * for a stride of 1024. We stamp those too. This takes our stamps out again.
 */
static void
remove_stamps(const struct mlxring_geometry *sq, uint8_t *slots)
{
	for (size_t block = 0; block < (size_t)sq->count * sq->stride; block += SEND_BLOCK) {
		if (block % sq->stride == 0)
			continue;
		CHECK(is_filled(slots, block, block + sizeof(uint32_t), 0xff));
		memset(&slots[block], 0, sizeof(uint32_t));
	}
}

static size_t
used_bytes(const struct mlxring_qp_geometry *qp)
{
	return (size_t)qp->sq.count * qp->sq.stride + (size_t)qp->rq.count * qp->rq.stride;
}

static void
check_qp_bytes(const struct mlxring_qp_geometry *qp, const void *theirs, size_t their_size)
{
	uint8_t *ours = dirty_alloc(qp->size, NULL);

	CHECK_EQ(qp->size, their_size);
	CHECK_EQ(mlxring_qp_init(qp, ours, qp->size), 0);
	if (qp->sq.stride == 1024)
		remove_stamps(&qp->sq, ours + qp->sq_offset);
	check_same_bytes(theirs, ours, used_bytes(qp));
	CHECK(is_filled(ours, used_bytes(qp), qp->size, 0));
	CHECK(is_filled(theirs, used_bytes(qp), qp->size, DIRT));
	dirty_free(ours, NULL);
}

static struct mlxring_qp_geometry
our_qp(const struct ibv_qp_init_attr *attr)
{
	const struct ibv_qp_cap *cap = &attr->cap;
	const uint32_t wqe_size = sizeof(struct mlx4_wqe_ctrl_seg) +
				  cap->max_send_sge * sizeof(struct mlx4_wqe_data_seg);
	struct mlxring_qp_geometry qp;
	struct mlxring_geometry sq, rq;

	CHECK_EQ(mlxring_sq_geometry(MLXRING_MLX4, cap->max_send_wr, wqe_size, &sq), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, cap->max_recv_wr, cap->max_recv_sge, &rq), 0);
	CHECK_EQ(mlxring_qp_geometry(&sq, attr->srq == NULL ? &rq : NULL, &qp), 0);
	return qp;
}

static void
compare_qp(const struct provider *provider, struct ibv_qp_init_attr attr)
{
	const struct mlxring_qp_geometry ours = our_qp(&attr);
	struct ibv_qp_attr init = {.qp_state = IBV_QPS_INIT, .port_num = 1};
	struct mlx4dv_qp theirs = {0};
	struct mlx4dv_obj object = {.qp.out = &theirs};

	provider_trace("raw QP: SQ %u x %u, RQ %u x %u%s", attr.cap.max_send_wr,
		       attr.cap.max_send_sge, attr.cap.max_recv_wr, attr.cap.max_recv_sge,
		       attr.srq != NULL ? ", on an SRQ" : "");
	object.qp.in = ibv_create_qp(provider->pd, &attr);
	CHECK(object.qp.in != NULL);
	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_QP), 0);
	CHECK_EQ(ours.sq.count, theirs.sq.wqe_cnt);
	CHECK_EQ(ours.sq.stride, 1 << theirs.sq.wqe_shift);
	CHECK_EQ(ours.sq.capacity, attr.cap.max_send_wr);
	CHECK_EQ(ours.sq_offset, theirs.sq.offset);
	CHECK_EQ(ours.rq.count, theirs.rq.wqe_cnt);
	CHECK_EQ(ours.rq_offset, theirs.rq.offset);
	if (attr.srq == NULL)
		CHECK_EQ(ours.rq.stride, 1 << theirs.rq.wqe_shift);
	/* Deliberate: we mark the SQ at once, and libmlx4 only on leaving the reset state. */
	CHECK(is_filled(theirs.buf.buf, 0, used_bytes(&ours), 0));
	CHECK_EQ(ibv_modify_qp(object.qp.in, &init, IBV_QP_STATE | IBV_QP_PORT), 0);
	check_qp_bytes(&ours, theirs.buf.buf, theirs.buf.length);
	CHECK_EQ(ibv_destroy_qp(object.qp.in), 0);
}

/* Every pair of strides occurs, so each ring gets to come first, and there are ties. */
static void
compare_qps(const struct provider *provider, struct ibv_srq *srq)
{
	static const uint32_t send_sges[] = {1, 3, 4, 7, 8, 15, 16, 31, 32};
	struct ibv_cq *cq = create_cq(provider, 1);
	struct ibv_qp_init_attr attr = {
		.send_cq = cq,
		.recv_cq = cq,
		.srq = srq,
		.qp_type = IBV_QPT_RAW_PACKET,
	};
	unsigned int turn = 0;

	for (unsigned int i = 0; i < RTE_DIM(send_sges); i++) {
		FOR_EACH_SIZE(wqes, 2048) {
			attr.cap = (struct ibv_qp_cap){
				.max_send_wr = wqes,
				.max_send_sge = send_sges[i],
				.max_recv_wr = turn % 2 == 0 ? wqes : 2049 - wqes,
				.max_recv_sge = sge_counts[turn % RTE_DIM(sge_counts)],
			};
			compare_qp(provider, attr);
			turn++;
		}
	}
	CHECK_EQ(ibv_destroy_cq(cq), 0);
}

CASE(mlx4_qp)
{
	struct provider provider = open_mlx4();

	compare_qps(&provider, NULL);
	provider_close(&provider);
}

CASE(mlx4_qp_on_an_srq)
{
	struct provider provider = open_mlx4();
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = 1, .max_sge = 1}};
	struct ibv_srq *srq = ibv_create_srq(provider.pd, &attr);

	CHECK(srq != NULL);
	compare_qps(&provider, srq);
	CHECK_EQ(ibv_destroy_srq(srq), 0);
	provider_close(&provider);
}

static void
compare_wq(const struct provider *provider, struct ibv_cq *cq, uint32_t wqes, uint32_t sges)
{
	struct mlxring_qp_geometry ours;
	struct mlxring_geometry rq;
	struct mlx4dv_rwq theirs = {0};
	struct mlx4dv_obj object = {.rwq.out = &theirs};

	provider_trace("WQ of %u WQEs with %u entries", wqes, sges);
	object.rwq.in = provider_create_wq(provider, cq, wqes, sges);
	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_RWQ), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, wqes, sges, &rq), 0);
	CHECK_EQ(mlxring_qp_geometry(NULL, &rq, &ours), 0);
	CHECK_EQ(ours.rq.count, theirs.rq.wqe_cnt);
	CHECK_EQ(ours.rq.stride, 1 << theirs.rq.wqe_shift);
	CHECK_EQ(ours.rq_offset, theirs.rq.offset);
	check_qp_bytes(&ours, theirs.buf.buf, theirs.buf.length);
	CHECK_EQ(ibv_destroy_wq(object.rwq.in), 0);
}

CASE(mlx4_wq)
{
	struct provider provider = open_mlx4();
	struct ibv_cq *cq = create_cq(&provider, 1);

	for (unsigned int i = 0; i < RTE_DIM(sge_counts); i++)
		FOR_EACH_SIZE(wqes, 8192)
			compare_wq(&provider, cq, wqes, sge_counts[i]);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	provider_close(&provider);
}

static void
compare_srq(const struct provider *provider, uint32_t wqes, uint32_t sges)
{
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = wqes, .max_sge = sges}};
	struct mlxring_geometry ours;
	struct mlx4dv_srq theirs = {0};
	struct mlx4dv_obj object = {.srq.out = &theirs};

	provider_trace("SRQ of %u WQEs with %u entries", wqes, sges);
	object.srq.in = ibv_create_srq(provider->pd, &attr);
	CHECK(object.srq.in != NULL);
	CHECK_EQ(mlx4dv_init_obj(&object, MLX4DV_OBJ_SRQ), 0);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX4, wqes, sges, provider->limits.max_srq_wr, &ours),
		 0);
	CHECK_EQ(ours.stride, 1 << theirs.wqe_shift);
	CHECK_EQ(ours.capacity, attr.attr.max_wr);
	/* Deliberate: we offer all the entries that a slot holds, and libmlx4 those asked for. */
	CHECK_EQ(attr.attr.max_sge, sges);
	CHECK_EQ(ours.sges, (1 << theirs.wqe_shift) / sizeof(struct mlx4_wqe_data_seg) - 1);
	check_same_srq(&ours, object.srq.in, sges, theirs.buf.buf, theirs.db, theirs.head,
		       theirs.tail);
	CHECK_EQ(ibv_destroy_srq(object.srq.in), 0);
}

CASE(mlx4_srq)
{
	struct provider provider = open_mlx4();

	for (unsigned int i = 0; i < RTE_DIM(sge_counts); i++)
		FOR_EACH_SIZE(wqes, 2048)
			compare_srq(&provider, wqes, sge_counts[i]);
	compare_srq(&provider, provider.limits.max_srq_wr, 1);
	provider_close(&provider);
}

/* Deliberate: libmlx4 builds a list that 16-bit links cannot span, and the kernel refuses it. */
CASE(mlx4_srq_beyond_its_links)
{
	struct provider provider = open_mlx4();
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = 1 << 16, .max_sge = 1}};
	struct mlxring_geometry ours;

	provider_trace("SRQ of 65536 WQEs");
	CHECK(ibv_create_srq(provider.pd, &attr) == NULL);
	CHECK_EQ(dirty_largest_request(), (1 << 17) * 32);
	CHECK_EQ(mlxring_srq_geometry(MLXRING_MLX4, 1 << 16, 1, 0, &ours), -E2BIG);
	provider_close(&provider);
}

/* Deliberate: a zero is a caller's mistake here, where the provider quietly takes it for 1. */
CASE(mlx4_zero_requests)
{
	struct provider provider = open_mlx4();
	struct ibv_cq *cq = create_cq(&provider, 1);
	struct mlxring_geometry ours;

	provider_trace("WQ without WQEs");
	CHECK_EQ(ibv_destroy_wq(provider_create_wq(&provider, cq, 0, 1)), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, 0, 1, &ours), -EINVAL);

	provider_trace("WQ without scatter entries");
	CHECK_EQ(ibv_destroy_wq(provider_create_wq(&provider, cq, 8, 0)), 0);
	CHECK_EQ(mlxring_rq_geometry(MLXRING_MLX4, 8, 0, &ours), -EINVAL);
	CHECK_EQ(ibv_destroy_cq(cq), 0);
	provider_close(&provider);
}
