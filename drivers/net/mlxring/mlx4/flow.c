/* SPDX-License-Identifier: BSD-3-Clause */

/* Flow rules lead to one QP: an RSS QP over the port's WQs, or the QP that is on an SRQ. */

#include <errno.h>
#include <netinet/in.h>

#include "log.h"
#include "mlx4.h"

/* The last, as for net_mlx4's own rules. */
#define PRIORITY 0xfff

struct mx4_filter {
	struct mx_filter base;
	struct ibv_flow *flow;
};

static uint64_t
fields_of(const struct mx_hash_class *class)
{
	uint64_t fields = class->ip_version == 4 ? IBV_RX_HASH_SRC_IPV4 | IBV_RX_HASH_DST_IPV4
						 : IBV_RX_HASH_SRC_IPV6 | IBV_RX_HASH_DST_IPV6;

	if (class->ip_protocol == IPPROTO_TCP)
		fields |= IBV_RX_HASH_SRC_PORT_TCP | IBV_RX_HASH_DST_PORT_TCP;
	if (class->ip_protocol == IPPROTO_UDP)
		fields |= IBV_RX_HASH_SRC_PORT_UDP | IBV_RX_HASH_DST_PORT_UDP;
	return fields;
}

static uint64_t
hash_fields(const struct mx_rss *rss)
{
	uint64_t fields = 0;

	for (const struct mx_hash_class *class = mx_hash_classes; class->ip_version != 0; class ++)
		if (mx_hash_class_used(rss, class))
			fields |= fields_of(class);
	return fields;
}

uint64_t
mx4_rss_types(uint64_t fields)
{
	uint64_t types = 0;

	for (const struct mx_hash_class *class = mx_hash_classes; class->ip_version != 0; class ++)
		if ((fields_of(class) & ~fields) == 0)
			types |= class->rss_types;
	return types;
}

static void
mx4_rss_adjust(struct mx_port *port)
{
	struct mx_rss *rss = &port->rss;
	uint16_t queues = port->data->nb_rx_queues;

	/* One set of fields serves all frames, so each chosen protocol goes with each IP version.
	 */
	rss->types = mx4_rss_types(hash_fields(rss));
	/* A table names each WQ once. */
	rss->table_size = rss->types != 0 && queues > 0 ? rte_align32prevpow2(queues) : 1;
	if (rss->types != 0 && rss->table_size < queues)
		MX_LOG(WARNING, "%s: RSS reaches only %u of %u Rx queues; use a power of two",
		       port->data->name, rss->table_size, queues);
}

static int
mx4_rss_create(struct mx_port *base)
{
	struct mx4_port *port = (struct mx4_port *)base;
	struct ibv_wq *wqs[RTE_MAX_QUEUES_PER_PORT];
	struct ibv_rwq_ind_table_init_attr table = {
		.log_ind_tbl_size = rte_log2_u32(base->rss.table_size), .ind_tbl = wqs};
	struct ibv_qp_init_attr_ex attr = {
		.comp_mask = IBV_QP_INIT_ATTR_RX_HASH | IBV_QP_INIT_ATTR_IND_TABLE,
		.rx_hash_conf.rx_hash_function = IBV_RX_HASH_FUNC_TOEPLITZ,
		.rx_hash_conf.rx_hash_key_len = MX_RSS_KEY_SIZE,
		.rx_hash_conf.rx_hash_key = base->rss.key,
		.rx_hash_conf.rx_hash_fields_mask = hash_fields(&base->rss),
	};
	int ret;

	if (base->limits.always_shares)
		return 0;
	for (uint16_t i = 0; i < base->rss.table_size; i++)
		wqs[i] = ((struct mx4_rxq_objects *)base->data->rx_queues[i])->wq;
	port->steering.table = ibv_create_rwq_ind_table(base->adapter->context, &table);
	if (port->steering.table == NULL)
		return mx_verbs_failed(base->adapter->name, "create a WQ table");
	attr.rwq_ind_tbl = port->steering.table;
	ret = mx4_qp_create(base, &attr, IBV_QPS_RTR, &port->steering.rss_qp);
	if (ret < 0)
		ibv_destroy_rwq_ind_table(port->steering.table);
	return ret;
}

static void
mx4_rss_destroy(struct mx_port *base)
{
	struct mx4_port *port = (struct mx4_port *)base;

	if (base->limits.always_shares)
		return;
	ibv_destroy_qp(port->steering.rss_qp);
	ibv_destroy_rwq_ind_table(port->steering.table);
}

static int
mx4_filter_create(struct mx_port *port, struct mx_filter *base)
{
	struct mx4_filter *filter = (struct mx4_filter *)base;
	const struct mx4_rxq_objects *first = port->data->rx_queues[0];
	struct {
		struct ibv_flow_attr attr;
		struct ibv_flow_spec_eth eth;
	} rule = {
		.attr = {.size = sizeof(rule.attr), .priority = PRIORITY, .port = port->number},
		.eth = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(rule.eth)},
	};

	if (rte_is_broadcast_ether_addr(&base->match.mask)) {
		rule.attr.type = IBV_FLOW_ATTR_NORMAL;
		rule.attr.size = sizeof(rule);
		rule.attr.num_of_specs = 1;
		memcpy(rule.eth.val.dst_mac, &base->match.addr, RTE_ETHER_ADDR_LEN);
		memcpy(rule.eth.mask.dst_mac, &base->match.mask, RTE_ETHER_ADDR_LEN);
	} else {
		rule.attr.type = rte_is_zero_ether_addr(&base->match.mask)
					 ? IBV_FLOW_ATTR_ALL_DEFAULT
					 : IBV_FLOW_ATTR_MC_DEFAULT;
	}
	filter->flow = ibv_create_flow(
		port->limits.always_shares ? first->qp : ((struct mx4_port *)port)->steering.rss_qp,
		&rule.attr);
	return filter->flow == NULL ? mx_verbs_failed(port->adapter->name, "create a steering rule")
				    : 0;
}

static void
mx4_filter_destroy(struct mx_filter *filter)
{
	ibv_destroy_flow(((struct mx4_filter *)filter)->flow);
}

const struct mx_steering_ops mx4_steering_ops = {
	.filter_size = sizeof(struct mx4_filter),
	.rss_adjust = mx4_rss_adjust,
	.rss_create = mx4_rss_create,
	.rss_destroy = mx4_rss_destroy,
	.filter_create = mx4_filter_create,
	.filter_destroy = mx4_filter_destroy,
};
