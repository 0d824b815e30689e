/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A plain verbs program that receives Ethernet frames on port 1 of a ConnectX-3, through an SRQ.
 * Its rings come from memzones, and its buffers from a buffer table. For each frame it prints the
 * buffer's index, the buffer's offset in the table, and the bytes.
 */

#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <infiniband/mlx5dv.h>

#include <mlxring_table.h>
#include <mlxring_verbs.h>
#include <rte_eal.h>
#include <rte_memory.h>

#define PORT 1
#define BUFFERS 63
#define BUFFER_SIZE 9216

struct receiver {
	struct ibv_context *context;
	struct mlxring_verbs *allocator;
	struct mlxring_table table;
	struct ibv_pd *pd;
	struct ibv_mr *mr;
	struct ibv_cq *cq;
	struct ibv_srq *srq;
	struct ibv_qp *qp;
	struct ibv_flow *flow;
};

/* Verbs return a positive errno, and libmlxring a negative one. */
static void
check(int status, const char *action)
{
	if (status != 0)
		errx(EXIT_FAILURE, "cannot %s: %s", action, strerror(abs(status)));
}

static void *
need(void *object, const char *action)
{
	if (object == NULL)
		err(EXIT_FAILURE, "cannot %s", action);
	return object;
}

static struct ibv_context *
open_device(const char *name)
{
	struct ibv_device **devices = ibv_get_device_list(NULL), **device = devices;
	struct ibv_context *context;

	while (device != NULL && *device != NULL && strcmp((*device)->name, name) != 0)
		device++;
	if (device == NULL || *device == NULL)
		errx(EXIT_FAILURE, "no device \"%s\"; ibv_devices lists them", name);
	if (mlx5dv_is_supported(*device))
		errx(EXIT_FAILURE,
		     "Linux gives an mlx5 raw QP on an SRQ no RQ; name an mlx4 device");
	context = need(ibv_open_device(*device), "open the device");
	ibv_free_device_list(devices);
	return context;
}

/* In VXLAN offload mode Linux drops a raw QP's SRQ without an error, and nothing would arrive. */
static void
refuse_vxlan_mode(struct ibv_context *context)
{
	struct ibv_device_attr_ex device;

	check(ibv_query_device_ex(context, NULL, &device), "query the device");
	if (device.rss_caps.rx_hash_fields_mask & IBV_RX_HASH_INNER)
		errx(EXIT_FAILURE, "in VXLAN offload mode Linux erases a raw QP's SRQ; use an "
				   "adapter without that offload, such as a plain ConnectX-3");
}

static void
post(const struct receiver *r, uint32_t index)
{
	struct ibv_sge sge = {(uintptr_t)mlxring_table_addr(&r->table, index), BUFFER_SIZE,
			      r->mr->lkey};
	struct ibv_recv_wr wr = {.wr_id = index, .sg_list = &sge, .num_sge = 1}, *bad;

	check(ibv_post_srq_recv(r->srq, &wr, &bad), "post a buffer");
}

static void
create_srq(struct receiver *r)
{
	struct ibv_srq_init_attr attr = {.attr = {.max_wr = BUFFERS, .max_sge = 1}};

	check(mlxring_table_create(mlxring_verbs_heap(r->allocator), BUFFERS, BUFFER_SIZE,
				   MLXRING_CHUNK_SIZE, SOCKET_ID_ANY, &r->table),
	      "create the buffer table");
	r->pd = need(ibv_alloc_pd(r->context), "allocate a PD");
	r->mr = need(ibv_reg_mr(r->pd, r->table.base, r->table.layout.size, IBV_ACCESS_LOCAL_WRITE),
		     "register the buffers (check ulimit -l)");
	r->srq = need(ibv_create_srq(r->pd, &attr), "create an SRQ");
	for (uint32_t i = 0; i < BUFFERS; i++)
		post(r, i);
}

static void
create_qp(struct receiver *r)
{
	struct ibv_qp_init_attr attr = {.qp_type = IBV_QPT_RAW_PACKET, .srq = r->srq};
	struct ibv_qp_attr state = {.qp_state = IBV_QPS_INIT, .port_num = PORT};
	/* Takes every frame that the kernel's own rules leave. */
	struct ibv_flow_attr rule = {
		.type = IBV_FLOW_ATTR_ALL_DEFAULT, .size = sizeof(rule), .port = PORT};

	r->cq = need(ibv_create_cq(r->context, BUFFERS, NULL, NULL, 0), "create a CQ");
	attr.send_cq = attr.recv_cq = r->cq;
	r->qp = need(ibv_create_qp(r->pd, &attr), "create a raw QP (it needs CAP_NET_RAW)");
	check(ibv_modify_qp(r->qp, &state, IBV_QP_STATE | IBV_QP_PORT), "bind the QP to its port");
	state.qp_state = IBV_QPS_RTR;
	check(ibv_modify_qp(r->qp, &state, IBV_QP_STATE), "make the QP ready");
	r->flow = need(ibv_create_flow(r->qp, &rule), "add a flow rule");
}

static void
receive_one(const struct receiver *r)
{
	const uint8_t *frame;
	struct ibv_wc done;
	int count;

	do
		count = ibv_poll_cq(r->cq, 1, &done);
	while (count == 0);
	if (count < 0 || done.status != IBV_WC_SUCCESS)
		errx(EXIT_FAILURE, "cannot receive: %s",
		     count < 0 ? "the CQ failed" : ibv_wc_status_str(done.status));
	frame = mlxring_table_addr(&r->table, done.wr_id);
	printf("%" PRIu64 " %td ", done.wr_id, frame - (const uint8_t *)r->table.base);
	for (uint32_t i = 0; i < done.byte_len; i++)
		printf("%02x", frame[i]);
	putchar('\n');
	post(r, done.wr_id);
}

static void
destroy_queues(struct receiver *r)
{
	check(ibv_destroy_flow(r->flow), "remove the flow rule");
	check(ibv_destroy_qp(r->qp), "destroy the QP");
	check(ibv_destroy_cq(r->cq), "destroy the CQ");
	check(ibv_destroy_srq(r->srq), "destroy the SRQ");
	check(ibv_dereg_mr(r->mr), "deregister the buffers");
	check(ibv_dealloc_pd(r->pd), "free the PD");
	check(mlxring_table_destroy(mlxring_verbs_heap(r->allocator), &r->table),
	      "destroy the buffer table");
}

int
main(int argc, char **argv)
{
	struct receiver r;
	unsigned long frames;
	char *end;

	if (argc < 3 || argc > 4)
		errx(2, "usage: srq_receiver DEVICE FRAMES [\"EAL OPTIONS\"]");
	errno = 0;
	frames = strtoul(argv[2], &end, 10);
	if (!isdigit((unsigned char)argv[2][0]) || *end != '\0' || errno == ERANGE)
		errx(2, "bad number of frames \"%s\"; give a whole number", argv[2]);

	r.context = open_device(argv[1]);
	refuse_vxlan_mode(r.context);
	check(mlxring_verbs_start_eal(argv[3]), "start EAL");
	check(mlxring_verbs_attach(r.context, NULL, &r.allocator), "attach the allocator");
	create_srq(&r);
	create_qp(&r);
	while (frames-- > 0)
		receive_one(&r);
	destroy_queues(&r);
	check(mlxring_verbs_detach(r.allocator), "detach the allocator");
	check(ibv_close_device(r.context), "close the device");
	check(rte_eal_cleanup(), "stop EAL");
	return EXIT_SUCCESS;
}
