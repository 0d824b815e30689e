/* SPDX-License-Identifier: BSD-3-Clause */

#include "rig.h"

#include <stdlib.h>
#include <string.h>

#include "support/rng.h"

#define DEPTH 16
#define FRAMES 300
#define MAX_FRAME 1514

struct rig
rig_open(void)
{
	struct ibv_device **devices;
	struct rig rig = {0};

	CHECK(model_is_stepped());
	devices = ibv_get_device_list(NULL);
	CHECK(devices != NULL && devices[0] != NULL);
	rig.context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	CHECK(rig.context != NULL);
	rig.pd = ibv_alloc_pd(rig.context);
	CHECK(rig.pd != NULL);
	return rig;
}

void
rig_close(struct rig *rig)
{
	CHECK_EQ(ibv_dealloc_pd(rig->pd), 0);
	CHECK_EQ(ibv_close_device(rig->context), 0);
	CHECK_EQ(model_get()->objects(), 0);
}

struct ibv_cq *
rig_cq(const struct rig *rig, uint32_t entries)
{
	struct ibv_cq_init_attr_ex attr = {.cqe = entries,
					   .comp_mask = IBV_CQ_INIT_ATTR_MASK_PD,
					   .parent_domain = rig->domain};

	if (rig->domain == NULL)
		return ibv_create_cq(rig->context, entries, NULL, NULL, 0);
	return ibv_cq_ex_to_cq(ibv_create_cq_ex(rig->context, &attr));
}

static struct ibv_qp *
ready_qp(struct ibv_pd *pd, struct ibv_cq *cq, uint32_t receives)
{
	struct ibv_qp_init_attr attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.send_cq = cq,
		.recv_cq = cq,
		.cap = {.max_send_wr = DEPTH,
			.max_send_sge = 1,
			.max_recv_wr = receives,
			.max_recv_sge = receives > 0},
	};
	struct ibv_qp_attr step = {.qp_state = IBV_QPS_INIT, .port_num = 1};
	struct ibv_qp *qp = ibv_create_qp(pd, &attr);

	CHECK(qp != NULL);
	CHECK_EQ(ibv_modify_qp(qp, &step, IBV_QP_STATE | IBV_QP_PORT), 0);
	for (step.qp_state = IBV_QPS_RTR; step.qp_state <= IBV_QPS_RTS; step.qp_state++)
		CHECK_EQ(ibv_modify_qp(qp, &step, IBV_QP_STATE), 0);
	return qp;
}

void
rig_create_queues(struct rig *rig)
{
	struct ibv_pd *pd = rig->domain != NULL ? rig->domain : rig->pd;
	/* Its size is no multiple of a page. */
	struct ibv_srq_init_attr srq = {.attr = {.max_wr = DEPTH, .max_sge = 1}};
	struct ibv_wq_init_attr wq = {.wq_type = IBV_WQT_RQ, .max_wr = DEPTH, .max_sge = 1};
	struct ibv_flow_attr rule = {
		.type = IBV_FLOW_ATTR_ALL_DEFAULT, .size = sizeof(rule), .port = 1};

	rig->cq = rig_cq(rig, 2 * DEPTH);
	CHECK(rig->cq != NULL);
	rig->srq = ibv_create_srq(pd, &srq);
	CHECK(rig->srq != NULL);
	wq.pd = pd;
	wq.cq = rig->cq;
	rig->wq = ibv_create_wq(rig->context, &wq);
	CHECK(rig->wq != NULL);
	rig->sender = ready_qp(pd, rig->cq, 0);
	rig->receiver = ready_qp(pd, rig->cq, DEPTH);
	rig->flow = ibv_create_flow(rig->receiver, &rule);
	CHECK(rig->flow != NULL);
}

void
rig_destroy_queues(struct rig *rig)
{
	CHECK_EQ(ibv_destroy_flow(rig->flow), 0);
	CHECK_EQ(ibv_destroy_qp(rig->receiver), 0);
	CHECK_EQ(ibv_destroy_qp(rig->sender), 0);
	CHECK_EQ(ibv_destroy_wq(rig->wq), 0);
	CHECK_EQ(ibv_destroy_srq(rig->srq), 0);
	CHECK_EQ(ibv_destroy_cq(rig->cq), 0);
}

static void
exchange(const struct rig *rig, struct ibv_sge out, struct ibv_sge in)
{
	struct ibv_recv_wr receive = {.sg_list = &in, .num_sge = 1}, *bad_receive;
	struct ibv_send_wr *bad_send, send = {.sg_list = &out,
					      .num_sge = 1,
					      .opcode = IBV_WR_SEND,
					      .send_flags = IBV_SEND_SIGNALED};
	struct ibv_wc done[3];

	CHECK_EQ(ibv_post_recv(rig->receiver, &receive, &bad_receive), 0);
	CHECK_EQ(ibv_post_send(rig->sender, &send, &bad_send), 0);
	while (model_step() > 0)
		continue;
	CHECK_EQ(ibv_poll_cq(rig->cq, RTE_DIM(done), done), 2);
	CHECK(done[0].status == IBV_WC_SUCCESS && done[1].status == IBV_WC_SUCCESS);
	CHECK_EQ(done[done[1].opcode == IBV_WC_RECV].byte_len, out.length);
}

void
rig_pass_traffic(struct rig *rig)
{
	static uint8_t frames[2][MAX_FRAME];
	struct ibv_mr *mr = ibv_reg_mr(rig->pd, frames, sizeof(frames), IBV_ACCESS_LOCAL_WRITE);
	uint64_t rng = 1;

	CHECK(mr != NULL);
	for (int n = 0; n < FRAMES; n++) {
		const uint32_t length = rng_range(&rng, 60, MAX_FRAME);

		for (uint32_t i = 0; i < length; i++)
			frames[0][i] = rng_next(&rng);
		frames[0][0] = 0x06; /* unicast, and no netdev's address */
		exchange(rig, (struct ibv_sge){(uintptr_t)frames[0], length, mr->lkey},
			 (struct ibv_sge){(uintptr_t)frames[1], MAX_FRAME, mr->lkey});
		CHECK(memcmp(frames[0], frames[1], length) == 0);
	}
	CHECK_EQ(ibv_dereg_mr(mr), 0);
}

void
rig_check_memzones(size_t page_size)
{
	unsigned int count, seen[MLXSIM_SRQ + 1] = {0};
	struct mlxsim_region *regions = model_regions(&count);

	for (unsigned int i = 0; i < count; i++) {
		const struct rte_memzone *zone = model_region_memzone(&regions[i]);

		CHECK(zone != NULL && strncmp(zone->name, "mlxring_", strlen("mlxring_")) == 0);
		CHECK_EQ(zone->hugepage_sz, page_size);
		CHECK(regions[i].kind < RTE_DIM(seen));
		seen[regions[i].kind]++;
	}
	free(regions);
	CHECK(seen[MLXSIM_CQ] == 1 && seen[MLXSIM_SRQ] == 1);
	/* libmlx4 gives even the sender an RQ, of one WQE. */
	CHECK(seen[MLXSIM_SQ] == 2 && seen[MLXSIM_RQ] >= 2 && seen[MLXSIM_DOORBELL_RECORD] >= 4);
}
