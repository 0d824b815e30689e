/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Verbs that leave the rings to libmlx5: it builds, posts and polls them, and so witnesses the
 * model. They follow "open". Objects are named by the order of their creation, from 0.
 */

#include <arpa/inet.h>
#include <errno.h>
#include <string.h>

#include "async.h"
#include "devx_verbs_queues.h"

#define MAX_THINGS 256

static struct thing things[MAX_THINGS];
static unsigned int thing_count;

struct library library;

struct thing *
thing_named(const char *name)
{
	require(number(name) < thing_count, name);
	return &things[number(name)];
}

static void
report(const char *event, int error)
{
	printf("{\"event\": \"%s\", \"errno\": %d}\n", event, error);
}

static void
keep(struct thing thing)
{
	const bool made =
		thing.cq || thing.srq || thing.wq || thing.table || thing.qp || thing.flow;

	report("made", made ? 0 : errno);
	require(thing_count < MAX_THINGS, "room for an object");
	things[thing_count++] = thing;
}

/* ibv_cq ENTRIES CQE_SIZE: later queues complete on it. */
static void
make_cq(char **arguments)
{
	struct ibv_cq_init_attr_ex attributes = {.cqe = number(arguments[0])};
	struct mlx5dv_cq_init_attr provider = {.comp_mask = MLX5DV_CQ_INIT_ATTR_MASK_CQE_SIZE,
					       .cqe_size = number(arguments[1])};

	library.cq = ibv_cq_ex_to_cq(mlx5dv_create_cq(rig.context, &attributes, &provider));
	keep((struct thing){.cq = library.cq});
}

/* ibv_srq WQES SEGMENTS: later QPs are attached to it. */
static void
make_srq(char **arguments)
{
	struct ibv_srq_init_attr attributes = {.attr.max_wr = number(arguments[0]),
					       .attr.max_sge = number(arguments[1])};

	library.srq = ibv_create_srq(rig.pd, &attributes);
	keep((struct thing){.srq = library.srq});
}

/* ibv_wq WQES SEGMENTS */
static void
make_wq(char **arguments)
{
	struct ibv_wq_init_attr attributes = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = number(arguments[0]),
		.max_sge = number(arguments[1]),
		.pd = rig.pd,
		.cq = library.cq,
	};

	keep((struct thing){.wq = ibv_create_wq(rig.context, &attributes)});
}

/* ibv_offloads CREATE_FLAGS TUNNELS: for later QPs. */
static void
set_offloads(char **arguments)
{
	library.create_flags = number(arguments[0]);
	library.tunnels = number(arguments[1]);
}

static void
keep_qp(struct ibv_qp_init_attr_ex *attributes)
{
	struct mlx5dv_qp_init_attr provider = {.comp_mask =
						       MLX5DV_QP_INIT_ATTR_MASK_QP_CREATE_FLAGS,
					       .create_flags = MLX5DV_QP_CREATE_TUNNEL_OFFLOADS};

	keep((struct thing){.qp = library.tunnels
					  ? mlx5dv_create_qp(rig.context, attributes, &provider)
					  : ibv_create_qp_ex(rig.context, attributes)});
}

/* ibv_qp SEND_WQES RECEIVE_WQES SEGMENTS INLINE */
static void
make_qp(char **arguments)
{
	struct ibv_qp_init_attr_ex attributes = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_CREATE_FLAGS,
		.pd = rig.pd,
		.create_flags = library.create_flags,
		.send_cq = library.cq,
		.recv_cq = library.cq,
		.srq = library.srq,
		.cap = {number(arguments[0]), number(arguments[1]), number(arguments[2]),
			number(arguments[2]), number(arguments[3])},
	};

	keep_qp(&attributes);
}

/* ibv_rss WQ WQ FIELDS: makes two objects, a table of the WQs and a QP on it. */
static void
make_rss(char **arguments)
{
	struct ibv_wq *wqs[] = {thing_named(arguments[0])->wq, thing_named(arguments[1])->wq};
	struct ibv_rwq_ind_table_init_attr table = {.log_ind_tbl_size = 1, .ind_tbl = wqs};
	uint8_t key[40];
	struct ibv_qp_init_attr_ex attributes = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = rig.pd,
		.rwq_ind_tbl = ibv_create_rwq_ind_table(rig.context, &table),
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, sizeof(key), key, number(arguments[2])},
	};

	keep((struct thing){.table = attributes.rwq_ind_tbl});
	unhex(rss_key, key, sizeof(key));
	keep_qp(&attributes);
}

/* ibv_flow QP TYPE PRIORITY MAC ADDRESS UDP_PORT: all of the destination. 0 leaves one out. */
static void
make_flow(char **arguments)
{
	struct {
		struct ibv_flow_attr attributes;
		struct ibv_flow_spec_eth eth;
		struct ibv_flow_spec_ipv4 ipv4;
		struct ibv_flow_spec_tcp_udp udp;
	} rule = {
		.attributes = {.type = number(arguments[1]),
			       .priority = number(arguments[2]),
			       .port = 1},
		.eth = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.eth)},
		.ipv4 = {.type = IBV_FLOW_SPEC_IPV4, .size = sizeof(rule.ipv4)},
		.udp = {.type = IBV_FLOW_SPEC_UDP, .size = sizeof(rule.udp)},
	};

	if (unhex(arguments[3], rule.eth.val.dst_mac, sizeof(rule.eth.val.dst_mac)) > 0) {
		memset(rule.eth.mask.dst_mac, 0xff, sizeof(rule.eth.mask.dst_mac));
		rule.attributes.num_of_specs = 1;
	}
	if (number(arguments[4]) != 0) {
		rule.ipv4.val.dst_ip = htonl(number(arguments[4]));
		rule.ipv4.mask.dst_ip = UINT32_MAX;
		rule.attributes.num_of_specs = 2;
	}
	if (number(arguments[5]) != 0) {
		rule.udp.val.dst_port = htons(number(arguments[5]));
		rule.udp.mask.dst_port = UINT16_MAX;
		rule.attributes.num_of_specs = 3;
	}
	keep((struct thing){
		.flow = ibv_create_flow(thing_named(arguments[0])->qp, &rule.attributes)});
}

/* ibv_destroy OBJECT */
static void
destroy(char **arguments)
{
	const struct thing *thing = thing_named(arguments[0]);
	int error;

	if (thing->cq != NULL)
		error = ibv_destroy_cq(thing->cq);
	else if (thing->srq != NULL)
		error = ibv_destroy_srq(thing->srq);
	else if (thing->wq != NULL)
		error = ibv_destroy_wq(thing->wq);
	else if (thing->table != NULL)
		error = ibv_destroy_rwq_ind_table(thing->table);
	else if (thing->qp != NULL)
		error = ibv_destroy_qp(thing->qp);
	else
		error = ibv_destroy_flow(thing->flow);
	report("destroy", error);
}

/* ibv_state QP|WQ STATE */
static void
change_state(char **arguments)
{
	const struct thing *thing = thing_named(arguments[0]);
	struct ibv_wq_attr wq = {.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = number(arguments[1])};
	struct ibv_qp_attr qp = {.qp_state = number(arguments[1]), .port_num = 1};
	const int mask = IBV_QP_STATE | (qp.qp_state == IBV_QPS_INIT ? IBV_QP_PORT : 0);

	report("state", thing->wq != NULL ? ibv_modify_wq(thing->wq, &wq)
					  : ibv_modify_qp(thing->qp, &qp, mask));
}

/* ibv_query QP */
static void
query(char **arguments)
{
	struct ibv_qp_init_attr creation;
	struct ibv_qp_attr now;

	require(ibv_query_qp(thing_named(arguments[0])->qp, &now, IBV_QP_STATE, &creation) == 0,
		"querying the QP");
	printf("{\"event\": \"query\", \"state\": %d}\n", now.qp_state);
}

static unsigned int
index_of(const void *queue)
{
	for (unsigned int i = 0; i < thing_count; i++)
		if (things[i].qp == queue || things[i].wq == queue)
			return i;
	give_up("finding the queue of an event");
}

/* ibv_async LIMIT */
static void
read_async_events(char **arguments)
{
	print_async_events(rig.context, number(arguments[0]), index_of);
}

/* adopt: RQs from "remake" will take WQEs from the verbs SRQ, and complete on the verbs CQ. */
static void
adopt(char **arguments)
{
	struct mlx5dv_srq srq = {.comp_mask = MLX5DV_SRQ_MASK_SRQN};
	struct mlx5dv_cq cq = {0};
	struct mlx5dv_obj query = {.cq = {library.cq, &cq}, .srq = {library.srq, &srq}};

	(void)arguments;
	require(mlx5dv_init_obj(&query, MLX5DV_OBJ_CQ | MLX5DV_OBJ_SRQ) == 0,
		"reading the numbers");
	rig.sharing = LINKED;
	rig.parts[RMP].number = srq.srqn;
	rig.parts[RX_CQ].number = cq.cqn;
}

const struct verb library_verbs[] = {
	{"ibv_cq", 2, make_cq},
	{"ibv_srq", 2, make_srq},
	{"ibv_wq", 2, make_wq},
	{"ibv_qp", 4, make_qp},
	{"ibv_offloads", 2, set_offloads},
	{"ibv_rss", 3, make_rss},
	{"ibv_flow", 6, make_flow},
	{"ibv_destroy", 1, destroy},
	{"ibv_state", 2, change_state},
	{"ibv_query", 1, query},
	{"ibv_async", 1, read_async_events},
	{"adopt", 0, adopt},
	{NULL, 0, NULL},
};
