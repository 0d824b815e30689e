/* SPDX-License-Identifier: BSD-3-Clause */

/* The mistake that the driver must avoid, made with plain verbs to show that the model sees it. */

#include <string.h>

#include <infiniband/verbs.h>
#include <rte_malloc.h>

#include "support/cases.h"
#include "support/model.h"

#define BLOCK_SIZE (4 * RTE_PGSIZE_2M)
#define FRAME_LENGTH 1000

static struct ibv_qp *
open_sender(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_qp_init_attr init = {.qp_type = IBV_QPT_RAW_PACKET, .cap = {4, 4, 1, 1, 0}};
	struct ibv_qp_attr state = {.qp_state = IBV_QPS_INIT, .port_num = 1};
	struct ibv_context *context;
	struct ibv_pd *pd;
	struct ibv_qp *qp;

	CHECK(devices != NULL && devices[0] != NULL);
	context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	CHECK(context != NULL);
	pd = ibv_alloc_pd(context);
	init.send_cq = init.recv_cq = ibv_create_cq(context, 16, NULL, NULL, 0);
	CHECK(pd != NULL && init.send_cq != NULL);
	qp = ibv_create_qp(pd, &init);
	CHECK(qp != NULL);
	CHECK_EQ(ibv_modify_qp(qp, &state, IBV_QP_STATE | IBV_QP_PORT), 0);
	for (state.qp_state = IBV_QPS_RTR; state.qp_state <= IBV_QPS_RTS; state.qp_state++)
		CHECK_EQ(ibv_modify_qp(qp, &state, IBV_QP_STATE), 0);
	return qp;
}

static enum ibv_wc_status
send_frame(struct ibv_qp *qp, const struct ibv_mr *mr)
{
	/* The block's first page may hold other allocations, and so stay. */
	char *frame = RTE_PTR_ADD(mr->addr, BLOCK_SIZE / 2);
	struct ibv_sge part = {(uintptr_t)frame, FRAME_LENGTH, mr->lkey};
	struct ibv_send_wr request = {.sg_list = &part,
				      .num_sge = 1,
				      .opcode = IBV_WR_SEND,
				      .send_flags = IBV_SEND_SIGNALED};
	struct ibv_send_wr *refused;
	struct ibv_wc completion;

	memset(frame, 2, FRAME_LENGTH);
	CHECK_EQ(ibv_post_send(qp, &request, &refused), 0);
	model_step();
	CHECK_EQ(ibv_poll_cq(qp->send_cq, 1, &completion), 1);
	return completion.status;
}

CASE(a_key_outlives_its_eal_pages)
{
	struct ibv_qp *qp = open_sender();
	void *block = rte_malloc(NULL, BLOCK_SIZE, RTE_PGSIZE_2M);
	struct ibv_mr *old = ibv_reg_mr(qp->pd, block, BLOCK_SIZE, 0), *fresh;

	CHECK(old != NULL);
	CHECK_EQ(send_frame(qp, old), IBV_WC_SUCCESS);
	rte_free(block);
	block = rte_malloc(NULL, BLOCK_SIZE, RTE_PGSIZE_2M);
	CHECK(block == old->addr);
	fresh = ibv_reg_mr(qp->pd, block, BLOCK_SIZE, 0);
	CHECK(fresh != NULL);
	CHECK_EQ(send_frame(qp, fresh), IBV_WC_SUCCESS);
	CHECK_EQ(send_frame(qp, old), IBV_WC_LOC_PROT_ERR);
}
