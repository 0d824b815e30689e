/* SPDX-License-Identifier: BSD-3-Clause */

/* A rule leads to one QP: an RSS QP over WQs, the QP that is on an SRQ, or one that drops. */

#include <errno.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "mlx4.h"

/* The priority of the filters, as in net_mlx4. */
#define LAST_PRIORITY 0xfffu
/*
 * In VXLAN offload mode, Linux adds a twin of each Ethernet-only rule for tunnelled frames. The
 * twin keeps only 8 bits of the priority, so this is what becomes of LAST_PRIORITY.
 */
#define LAST_TWIN_PRIORITY 0xffu

MX_OBJECT_KIND(static, qp_kind, ibv_destroy_qp, "a QP that rules lead to");
MX_OBJECT_KIND(static, table_kind, ibv_destroy_rwq_ind_table, "a WQ table");
MX_OBJECT_KIND(static, cq_kind, ibv_destroy_cq, "the CQ of a QP that drops");

struct mx4_flow {
	struct rte_flow base;
	struct ibv_flow *handle;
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
	return types & MX_RSS_TYPES;
}

static void
rss_adjust(const struct mx_steering *steering, struct mx_rss *rss)
{
	uint16_t queues = steering->port->data->nb_rx_queues;

	/* One set of fields serves all frames, so each protocol goes with each IP version. */
	rss->types = mx4_rss_types(hash_fields(rss));
	/* A table names each WQ once. */
	rss->table_size = rss->types != 0 && queues > 0 ? rte_align32prevpow2(queues) : 1;
	if (rss->types != 0 && rss->table_size < queues)
		MX_LOG(WARNING, "%s: RSS reaches only %u of %u Rx queues; use a power of two",
		       steering->port->data->name, rss->table_size, queues);
}

static const char *
rss_refusal(const struct mx_match *match, const struct mx_rss *rss)
{
	const unsigned int classes =
		mx_match_classes(match, mx4_rss_types(hash_fields(rss)), false);

	for (uint32_t i = 0; i < rss->table_size; i++)
		if (!rte_is_power_of_2(rss->table_size) || rss->table[i] != rss->table[0] + i ||
		    rss->table[0] % rss->table_size != 0)
			return "ConnectX-3 spreads over a power of two of consecutive queues, from "
			       "a multiple of their number";
	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++)
		if ((classes & RTE_BIT32(i)) != 0 && !mx_hash_class_used(rss, &mx_hash_classes[i]))
			return "ConnectX-3 would hash more of these frames than the types say; add "
			       "the IP types, and each protocol for both versions";
	return NULL;
}

static const struct mx_rxq *
queue_of(const struct mx_steering *steering, uint16_t index)
{
	return steering->queues[index];
}

static int
spread(struct mx_steering *steering, const struct mx_rss *rss, struct mx4_sink *sink)
{
	struct ibv_wq *wqs[MX_MAX_RSS_TABLE];
	struct ibv_rwq_ind_table_init_attr table = {
		.log_ind_tbl_size = rte_log2_u32(rss->table_size), .ind_tbl = wqs};
	uint8_t key[MX_RSS_KEY_SIZE];
	struct ibv_qp_init_attr_ex attr = {
		.comp_mask = IBV_QP_INIT_ATTR_RX_HASH | IBV_QP_INIT_ATTR_IND_TABLE,
		.rx_hash_conf.rx_hash_function = IBV_RX_HASH_FUNC_TOEPLITZ,
		.rx_hash_conf.rx_hash_key_len = sizeof(key),
		.rx_hash_conf.rx_hash_key = memcpy(key, rss->key, sizeof(key)),
		.rx_hash_conf.rx_hash_fields_mask = hash_fields(rss),
	};
	int ret;

	for (uint32_t i = 0; i < rss->table_size; i++)
		wqs[i] = ((struct mx4_rx_objects *)queue_of(steering, rss->table[i])->ring)->wq;
	sink->table = ibv_create_rwq_ind_table(steering->port->adapter->context, &table);
	if (sink->table == NULL)
		return mx_verbs_failed(steering->port->adapter->name, "create a WQ table");
	attr.rwq_ind_tbl = sink->table;
	ret = mx4_qp_create(steering->port, &attr, IBV_QPS_RTR, &sink->qp);
	/* Linux advertises UDP RSS whether or not the adapter has it, and refuses it only here. */
	if (ret == -EOPNOTSUPP && (hash_fields(rss) & IBV_RX_HASH_SRC_PORT_UDP) != 0)
		MX_LOG(ERR, "%s: the adapter may lack UDP RSS; leave UDP out of the RSS types",
		       steering->port->data->name);
	return ret;
}

/* There is no drop action. As in net_mlx4, a QP that stays in reset serves as one. */
static int
discard(struct mx_steering *steering, struct mx4_sink *sink)
{
	const struct mx_placement *placement = &queue_of(steering, 0)->placement;
	struct ibv_qp_init_attr attr = {.qp_type = IBV_QPT_RAW_PACKET};
	struct mx_cq view;
	const int ret = mx4_cq_create(steering->port, 2, placement, NULL, &attr.recv_cq, &view);

	if (ret < 0)
		return ret;
	sink->cq = attr.send_cq = attr.recv_cq;
	mx4_expect_ring(steering->port, MLXRING_SQ, placement);
	sink->qp = ibv_create_qp(steering->port->adapter->pd, &attr);
	return sink->qp == NULL ? mx4_create_failed(steering->port, "a QP that drops") : 0;
}

static void
sink_destroy(struct mx_steering *steering, struct mx4_sink *sink)
{
	mx_dispose(steering, &qp_kind, sink->qp);
	mx_dispose(steering, &table_kind, sink->table);
	mx_dispose(steering, &cq_kind, sink->cq);
	*sink = (struct mx4_sink){0};
}

static int
target_create(struct mx_steering *steering, struct mx_target *target)
{
	struct mx4_target *own = (struct mx4_target *)target;
	struct mx4_sink *sink = &((struct mx4_target *)target)->sink;
	struct mx_rss one = {.table_size = 1};
	int ret;

	if (target->rss.table_size == 0)
		return discard(steering, sink);
	if (steering->port->limits.always_shares)
		return 0;
	ret = spread(steering, &target->rss, sink);
	if (ret < 0 || target != steering->own)
		return ret;
	own->keepers = calloc(steering->port->data->nb_rx_queues, sizeof(*own->keepers));
	if (own->keepers == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	own->keeper_count = steering->port->data->nb_rx_queues;
	for (uint16_t i = target->rss.table_size;
	     ret == 0 && i < steering->port->data->nb_rx_queues; i++) {
		one.table[0] = i;
		ret = spread(steering, &one, &own->keepers[i]);
	}
	return ret;
}

static void
target_destroy(struct mx_steering *steering, struct mx_target *base)
{
	struct mx4_target *target = (struct mx4_target *)base;

	sink_destroy(steering, &target->sink);
	for (uint16_t i = 0; i < target->keeper_count; i++)
		sink_destroy(steering, &target->keepers[i]);
	free(target->keepers);
	target->keepers = NULL;
	target->keeper_count = 0;
}

/* Clears a mask that covers a whole field. */
static void
take_whole(void *mask, size_t size)
{
	if (mx_is_filled(mask, size, UINT8_MAX))
		memset(mask, 0, size);
}

/*
 * Whether a match needs ibv_flow_spec entries. If not, it is one of the adapter's two default
 * rules: for all frames, or for all multicast.
 */
static bool
has_specs(const struct mx_match *match)
{
	const struct mx_layers *mask = &match->mask.outer;

	return rte_is_broadcast_ether_addr(&mask->dst_mac) ||
	       (rte_is_zero_ether_addr(&mask->dst_mac) && mask->tci != 0);
}

/* Linux silently ignores some fields of a rule, so only matches known to work are accepted. */
static const char *
match_refusal(const struct mx_rule *rule, const struct mx_limits *limits)
{
	const struct mx_match *match = &rule->match;
	const struct mx_layers *value = &match->value.outer;
	struct mx_match_fields rest = match->mask;
	struct mx_layers *mask = &rest.outer;
	struct mx_ports *ports = value->protocol == IPPROTO_TCP ? &mask->tcp : &mask->udp;

	if (!has_specs(match)) {
		mask->dst_mac.addr_bytes[0] ^= rte_is_multicast_ether_addr(&value->dst_mac);
		return mx_is_filled(&rest, sizeof(rest), 0)
			       ? NULL
			       : "ConnectX-3 needs the whole destination MAC, unless a rule takes "
				 "a VLAN, all frames or all multicast";
	}
	/* net_mlx4 has the same limit. */
	if (mask->udp.dst != 0 && rule->priority != 0)
		return "ConnectX-3 matches a UDP destination port only at priority 0";
	if (limits->tunnels && mask->type == 0 && rule->priority >= LAST_TWIN_PRIORITY)
		return "in VXLAN offload mode, the priorities of rules without an IP item end at "
		       "254";
	take_whole(&mask->dst_mac, sizeof(mask->dst_mac));
	if (mask->tci == MX_VLAN_ID_MASK && value->flags == MX_HAS_C_TAG) {
		mask->flags &= ~MX_HAS_C_TAG;
		mask->tci = 0;
	}
	if (value->type == RTE_BE16(RTE_ETHER_TYPE_IPV4))
		take_whole(&mask->type, sizeof(mask->type));
	if (value->protocol == IPPROTO_TCP || value->protocol == IPPROTO_UDP)
		take_whole(&mask->protocol, sizeof(mask->protocol));
	take_whole(&mask->src_ip[MX_IPV4_AT], sizeof(rte_be32_t));
	take_whole(&mask->dst_ip[MX_IPV4_AT], sizeof(rte_be32_t));
	take_whole(&ports->src, sizeof(ports->src));
	take_whole(&ports->dst, sizeof(ports->dst));
	return mx_is_filled(&rest, sizeof(rest), 0)
		       ? NULL
		       : "ConnectX-3 matches only the destination MAC, the VLAN id, IPv4 addresses "
			 "and TCP or UDP ports, each as a whole";
}

/*
 * The MAC in a rule's Ethernet spec. A host refuses a VF's rule for the address 0, even under a
 * mask of 0. So on a VF, a rule for a whole VLAN has a multicast address under its mask of 0, as in
 * net_mlx4.
 */
static struct rte_ether_addr
spec_address(const struct mx_steering *steering, const struct mx_match *match)
{
	if (mx4_adapter_of(steering->port)->vf &&
	    rte_is_zero_ether_addr(&match->mask.outer.dst_mac) && has_specs(match))
		return (struct rte_ether_addr){{0xff}};
	return match->value.outer.dst_mac;
}

/* Default rules rank last. Linux replaces the priority of an Ethernet-only multicast rule. */
static enum mx_rank
rank(const struct mx_steering *steering, const struct mx_match *match)
{
	const struct rte_ether_addr addr = spec_address(steering, match);

	if (!has_specs(match))
		return MX_RANK_DEFAULT;
	if (rte_is_multicast_ether_addr(&addr) && match->mask.outer.type == 0)
		return MX_RANK_GROUP;
	return MX_RANK_NORMAL;
}

/* ibv_create_flow() wants the specs without gaps. A rule has the first one, two or three. */
struct specs {
	struct ibv_flow_attr attr;
	struct ibv_flow_spec_eth eth;
	struct ibv_flow_spec_ipv4 ipv4;
	struct ibv_flow_spec_tcp_udp ports;
};
static_assert(offsetof(struct specs, ports) == sizeof(struct ibv_flow_attr) +
						       sizeof(struct ibv_flow_spec_eth) +
						       sizeof(struct ibv_flow_spec_ipv4),
	      "no gaps");

static void
put_layers(const struct mx_layers *from, struct ibv_flow_eth_filter *eth,
	   struct ibv_flow_ipv4_filter *ipv4, struct ibv_flow_tcp_udp_filter *ports)
{
	memcpy(eth->dst_mac, &from->dst_mac, sizeof(eth->dst_mac));
	eth->vlan_tag = from->tci;
	memcpy(&ipv4->src_ip, &from->src_ip[MX_IPV4_AT], sizeof(ipv4->src_ip));
	memcpy(&ipv4->dst_ip, &from->dst_ip[MX_IPV4_AT], sizeof(ipv4->dst_ip));
	/* A rule has the ports of at most one protocol. */
	ports->src_port = from->tcp.src | from->udp.src;
	ports->dst_port = from->tcp.dst | from->udp.dst;
}

/*
 * Explains a refused rule. On a Linux host, mlx4_QP_FLOW_STEERING_ATTACH_wrapper() answers EINVAL
 * to a VF's default rules, and to its rules for unicast addresses that it does not own.
 */
static int
creation_failed(struct mx_steering *steering, const struct mx_match *match)
{
	const struct rte_ether_addr *addr = &match->value.outer.dst_mac;
	const bool by_host = errno == EINVAL && mx4_adapter_of(steering->port)->vf;

	if (by_host && !has_specs(match))
		return MX_FAIL(
			ENOTSUP,
			"%s: the host refuses this virtual function all frames and all "
			"multicast; list the addresses and groups, or use the physical function",
			steering->port->data->name);
	if (by_host && rte_is_valid_assigned_ether_addr(addr))
		return MX_FAIL(EADDRNOTAVAIL,
			       "%s: the host refuses this virtual function an address that it does "
			       "not own; first give " RTE_ETHER_ADDR_PRT_FMT
			       " to its interface, with bridge fdb add or ip link set",
			       steering->port->data->name, RTE_ETHER_ADDR_BYTES(addr));
	return mx_verbs_failed(steering->port->adapter->name, "create a steering rule");
}

static int
flow_create(struct mx_steering *steering, struct rte_flow *base)
{
	const struct mx_layers *value = &base->rule.match.value.outer;
	const struct mx_layers *mask = &base->rule.match.mask.outer;
	struct mx4_flow *flow = (struct mx4_flow *)base;
	struct ibv_qp *qp = ((struct mx4_target *)base->target)->sink.qp;
	struct specs specs = {
		.attr = {.size = sizeof(specs.attr),
			 .priority = RTE_MIN(base->rule.priority, LAST_PRIORITY),
			 .port = steering->port->number},
		.eth = {.type = IBV_FLOW_SPEC_ETH, .size = sizeof(specs.eth)},
		.ipv4 = {.type = IBV_FLOW_SPEC_IPV4, .size = sizeof(specs.ipv4)},
		.ports = {.type = value->protocol == IPPROTO_TCP ? IBV_FLOW_SPEC_TCP
								 : IBV_FLOW_SPEC_UDP,
			  .size = sizeof(specs.ports)},
	};

	if (flow->handle != NULL)
		return 0;
	put_layers(value, &specs.eth.val, &specs.ipv4.val, &specs.ports.val);
	put_layers(mask, &specs.eth.mask, &specs.ipv4.mask, &specs.ports.mask);
	if (has_specs(&base->rule.match)) {
		const struct rte_ether_addr addr = spec_address(steering, &base->rule.match);

		memcpy(specs.eth.val.dst_mac, &addr, sizeof(addr));
		specs.attr.type = IBV_FLOW_ATTR_NORMAL;
		specs.attr.num_of_specs = 1 + (mask->type != 0) + (mask->protocol != 0);
		specs.attr.size += sizeof(specs.eth) + (mask->type != 0 ? sizeof(specs.ipv4) : 0) +
				   (mask->protocol != 0 ? sizeof(specs.ports) : 0);
	} else {
		specs.attr.type = rte_is_zero_ether_addr(&mask->dst_mac) ? IBV_FLOW_ATTR_ALL_DEFAULT
									 : IBV_FLOW_ATTR_MC_DEFAULT;
	}
	if (qp == NULL)
		qp = ((struct mx4_member *)queue_of(steering, 0)->member)->qp;
	flow->handle = ibv_create_flow(qp, &specs.attr);
	return flow->handle == NULL ? creation_failed(steering, &base->rule.match) : 0;
}

static int
flow_withdraw(struct mx_steering *steering, struct rte_flow *base)
{
	struct mx4_flow *flow = (struct mx4_flow *)base;
	const int ret = mx_remove(steering, &mx_verbs_flow, flow->handle);

	if (ret == 0)
		flow->handle = NULL;
	return ret;
}

const struct mx_steering_ops mx4_steering_ops = {
	.flow_size = sizeof(struct mx4_flow),
	.target_size = sizeof(struct mx4_target),
	.priorities = LAST_PRIORITY,
	.borrows = true,
	.match_refusal = match_refusal,
	.rss_refusal = rss_refusal,
	.rank = rank,
	.rss_adjust = rss_adjust,
	.target_create = target_create,
	.target_destroy = target_destroy,
	.flow_create = flow_create,
	.flow_withdraw = flow_withdraw,
};
