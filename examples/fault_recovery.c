/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A verbs receiver that recovers from error completions, and checks against the model that it can
 * account for every frame. Run it under mlxsim --step; see doc/model/faults.md.
 */

#include <err.h>
#include <errno.h>
#include <infiniband/verbs.h>
#include <inttypes.h>
#include <mlxsim.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FRAMES 1000
#define BURST 4
#define BUFFERS 32

static const uint8_t frame[60] = {0x02, 0, 0, 0, 0x0a, 0x01};
static uint8_t buffers[BUFFERS][2048];
static struct ibv_mr *mr;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static unsigned int delivered, recoveries;

/* Some verbs return an errno, and others set it. */
static void
check(int error, const char *what)
{
	if (error != 0)
		errx(EXIT_FAILURE, "cannot %s: %s", what, strerror(error));
}

static void *
made(void *object, const char *what)
{
	check(object != NULL ? 0 : errno != 0 ? errno : ENODEV, what);
	return object;
}

static void
post(uint64_t index)
{
	struct ibv_sge buffer = {(uintptr_t)buffers[index], sizeof(buffers[index]), mr->lkey};
	struct ibv_recv_wr request = {.wr_id = index, .sg_list = &buffer, .num_sge = 1}, *bad;

	check(ibv_post_recv(qp, &request, &bad), "post a buffer");
}

/* The reset takes the queue's remaining completions out of the CQ, so every buffer is free. */
static void
restart(void)
{
	struct ibv_qp_attr change = {.qp_state = IBV_QPS_RESET, .port_num = 1};

	check(ibv_modify_qp(qp, &change, IBV_QP_STATE), "reset the QP");
	change.qp_state = IBV_QPS_INIT;
	check(ibv_modify_qp(qp, &change, IBV_QP_STATE | IBV_QP_PORT), "initialise the QP");
	for (unsigned int i = 0; i < BUFFERS; i++)
		post(i);
	change.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(qp, &change, IBV_QP_STATE), "start the QP");
}

static void
set_up(void)
{
	struct ibv_device **devices = made(ibv_get_device_list(NULL), "list the adapters");
	struct ibv_context *context =
		made(ibv_open_device(made(devices[0], "find an adapter")), "open the adapter");
	struct ibv_pd *pd = made(ibv_alloc_pd(context), "allocate a PD");
	struct ibv_qp_init_attr queue = {.qp_type = IBV_QPT_RAW_PACKET, .cap = {1, BUFFERS, 1, 1}};
	struct {
		struct ibv_flow_attr head;
		struct ibv_flow_spec_eth ethernet;
	} rule = {{.size = sizeof(rule), .num_of_specs = 1, .port = 1},
		  {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.ethernet)}};

	ibv_free_device_list(devices);
	mr = made(ibv_reg_mr(pd, buffers, sizeof(buffers), IBV_ACCESS_LOCAL_WRITE), "register");
	cq = made(ibv_create_cq(context, BUFFERS, NULL, NULL, 0), "create a CQ");
	queue.send_cq = queue.recv_cq = cq;
	qp = made(ibv_create_qp(pd, &queue), "create a QP");
	restart();
	memcpy(rule.ethernet.val.dst_mac, frame, sizeof(rule.ethernet.val.dst_mac));
	memset(rule.ethernet.mask.dst_mac, 0xff, sizeof(rule.ethernet.mask.dst_mac));
	made(ibv_create_flow(qp, &rule.head), "add a rule");
}

static void
receive(void)
{
	struct ibv_wc done;

	while (ibv_poll_cq(cq, 1, &done) == 1) {
		if (done.status == IBV_WC_SUCCESS || done.status == IBV_WC_LOC_LEN_ERR) {
			delivered += done.status == IBV_WC_SUCCESS;
			post(done.wr_id);
		} else {
			recoveries++;
			restart();
		}
	}
}

int
main(void)
{
	const struct mlxsim_control *model = mlxsim_attach();
	struct mlxsim_fault_counters faults;
	struct mlxsim_counters counters;
	uint64_t dropped;

	if (model == NULL || !model->is_stepped())
		errx(EXIT_FAILURE, "run this under mlxsim --step");
	set_up();
	for (unsigned int offered = 1; offered <= FRAMES; offered++) {
		check(-model->inject(0, frame, sizeof(frame)), "offer a frame");
		if (offered % BURST == 0) {
			model->step();
			receive();
		}
	}
	model->clear_faults();
	model->step();
	receive();
	model->counters(0, &counters);
	model->fault_counters(0, &faults);
	dropped = counters.rx_no_buffer + counters.rx_no_rule + faults.rx_failed + faults.rx_lost;
	printf("%u offered, %u delivered, %" PRIu64 " dropped, %u recoveries\n", FRAMES, delivered,
	       dropped, recoveries);
	return delivered + dropped == FRAMES ? EXIT_SUCCESS : EXIT_FAILURE;
}
