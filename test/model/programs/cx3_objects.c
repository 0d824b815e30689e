/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs that create, change and destroy objects. */

#include "cx3.h"

#include <endian.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>

static void *
fresh_memory(size_t size)
{
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	require(memory != MAP_FAILED, "mmap");
	return memory;
}

/* Dirty, as an allocator's memory may be. */
static void *
allocate(size_t size, void *unused)
{
	uint8_t *memory = memset(fresh_memory(size + PAGE), 0x5a, size + PAGE);

	(void)unused;
	if (settings.skew_after == 0)
		return memory + settings.skew;
	settings.skew_after--;
	return memory;
}

static void
keep(void *memory, void *unused)
{
	(void)memory;
	(void)unused;
}

static void
report_creation(const char *verb, const void *object)
{
	report(verb, object == NULL ? errno : 0);
}

/* open NAME */
static void
open_device(char **arguments)
{
	struct mlx4dv_ctx_allocators allocators = {allocate, keep, NULL};
	struct ibv_device **list = ibv_get_device_list(NULL);

	require(list != NULL, "listing the devices");
	for (struct ibv_device **device = list; *device != NULL; device++)
		if (strcmp(ibv_get_device_name(*device), arguments[0]) == 0)
			rig.context = ibv_open_device(*device);
	ibv_free_device_list(list);
	require(rig.context != NULL &&
			mlx4dv_set_context_attr(rig.context, MLX4DV_SET_CTX_ATTR_BUF_ALLOCATORS,
						&allocators) == 0,
		"opening the device");
	rig.pd = ibv_alloc_pd(rig.context);
	require(rig.pd != NULL, "allocating a PD");
	rig.buffers = fresh_memory(BUFFERS * BUFFER_SIZE);
	rig.mr = ibv_reg_mr(rig.pd, rig.buffers, BUFFERS * BUFFER_SIZE, IBV_ACCESS_LOCAL_WRITE);
	require(rig.mr != NULL, "registering the buffers");
}

/* mr ACCESS same|other: later WQEs use a new MR, in the same PD or another. */
static void
register_again(char **arguments)
{
	struct ibv_pd *pd = strcmp(arguments[1], "same") == 0 ? rig.pd : ibv_alloc_pd(rig.context);

	require(pd != NULL, "allocating a PD");
	rig.mr = ibv_reg_mr(pd, rig.buffers, BUFFERS * BUFFER_SIZE, number(arguments[0]));
	report("mr", rig.mr != NULL ? 0 : errno);
}

static void
create_cqs(char **arguments)
{
	(void)arguments;
	rig.tx_cq = ibv_create_cq(rig.context, settings.cqes, NULL, rig.channel, 0);
	if (rig.tx_cq != NULL)
		rig.rx_cq = ibv_create_cq(rig.context, settings.cqes, NULL, rig.channel, 0);
	report_creation("cqs", rig.rx_cq);
}

static void
create_srq(char **arguments)
{
	struct ibv_srq_init_attr attr = {.attr = {settings.recv_wr, settings.recv_sge, 0}};

	(void)arguments;
	rig.srq = ibv_create_srq(rig.pd, &attr);
	report_creation("srq", rig.srq);
}

/* qp NAME */
static void
create_qp(char **arguments)
{
	struct ibv_qp_init_attr_ex attr = {
		.send_cq = rig.tx_cq,
		.recv_cq = rig.rx_cq,
		.srq = settings.use_srq ? rig.srq : NULL,
		.cap = {settings.send_wr, settings.recv_wr, settings.send_sge, settings.recv_sge,
			settings.inline_size},
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask = IBV_QP_INIT_ATTR_PD |
			     (settings.qp_flags != 0 ? IBV_QP_INIT_ATTR_CREATE_FLAGS : 0),
		.pd = rig.pd,
		.create_flags = settings.qp_flags,
	};

	report_creation("qp",
			rig.qps[slot_of(arguments[0])] = ibv_create_qp_ex(rig.context, &attr));
}

/* wq NAME */
static void
create_wq(char **arguments)
{
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = settings.recv_wr,
		.max_sge = settings.recv_sge,
		.pd = rig.pd,
		.cq = rig.rx_cq,
		.comp_mask = settings.wq_flags != 0 ? IBV_WQ_INIT_ATTR_FLAGS : 0,
		.create_flags = settings.wq_flags,
	};
	uint8_t log_range = settings.log_range;
	struct ibv_wq *wq;

	settings.log_range = 0;
	require(mlx4dv_set_context_attr(rig.context, MLX4DV_SET_CTX_ATTR_LOG_WQS_RANGE_SZ,
					&log_range) == 0,
		"setting the range");
	wq = rig.wqs[slot_of(arguments[0])] = ibv_create_wq(rig.context, &attr);
	report_creation("wq", wq);
	if (wq != NULL)
		printf("{\"event\": \"wq\", \"number\": %u}\n", wq->wq_num);
}

/* table FIRST_WQ LOG_SIZE */
static void
create_table(char **arguments)
{
	struct ibv_rwq_ind_table_init_attr attr = {
		.log_ind_tbl_size = number(arguments[1]),
		.ind_tbl = &rig.wqs[slot_of(arguments[0])],
	};

	rig.table = ibv_create_rwq_ind_table(rig.context, &attr);
	report_creation("table", rig.table);
}

/* repeat WQ: a table that has it twice. */
static void
create_repeating_table(char **arguments)
{
	struct ibv_wq *wq = rig.wqs[slot_of(arguments[0])];
	struct ibv_rwq_ind_table_init_attr attr = {1, (struct ibv_wq *[]){wq, wq}, 0};

	report_creation("table", ibv_create_rwq_ind_table(rig.context, &attr));
}

/* rss NAME FIELDS */
static void
create_rss(char **arguments)
{
	uint8_t key[RSS_KEY_SIZE];
	struct ibv_qp_init_attr_ex attr = {
		.qp_type = IBV_QPT_RAW_PACKET,
		.comp_mask =
			IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_IND_TABLE | IBV_QP_INIT_ATTR_RX_HASH,
		.pd = rig.pd,
		.rwq_ind_tbl = rig.table,
		.rx_hash_conf = {IBV_RX_HASH_FUNC_TOEPLITZ, unhex(rss_key, key, sizeof(key)), key,
				 number(arguments[1])},
	};

	report_creation("rss",
			rig.qps[slot_of(arguments[0])] = ibv_create_qp_ex(rig.context, &attr));
}

/* state QP|WQ STATE */
static void
change_state(char **arguments)
{
	const unsigned int slot = slot_of(arguments[0]);
	const unsigned int state = number(arguments[1]);
	struct ibv_wq_attr wq = {.attr_mask = IBV_WQ_ATTR_STATE, .wq_state = state};
	struct ibv_qp_attr qp = {.qp_state = state, .port_num = settings.port};
	const int mask = IBV_QP_STATE | (state == IBV_QPS_INIT ? IBV_QP_PORT : 0);

	report("state", arguments[0][0] == 'w' ? ibv_modify_wq(rig.wqs[slot], &wq)
					       : ibv_modify_qp(rig.qps[slot], &qp, mask));
}

/* query QP */
static void
query(char **arguments)
{
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	require(ibv_query_qp(rig.qps[slot_of(arguments[0])], &attr, IBV_QP_STATE, &init) == 0,
		"querying the QP");
	printf("{\"event\": \"query\", \"state\": %d}\n", attr.qp_state);
}

static void
add_spec(struct ibv_flow_attr *attr, const void *spec, size_t size)
{
	memcpy((uint8_t *)attr + attr->size, spec, size);
	attr->size += size;
	attr->num_of_specs++;
}

/* flow NAME QP DESTINATION_MAC MASK. The addresses and ports that are set are destinations. */
static void
create_flow(char **arguments)
{
	union {
		struct ibv_flow_attr attr;
		uint8_t room[256];
	} rule = {.attr = {.type = settings.flow_type,
			   .size = sizeof(rule.attr),
			   .priority = settings.priority,
			   .port = settings.port}};
	struct ibv_flow_spec_eth eth = {IBV_FLOW_SPEC_ETH, sizeof(eth),
					.val.vlan_tag = htobe16(settings.vlan),
					.mask.vlan_tag = htobe16(settings.vlan_mask),
					.mask.src_mac = {settings.source_mask}};
	const struct ibv_flow_spec_ipv4 ipv4 = {IBV_FLOW_SPEC_IPV4, sizeof(ipv4),
						.val.dst_ip = htobe32(settings.ip),
						.mask.dst_ip = htobe32(settings.ip_mask)};
	const struct ibv_flow_spec_ipv4_ext ipv4_ext = {IBV_FLOW_SPEC_IPV4_EXT, sizeof(ipv4_ext),
							.mask.ttl = 0xff};
	const struct ibv_flow_spec_ipv6 ipv6 = {.type = IBV_FLOW_SPEC_IPV6, .size = sizeof(ipv6)};
	const struct ibv_flow_spec_tcp_udp l4 = {settings.l4_spec, sizeof(l4),
						 .val.dst_port = htobe16(settings.l4_port),
						 .mask.dst_port = 0xffff};

	unhex(arguments[2], eth.val.dst_mac, sizeof(eth.val.dst_mac));
	unhex(arguments[3], eth.mask.dst_mac, sizeof(eth.mask.dst_mac));
	if (settings.flow_type == IBV_FLOW_ATTR_NORMAL || eth.val.dst_mac[0] != 0)
		add_spec(&rule.attr, &eth, sizeof(eth));
	if (settings.ip_spec == IBV_FLOW_SPEC_IPV4)
		add_spec(&rule.attr, &ipv4, sizeof(ipv4));
	if (settings.ip_spec == IBV_FLOW_SPEC_IPV4_EXT)
		add_spec(&rule.attr, &ipv4_ext, sizeof(ipv4_ext));
	if (settings.ip_spec == IBV_FLOW_SPEC_IPV6)
		add_spec(&rule.attr, &ipv6, sizeof(ipv6));
	if (settings.l4_spec != 0)
		add_spec(&rule.attr, &l4, sizeof(l4));
	report_creation("flow", rig.flows[slot_of(arguments[0])] = ibv_create_flow(
					rig.qps[slot_of(arguments[1])], &rule.attr));
}

static int
destroy_named(const char *name)
{
	if (strcmp(name, "tx_cq") == 0 || strcmp(name, "rx_cq") == 0)
		return ibv_destroy_cq(name[0] == 't' ? rig.tx_cq : rig.rx_cq);
	if (strcmp(name, "srq") == 0)
		return ibv_destroy_srq(rig.srq);
	if (strcmp(name, "table") == 0)
		return ibv_destroy_rwq_ind_table(rig.table);
	if (strcmp(name, "mr") == 0)
		return ibv_dereg_mr(rig.mr);
	if (strcmp(name, "pd") == 0)
		return ibv_dealloc_pd(rig.pd);
	if (strcmp(name, "context") == 0)
		return ibv_close_device(rig.context);
	if (name[0] == 'w')
		return ibv_destroy_wq(rig.wqs[slot_of(name)]);
	if (name[0] == 'f')
		return ibv_destroy_flow(rig.flows[slot_of(name)]);
	return ibv_destroy_qp(rig.qps[slot_of(name)]);
}

/* destroy NAME */
static void
destroy(char **arguments)
{
	report("destroy", destroy_named(arguments[0]));
}

const struct verb object_verbs[] = {
	{"open", 1, open_device},   {"mr", 2, register_again},
	{"cqs", 0, create_cqs},	    {"srq", 0, create_srq},
	{"qp", 1, create_qp},	    {"wq", 1, create_wq},
	{"table", 2, create_table}, {"repeat", 1, create_repeating_table},
	{"rss", 2, create_rss},	    {"state", 2, change_state},
	{"query", 1, query},	    {"flow", 4, create_flow},
	{"destroy", 1, destroy},    {NULL, 0, NULL},
};
