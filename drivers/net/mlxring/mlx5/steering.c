/* SPDX-License-Identifier: BSD-3-Clause */

/* A rule becomes a root-table entry for each hash class. Each leads to a TIR and its RQT. */

#include <netinet/in.h>

#include "mlx5.h"
#include "prm_steering.h"
#include "steering/ops.h"

/*
 * Linux has 16 levels of priority, and the lowest wins. Each rte_flow priority takes three: for
 * entries that name a protocol, only an IP version, or neither. The filters come last.
 */
#define LEVELS_PER_PRIORITY 3
#define PRIORITIES 4

struct mx5_target {
	struct mx_target base;
	struct mx5_object rqt;
	struct mx5_object tirs[MX_HASH_CLASSES]; /* each is made when a rule first needs it */
};

struct mx5_flow {
	struct rte_flow base;
	struct mlx5dv_flow_matcher *matchers[MX_HASH_CLASSES];
	struct ibv_flow *entries[MX_HASH_CLASSES];
};

/* struct mlx5dv_flow_match_parameters, with room for the fields. */
struct parameters {
	size_t size;
	rte_be32_t sections[MX5_MATCH_SECTIONS][MX5_MATCH_SECTION_WORDS];
};
static_assert(offsetof(struct parameters, sections) ==
		      offsetof(struct mlx5dv_flow_match_parameters, match_buf),
	      "the fields follow the size");

/* Creates the RQT, or rewrites it. */
static int
write_table(struct mx_steering *steering, struct mx_target *target)
{
	struct mx5_object *rqt = &((struct mx5_target *)target)->rqt;
	const struct mx_rss *rss = &target->rss;
	/* The application may resize the port's table, so the RQT repeats it to the full length. */
	const bool resizable =
		target == steering->own && steering->port->data->dev_conf.rxmode.mq_mode != 0;
	const uint32_t entries = resizable ? steering->port->limits.rss_table : rss->table_size;
	const size_t size = (MX5_CONTEXT_WORDS + entries) * sizeof(rte_be32_t);
	rte_be32_t in[MX5_CONTEXT_WORDS + MX_MAX_RSS_TABLE] = {0};

	if (entries == 0)
		return 0;
	mx5_set(in, MX5_OPCODE, rqt->handle == NULL ? MX5_CREATE_RQT : MX5_MODIFY_RQT);
	mx5_set(in, MX5_RQT_SIZE, entries);
	for (uint32_t i = 0; i < entries; i++) {
		const struct mx_rxq *rxq = steering->queues[rss->table[i % rss->table_size]];

		in[MX5_CONTEXT_WORDS + i] =
			rte_cpu_to_be_32(mx5_rq_of(rxq->ring, rxq->member)->ring.object.number);
	}
	if (rqt->handle == NULL) {
		mx5_set(in, MX5_RQT_MAX_SIZE, entries);
		return mx5_create(steering->port->adapter, "create an RQ table", in, size, rqt);
	}
	mx5_set(in, MX5_OBJECT_NUMBER, rqt->number);
	mx5_set(in, MX5_MODIFY_RQT_ENTRIES, 1);
	return mx5_modify(steering->port->adapter, "change an RQ table", in, size, rqt);
}

/* A protocol that is not hashed by its ports falls back on its addresses. */
static uint32_t
hash_fields(const struct mx_rss *rss, const struct mx_hash_class *class)
{
	const bool ipv6 = class->ip_version == 6;
	const uint32_t addresses = MX5_HASH_ADDRESSES | (ipv6 ? MX5_HASH_IPV6 : 0);

	if (class->ip_version == 0)
		return 0;
	if (class->ip_protocol != 0 && mx_hash_class_used(rss, class))
		return addresses | MX5_HASH_PORTS |
		       (class->ip_protocol == IPPROTO_UDP ? MX5_HASH_UDP : 0);
	return (rss->types & (ipv6 ? MX_RSS_IPV6 : MX_RSS_IPV4)) != 0 ? addresses : 0;
}

/* Creates a TIR, or rewrites its hash. */
static int
write_tir(struct mx_steering *steering, struct mx5_target *target, unsigned int class)
{
	const struct mx_rss *rss = &target->base.rss;
	struct mx5_object *tir = &target->tirs[class];
	rte_be32_t in[MX5_CONTEXT_WORDS] = {0};

	mx5_set(in, MX5_OPCODE, tir->handle == NULL ? MX5_CREATE_TIR : MX5_MODIFY_TIR);
	mx5_set(in, MX5_TIR_HASH_FUNCTION, MX5_HASH_TOEPLITZ);
	mx5_set_bytes(in, MX5_TIR_KEY, rss->key, sizeof(rss->key));
	mx5_set(in, rss->inner ? MX5_TIR_INNER_HASH : MX5_TIR_OUTER_HASH,
		hash_fields(rss, &mx_hash_classes[class]));
	if (tir->handle != NULL) {
		mx5_set(in, MX5_OBJECT_NUMBER, tir->number);
		mx5_set(in, MX5_MODIFY_TIR_HASH, 1);
		return mx5_modify(steering->port->adapter, "change a TIR's hash", in, sizeof(in),
				  tir);
	}
	mx5_set(in, MX5_TRANSPORT_DOMAIN, mx5_port(steering->port)->transport_domain.number);
	mx5_set(in, MX5_TIR_INDIRECT, 1);
	mx5_set(in, MX5_TIR_RQT, target->rqt.number);
	mx5_set(in, MX5_TIR_TUNNELS, rss->tunnel);
	return mx5_create(steering->port->adapter, "create a TIR", in, sizeof(in), tir);
}

static int
hash_update(struct mx_steering *steering, struct mx_target *base)
{
	struct mx5_target *target = (struct mx5_target *)base;
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		if (target->tirs[i].handle != NULL)
			ret = write_tir(steering, target, i);
	return ret;
}

static int
target_destroy(struct mx_steering *steering, struct mx_target *base)
{
	struct mx5_target *target = (struct mx5_target *)base;
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		ret = mx5_destroy(steering->port->adapter, &target->tirs[i]);
	return ret < 0 ? ret : mx5_destroy(steering->port->adapter, &target->rqt);
}

static int
table_update(struct mx_steering *steering, struct mx_target *target)
{
	return ((struct mx5_target *)target)->rqt.handle != NULL ? write_table(steering, target)
								 : 0;
}

static unsigned int
ip_version_of(const struct mx_layers *value, const struct mx_layers *mask)
{
	if (mask->type != UINT16_MAX)
		return 0;
	return value->type == RTE_BE16(RTE_ETHER_TYPE_IPV4)   ? 4
	       : value->type == RTE_BE16(RTE_ETHER_TYPE_IPV6) ? 6
							      : 0;
}

/* Lays out from, which is the value or the mask. */
static void
put_layers(rte_be32_t *to, const struct mx_layers *from, const struct mx_layers *value,
	   const struct mx_layers *mask)
{
	const unsigned int ip_version = ip_version_of(value, mask);

	mx5_set_bytes(to, MX5_MATCH_SMAC, &from->src_mac, sizeof(from->src_mac));
	mx5_set_bytes(to, MX5_MATCH_DMAC, &from->dst_mac, sizeof(from->dst_mac));
	mx5_set(to, MX5_MATCH_CVLAN, from->tagged);
	mx5_set(to, MX5_MATCH_TCI, rte_be_to_cpu_16(from->tci));
	mx5_set(to, MX5_MATCH_FRAGMENT, from->fragment);
	/* ASSUMED: every adapter matches the IP version. Linux asks first; net_mlx5 does not. */
	if (ip_version != 0)
		mx5_set(to, MX5_MATCH_IP_VERSION, from == mask ? UINT8_MAX : ip_version);
	else
		mx5_set(to, MX5_MATCH_ETHERTYPE, rte_be_to_cpu_16(from->type));
	mx5_set_bytes(to, MX5_MATCH_SRC_IP, from->src_ip, sizeof(from->src_ip));
	mx5_set_bytes(to, MX5_MATCH_DST_IP, from->dst_ip, sizeof(from->dst_ip));
	mx5_set(to, MX5_MATCH_IP_PROTOCOL, from->protocol);
	mx5_set(to, MX5_MATCH_TOS, from->tos);
	mx5_set(to, MX5_MATCH_TTL, from->ttl);
	mx5_set(to, MX5_MATCH_TCP_FLAGS, from->tcp_flags);
	mx5_set(to, value->protocol == IPPROTO_TCP ? MX5_MATCH_TCP_PORTS : MX5_MATCH_UDP_PORTS,
		(uint32_t)rte_be_to_cpu_16(from->src_port) << 16 |
			rte_be_to_cpu_16(from->dst_port));
}

static struct parameters
parameters_of(const struct mx_match_fields *from, const struct mx_match *match)
{
	struct parameters to = {.size = sizeof(to.sections)};

	put_layers(to.sections[MX5_MATCH_OUTER], &from->outer, &match->value.outer,
		   &match->mask.outer);
	put_layers(to.sections[MX5_MATCH_INNER], &from->inner, &match->value.inner,
		   &match->mask.inner);
	mx5_set(to.sections[MX5_MATCH_MISC], MX5_MATCH_GRE_PROTOCOL,
		rte_be_to_cpu_16(from->gre_protocol));
	mx5_set_bytes(to.sections[MX5_MATCH_MISC], MX5_MATCH_VNI, from->vni, sizeof(from->vni));
	return to;
}

/*
 * A promiscuous filter ranks one level below the other filters, so that it does not take frames
 * that are addressed to another port. One level is enough, since every filter has an entry for
 * every hash class.
 */
static uint16_t
level_of(const struct rte_flow *flow, const struct mx_match *part)
{
	const size_t at = mx_layers_at(flow->target->rss.inner);
	const struct mx_layers *value = RTE_PTR_ADD(&part->value, at);
	const struct mx_layers *mask = RTE_PTR_ADD(&part->mask, at);
	const unsigned int breadth =
		(mask->protocol != UINT8_MAX) + (ip_version_of(value, mask) == 0);

	return RTE_MIN(flow->rule.priority, (uint32_t)PRIORITIES) * LEVELS_PER_PRIORITY + breadth +
	       (flow->rule.priority == MX_PRIORITY_PROMISCUOUS);
}

static struct mlx5dv_flow_action_attr
translate(const struct mx_action *action)
{
	return (struct mlx5dv_flow_action_attr){.type = MLX5DV_FLOW_ACTION_TAG,
						.tag_value = action->value};
}

static int
create_entry(struct mx_steering *steering, struct mx5_flow *flow, const struct mx_match *part,
	     unsigned int class)
{
	struct mx5_target *target = (struct mx5_target *)flow->base.target;
	struct parameters mask = parameters_of(&part->mask, part);
	struct parameters value = parameters_of(&part->value, part);
	struct mlx5dv_flow_matcher_attr attr = {
		.type = IBV_FLOW_ATTR_NORMAL,
		.priority = level_of(&flow->base, part),
		.match_mask = (struct mlx5dv_flow_match_parameters *)&mask,
	};
	const struct mx_rule *rule = &flow->base.rule;
	struct mlx5dv_flow_action_attr actions[1 + MX_MAX_ACTIONS] = {
		{.type = MLX5DV_FLOW_ACTION_DROP}};

	if (flow->entries[class] != NULL)
		return 0;
	if (target->rqt.handle != NULL) {
		const int ret =
			target->tirs[class].handle == NULL ? write_tir(steering, target, class) : 0;

		if (ret < 0)
			return ret;
		actions[0].type = MLX5DV_FLOW_ACTION_DEST_DEVX;
		actions[0].obj = target->tirs[class].handle;
	}
	for (uint32_t i = 0; i < rule->action_count; i++)
		actions[1 + i] = translate(&rule->actions[i]);
	for (unsigned int i = 0; i < MX5_MATCH_SECTIONS; i++)
		if (!mx_is_filled(mask.sections[i], sizeof(mask.sections[i]), 0))
			attr.match_criteria_enable |= RTE_BIT32(i);
	if (flow->matchers[class] == NULL)
		flow->matchers[class] =
			mlx5dv_create_flow_matcher(steering->port->adapter->context, &attr);
	if (flow->matchers[class] == NULL)
		return mx_verbs_failed(steering->port->adapter->name, "create a flow matcher");
	flow->entries[class] = mlx5dv_create_flow(flow->matchers[class],
						  (struct mlx5dv_flow_match_parameters *)&value,
						  1 + rule->action_count, actions);
	if (flow->entries[class] == NULL)
		return mx_verbs_failed(steering->port->adapter->name, "create a steering rule");
	return 0;
}

static struct mx_match
with_fragment(struct mx_match part, bool inner, uint8_t fragment)
{
	mx_match_narrow(&part, mx_layers_at(inner) + offsetof(struct mx_layers, fragment),
			&fragment, NULL, sizeof(fragment));
	return part;
}

/*
 * Splits a rule by hash class. Every fragment has the protocol number of TCP or UDP, but only the
 * first has ports. So the classes that hash ports exclude fragments, which fall to the class of
 * their IP version. A rule that names a protocol lacks that class, so it gets one for its fragments
 * alone.
 */
static unsigned int
split(const struct rte_flow *flow, struct mx_match parts[MX_HASH_CLASSES])
{
	const struct mx_rss *rss = &flow->target->rss;
	/* Filters get every class, so that a change of RSS types needs to change only the TIRs. */
	const uint64_t types = mx_is_filter(&flow->rule) ? MX_RSS_TYPES : rss->types;
	unsigned int classes = mx_match_split(&flow->rule.match, types, rss->inner, parts);
	const struct mx_hash_class *last = &mx_hash_classes[rte_fls_u32(classes) - 1];

	for (unsigned int i = 0; i < MX_HASH_CLASSES; i++) {
		const struct mx_hash_class *class = &mx_hash_classes[i];

		if (class->ip_protocol != 0 && (classes & RTE_BIT32(i)) != 0) {
			parts[i] = with_fragment(parts[i], rss->inner, 0);
		} else if (class->ip_protocol == 0 && last->ip_protocol != 0 &&
			   class->ip_version == last->ip_version) {
			parts[i] = with_fragment(flow->rule.match, rss->inner, 1);
			classes |= RTE_BIT32(i);
		}
	}
	return classes;
}

static int
flow_create(struct mx_steering *steering, struct rte_flow *flow)
{
	struct mx_match parts[MX_HASH_CLASSES];
	const unsigned int classes = split(flow, parts);
	int ret = 0;

	/*
	 * Linux keeps all multicast entries in one table, whatever their priority, and gives each
	 * new mask the first free place. ASSUMED: the earlier place wins, so the narrowest class
	 * goes first.
	 */
	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		if ((classes & RTE_BIT32(i)) != 0)
			ret = create_entry(steering, (struct mx5_flow *)flow, &parts[i], i);
	return ret;
}

static int
flow_withdraw(struct mx_steering *steering, struct rte_flow *base)
{
	struct mx5_flow *flow = (struct mx5_flow *)base;
	int ret = 0;

	for (unsigned int i = MX_HASH_CLASSES; ret == 0 && i-- > 0;)
		ret = MX_DESTROY(steering->port, ibv_destroy_flow, flow->entries[i],
				 "a steering rule");
	return ret;
}

static int
flow_destroy(struct mx_steering *steering, struct rte_flow *base)
{
	struct mx5_flow *flow = (struct mx5_flow *)base;
	int ret = 0;

	for (unsigned int i = 0; ret == 0 && i < MX_HASH_CLASSES; i++)
		ret = MX_DESTROY(steering->port, mlx5dv_destroy_flow_matcher, flow->matchers[i],
				 "a flow matcher");
	return ret;
}

/* Follows Linux's raw_fs_is_multicast(), which tests an IPv4 mask as if it were an address. */
static enum mx_rank
rank(const struct mx_steering *steering __rte_unused, const struct mx_match *match)
{
	if (rte_is_multicast_ether_addr(&match->value.outer.dst_mac) ||
	    (match->value.outer.dst_ip[MX_IPV4_AT] >> 4 == 0xe &&
	     match->mask.outer.dst_ip[MX_IPV4_AT] >> 4 == 0xe))
		return MX_RANK_GROUP;
	return MX_RANK_NORMAL;
}

const struct mx_steering_ops mx5_steering_ops = {
	.flow_size = sizeof(struct mx5_flow),
	.target_size = sizeof(struct mx5_target),
	.priorities = PRIORITIES,
	.marks = true,
	.tunnels = true,
	.untagged = true,
	.orders_masks = true,
	.rank = rank,
	.target_create = write_table,
	.target_destroy = target_destroy,
	.table_update = table_update,
	.hash_update = hash_update,
	.flow_create = flow_create,
	.flow_withdraw = flow_withdraw,
	.flow_destroy = flow_destroy,
};
