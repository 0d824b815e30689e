/* SPDX-License-Identifier: BSD-3-Clause */

/* Root-table rules lead to one TIR per hash class, and every TIR to the port's table of RQs. */

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>

#include "log.h"
#include "mlx5.h"
#include "prm_flow.h"

/* The lower number wins. A promiscuous port must not take another port's frames from it. */
enum {
	PRIORITY_L4 = 10,
	PRIORITY_L3,
	PRIORITY_L2,
	PROMISCUOUS_PENALTY = 3,
};

struct mx5_filter {
	struct mx_filter base;
	struct mlx5dv_flow_matcher *matchers[MX_HASH_CLASSES];
	struct ibv_flow *flows[MX_HASH_CLASSES];
};

static void mx5_rss_destroy(struct mx_port *base);
static void mx5_filter_destroy(struct mx_filter *base);

/* struct mlx5dv_flow_match_parameters, with room for the outer headers. */
struct match {
	size_t size;
	rte_be32_t outer[0x200 / 32];
};
static_assert(offsetof(struct match, outer) ==
		      offsetof(struct mlx5dv_flow_match_parameters, match_buf),
	      "the fields follow the size");

static int
create_rqt(struct mx_port *port)
{
	uint16_t entries = port->rss.table_size;
	rte_be32_t *in = calloc(MX5_CONTEXT_WORDS + entries, sizeof(*in));
	int ret;

	if (in == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	mx5_set(in, MX5_OPCODE, MX5_CREATE_RQT);
	mx5_set(in, MX5_RQT_MAX_SIZE, entries);
	mx5_set(in, MX5_RQT_SIZE, entries);
	for (uint16_t i = 0; i < entries; i++) {
		const struct mx5_rxq_objects *rxq =
			(void *)mx_port_rxq(port, i % port->data->nb_rx_queues);

		in[MX5_CONTEXT_WORDS + i] = rte_cpu_to_be_32(rxq->rq.object.number);
	}
	ret = mx5_create(port->adapter, "create an RQ table", in,
			 (MX5_CONTEXT_WORDS + entries) * sizeof(*in),
			 &mx5_port(port)->steering.rqt);
	free(in);
	return ret;
}

static int
create_tir(struct mx5_port *port, const struct mx_hash_class *class, struct mx5_object *tir)
{
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};

	mx5_set(in, MX5_OPCODE, MX5_CREATE_TIR);
	mx5_set(in, MX5_TRANSPORT_DOMAIN, port->transport_domain.number);
	mx5_set(in, MX5_TIR_INDIRECT, 1);
	mx5_set(in, MX5_TIR_RQT, port->steering.rqt.number);
	mx5_set(in, MX5_TIR_HASH_FUNCTION, MX5_HASH_TOEPLITZ);
	mx5_set_bytes(in, MX5_TIR_KEY, port->base.rss.key, MX_RSS_KEY_SIZE);
	mx5_set(in, MX5_TIR_HASH_IPV6, class->ip_version == 6);
	mx5_set(in, MX5_TIR_HASH_UDP, class->ip_protocol == IPPROTO_UDP);
	mx5_set(in, MX5_TIR_HASH_FIELDS,
		(class->ip_version != 0 ? MX5_HASH_ADDRESSES : 0) |
			(class->ip_protocol != 0 ? MX5_HASH_PORTS : 0));
	return mx5_create(port->base.adapter, "create a TIR", in, sizeof(in), tir);
}

static int
mx5_rss_create(struct mx_port *base)
{
	struct mx5_port *port = mx5_port(base);
	int ret = create_rqt(base);

	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		if (mx_hash_class_used(&base->rss, &mx_hash_classes[i]))
			ret = create_tir(port, &mx_hash_classes[i], &port->steering.tirs[i]);
	if (ret < 0)
		mx5_rss_destroy(base);
	return ret;
}

static void
mx5_rss_destroy(struct mx_port *base)
{
	struct mx5_port *port = mx5_port(base);

	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++)
		mx5_destroy(base->adapter, &port->steering.tirs[i]);
	mx5_destroy(base->adapter, &port->steering.rqt);
}

static int
create_rule(struct mx5_port *port, struct mx5_filter *filter, unsigned int index)
{
	const struct mx_hash_class *class = &mx_hash_classes[index];
	const struct mx_adapter *adapter = port->base.adapter;
	const bool promiscuous = rte_is_zero_ether_addr(&filter->base.match.mask);
	struct match mask = {.size = sizeof(mask.outer)}, value = mask;
	struct mlx5dv_flow_matcher_attr attr = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.priority = PRIORITY_L2,
		.match_mask = (struct mlx5dv_flow_match_parameters *)&mask,
	};
	struct mlx5dv_flow_action_attr action = {
		.type = MLX5DV_FLOW_ACTION_DEST_DEVX,
		.obj = port->steering.tirs[index].handle,
	};

	mx5_set_bytes(mask.outer, MX5_MATCH_DMAC, &filter->base.match.mask, RTE_ETHER_ADDR_LEN);
	mx5_set_bytes(value.outer, MX5_MATCH_DMAC, &filter->base.match.addr, RTE_ETHER_ADDR_LEN);
	if (class->ip_version != 0) {
		attr.priority = PRIORITY_L3;
		mx5_set(mask.outer, MX5_MATCH_IP_VERSION, UINT8_MAX);
		mx5_set(value.outer, MX5_MATCH_IP_VERSION, class->ip_version);
	}
	if (class->ip_protocol != 0) {
		attr.priority = PRIORITY_L4;
		mx5_set(mask.outer, MX5_MATCH_IP_PROTOCOL, UINT8_MAX);
		mx5_set(value.outer, MX5_MATCH_IP_PROTOCOL, class->ip_protocol);
	}
	if (promiscuous)
		attr.priority += PROMISCUOUS_PENALTY;
	if (class->ip_version != 0 || !promiscuous)
		attr.match_criteria_enable = MX5_MATCH_OUTER_HEADERS;
	filter->matchers[index] = mlx5dv_create_flow_matcher(adapter->context, &attr);
	if (filter->matchers[index] == NULL)
		return mx_verbs_failed(adapter->name, "create a flow matcher");
	filter->flows[index] = mlx5dv_create_flow(
		filter->matchers[index], (struct mlx5dv_flow_match_parameters *)&value, 1, &action);
	if (filter->flows[index] == NULL)
		return mx_verbs_failed(adapter->name, "create a steering rule");
	return 0;
}

static int
mx5_filter_create(struct mx_port *base, struct mx_filter *filter)
{
	struct mx5_port *port = mx5_port(base);
	int ret = 0;

	/*
	 * The kernel puts all multicast rules in one table, whatever their priority.
	 * ASSUMED: the older rule wins there, so the narrowest class goes first.
	 */
	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		if (port->steering.tirs[i].handle != NULL)
			ret = create_rule(port, (struct mx5_filter *)filter, i);
	if (ret < 0)
		mx5_filter_destroy(filter);
	return ret;
}

static void
mx5_filter_destroy(struct mx_filter *base)
{
	const struct mx5_filter *filter = (struct mx5_filter *)base;

	for (unsigned int i = MX_HASH_CLASSES; i-- > 0;) {
		if (filter->flows[i] != NULL)
			ibv_destroy_flow(filter->flows[i]);
		if (filter->matchers[i] != NULL)
			mlx5dv_destroy_flow_matcher(filter->matchers[i]);
	}
}

const struct mx_steering_ops mx5_steering_ops = {
	.filter_size = sizeof(struct mx5_filter),
	.rss_create = mx5_rss_create,
	.rss_destroy = mx5_rss_destroy,
	.filter_create = mx5_filter_create,
	.filter_destroy = mx5_filter_destroy,
};
