/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The matchers and rules of the kernel's mlx5_ib (fs.c). flow_tables.h says where the rules go.
 *
 * As in Linux, a matcher's mask is not checked until a rule uses it. Rules from ibv_create_flow()
 * take Ethernet, IPv4, TCP and UDP specs.
 */

#include <errno.h>
#include <linux/capability.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>

#include "device/mlx5/flow_table.h"
#include "device/mlx5/steering.h"
#include "flow_action.h"
#include "flow_tables.h"
#include "methods.h"
#include "preload/process/caller.h"
#include "preload/uverbs/flow.h"

#define IPV4_MULTICAST_CLASS 0xe
#define MAX_FLOW_TAG 0xffffff
#define MAX_FLOW_ACTIONS 2
#define FLOW_FLAG_EGRESS (1 << 2)

struct matcher {
	struct object base;
	union match mask;
	bool too_long; /* The mask has bits in a section that no adapter here matches. */
	bool normal;
	enum table_type type;
	unsigned int criteria;
	unsigned int priority;
};

struct flow_rule {
	struct object base;
	struct placement places[2]; /* The default rule for all frames is two in Linux. */
};

static struct object_class matcher_class = {
	.name = "matcher",
	.kind = KIND_MATCHER,
	.size = sizeof(struct matcher),
	.first_number = 0x1000000,
	.limit = 1 << 24,
};

static void
release_rule(struct object *object)
{
	struct flow_rule *rule = (struct flow_rule *)object;

	for (size_t i = 0; i < ARRAY_SIZE(rule->places); i++)
		flow_tables_remove(&rule->places[i]);
}

static struct object_class rule_class = {
	.name = "rule",
	.kind = KIND_FLOW,
	.size = sizeof(struct flow_rule),
	.first_number = 0x2000000,
	.limit = 1 << 24,
	.release = release_rule,
};

int
matcher_create(struct request *request)
{
	const struct buffer mask = attr_input(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK);
	const struct ib_uverbs_attr *kind = attr_find(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	const uint64_t flags = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS);
	const uint64_t type = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE);
	struct matcher *matcher;

	if (kind == NULL || mask.length == 0 || mask.length > MATCH_PARAMETERS_SIZE)
		return refuse(EINVAL, "a matcher without a type, or with a mask of %zu bytes",
			      mask.length);
	if ((flags & ~FLOW_FLAG_EGRESS) ||
	    (attr_find(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS) != NULL &&
	     attr_find(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE) != NULL))
		return refuse(EINVAL,
			      "a matcher with unknown flags, or with flags and a table type");
	if (type > MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_TX)
		return refuse(EOPNOTSUPP,
			      "only the NIC's receive and transmit tables are modelled");
	matcher = object_create(request->context, &matcher_class);
	if (matcher == NULL)
		return -ENOMEM;
	buffer_read(mask, &matcher->mask, sizeof(matcher->mask));
	matcher->too_long = match_stray_bit(mask.data, mask.length, &matcher->mask) >= 0;
	matcher->normal = kind->attr_data.enum_data.elem_id == MLX5_IB_FLOW_TYPE_NORMAL;
	matcher->type =
		flags != 0 || type != MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX ? TABLE_TX : TABLE_RX;
	matcher->criteria = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	matcher->priority = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	attr_reply_handle(request, MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE, matcher->base.handle);
	return 0;
}

static bool
has_multicast_mac(const struct rule_request *wanted)
{
	return get(wanted->value.bytes, MATCH_DMAC_GROUP);
}

static bool
is_multicast_class(const union match *match)
{
	return get(match->bytes, MATCH_DESTINATION_IPV4_CLASS) == IPV4_MULTICAST_CLASS;
}

static void
forward_to(struct rule_request *wanted, enum target_kind kind, uint32_t id)
{
	wanted->treatment.actions |= ACTION_FORWARD;
	wanted->destination = (struct target){kind, id};
}

static int
forward_to_qp(struct flow_rule *rule, struct rule_request *wanted, struct object *qp)
{
	if (qp == NULL)
		return refuse(EINVAL, "a rule for an unknown QP");
	object_use(&rule->base, qp);
	/* Linux leaves it to the firmware to refuse a QP without a receive queue of its own. */
	forward_to(wanted, TARGET_TIR, qp_tir(qp) != NULL ? qp_tir(qp)->number : 0);
	return 0;
}

/* A default miss leads to the netdev's tables, which the program sees as a drop. */
static int
forward_to_netdev(struct flow_rule *rule, struct rule_request *wanted)
{
	int id;

	if (wanted->type == TABLE_TX)
		return refuse(EOPNOTSUPP, "a default miss on send, where no table follows");
	id = flow_tables_use(&rule->base, TABLE_RX, LEVEL_NETDEV);
	if (id < 0)
		return id;
	forward_to(wanted, TARGET_TABLE, id);
	return 0;
}

static int
read_destination(const struct request *request, struct flow_rule *rule, struct rule_request *wanted)
{
	const uint64_t flags = attr_number(request, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);
	const bool to_devx = attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX) != NULL;
	const bool to_qp = attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP) != NULL;
	const struct object *devx =
		attr_object(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX, MLX5_IB_OBJECT_DEVX_OBJ);

	if (to_devx + to_qp + __builtin_popcountll(flags) > 1)
		return refuse(EINVAL,
			      "a rule with several of a destination, drop and default miss");
	if (wanted->type == TABLE_TX && (to_qp || (devx != NULL && devx->class == &tir_class)))
		return refuse(EINVAL, "a rule that leads sent frames to a receive queue");
	if (to_qp)
		return forward_to_qp(
			rule, wanted,
			attr_object(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP, UVERBS_OBJECT_QP));
	if (flags == MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DEFAULT_MISS)
		return 0; /* Linux looks for the next table last. */
	if (devx != NULL && devx->class == &tir_class)
		forward_to(wanted, TARGET_TIR, devx->number);
	else if (devx != NULL && devx->class == &flow_table_class)
		forward_to(wanted, TARGET_TABLE, devx->number);
	else if (flags == MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP)
		wanted->treatment.actions |= ACTION_DROP;
	else if (wanted->type == TABLE_TX && !to_devx && flags == 0)
		wanted->treatment.actions |= ACTION_ALLOW;
	else
		return refuse(EINVAL, "a rule needs a TIR, a table, a QP, drop or default miss");
	return 0;
}

static int
read_counter(const struct request *request, struct rule_request *wanted)
{
	const struct buffer handles =
		attr_input(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX);
	const uint64_t offset =
		attr_number(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX_OFFSET);
	const struct object *counter;

	if (handles.length == 0)
		return 0;
	counter =
		object_by_handle(request->context, MLX5_IB_OBJECT_DEVX_OBJ, buffer_number(handles));
	if (handles.length != sizeof(uint32_t) || counter == NULL ||
	    counter->class != &flow_counter_class || offset >= flow_counter_size(counter))
		return refuse(EINVAL,
			      "a rule takes one flow counter, at an offset within its bulk");
	wanted->counter = (struct target){TARGET_FLOW_COUNTER, counter->number + offset};
	return 0;
}

static int
read_actions(const struct request *request, struct flow_rule *rule, struct treatment *treatment)
{
	const struct buffer list = attr_input(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS);
	uint32_t handles[MAX_FLOW_ACTIONS];

	if (list.length > sizeof(handles))
		return refuse(EINVAL, "a rule with more than %u flow actions", MAX_FLOW_ACTIONS);
	buffer_read(list, handles, sizeof(handles));
	for (size_t i = 0; i < list.length / sizeof(handles[0]); i++) {
		struct flow_action *action =
			object_by_handle(request->context, UVERBS_OBJECT_FLOW_ACTION, handles[i]);

		if (action == NULL || (treatment->actions & action->action))
			return refuse(EINVAL,
				      "a rule with an unknown flow action, or two of a kind");
		object_use(&rule->base, &action->base);
		treatment->actions |= action->action;
		if (action->action == ACTION_REWRITE)
			treatment->rewrite = action->id;
		if (action->action == ACTION_REFORMAT)
			treatment->reformat = action->id;
	}
	return 0;
}

static int
read_match(const struct request *request, const struct matcher *matcher,
	   struct rule_request *wanted)
{
	const struct buffer value = attr_input(request, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE);
	const int stray = match_stray_bit(value.data, value.length, &matcher->mask);

	if (matcher->too_long)
		return refuse(EINVAL, "a mask on the fields of misc_parameters_4 or later");
	if (stray >= 0)
		return refuse(EINVAL, "bit %#x of a rule's value is outside its mask", stray);
	wanted->criteria = matcher->criteria;
	wanted->mask = matcher->mask;
	buffer_read(value, &wanted->value, sizeof(wanted->value));
	wanted->level = LEVEL_OF_PRIORITY(matcher->priority);
	/*
	 * Linux asks whether the mask is a multicast address too, which only 0xe0 and the like are.
	 */
	if (has_multicast_mac(wanted) ||
	    (is_multicast_class(&wanted->value) && is_multicast_class(&wanted->mask)))
		wanted->level = LEVEL_MULTICAST;
	return 0;
}

static int
add_rule(const struct request *request, struct matcher *matcher, struct flow_rule *rule)
{
	struct rule_request wanted = {
		.type = matcher->type,
		.treatment.flow_tag = attr_number(request, MLX5_IB_ATTR_CREATE_FLOW_TAG),
		.has_tag = attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_TAG) != NULL,
	};
	int ret;

	if (wanted.treatment.flow_tag > MAX_FLOW_TAG)
		return refuse(EINVAL, "a rule with a tag of over 24 bits");
	object_use(&rule->base, &matcher->base);
	ret = read_destination(request, rule, &wanted);
	if (ret == 0)
		ret = read_counter(request, &wanted);
	if (ret == 0)
		ret = read_actions(request, rule, &wanted.treatment);
	if (ret < 0)
		return ret;
	if (!matcher->normal)
		return refuse(EOPNOTSUPP, "a rule of a matcher that is not normal");
	if (matcher->priority > LAST_PRIORITY)
		return refuse(ENOMEM, "a rule at priority %u, past the last", matcher->priority);
	if (!(wanted.treatment.actions & ACTION_FATES))
		ret = forward_to_netdev(rule, &wanted);
	if (ret == 0)
		ret = read_match(request, matcher, &wanted);
	return ret < 0 ? ret : flow_tables_add(&rule->base, &wanted, &rule->places[0]);
}

int
flow_create(struct request *request)
{
	struct matcher *matcher =
		attr_object(request, MLX5_IB_ATTR_CREATE_FLOW_MATCHER, MLX5_IB_OBJECT_FLOW_MATCHER);
	struct flow_rule *rule;
	int ret;

	if (!caller_is_capable(CAP_NET_RAW))
		return refuse(EPERM, "a rule without CAP_NET_RAW");
	if (matcher == NULL)
		return refuse(EINVAL, "a rule with an unknown matcher");
	rule = object_create(request->context, &rule_class);
	if (rule == NULL)
		return -ENOMEM;
	ret = add_rule(request, matcher, rule);
	if (ret < 0)
		object_destroy(&rule->base);
	else
		attr_reply_handle(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE, rule->base.handle);
	return ret;
}

/* A verbs rule's value, or its mask, as parse_flow_attr() in Linux's fs.c lays it out. */
static union match
match_from_spec(const struct flowspec *spec, bool is_mask)
{
	const struct flowspec_fields *fields = is_mask ? &spec->mask : &spec->value;
	const bool tcp = spec->l4_protocol == IPPROTO_TCP;
	union match match = {0};
	uint8_t *key = match.sections[SECTION_OUTER];

	match_put_bytes(key, MATCH_DMAC, fields->eth.dst_mac, ETH_ALEN);
	match_put_bytes(key, MATCH_SMAC, fields->eth.src_mac, ETH_ALEN);
	set(key, MATCH_ETHERTYPE, ntohs(fields->eth.ether_type));
	set(key, MATCH_VLAN_TCI, ntohs(fields->eth.vlan_tag));
	set(key, MATCH_CVLAN, spec->mask.eth.vlan_tag != 0);
	if (spec->has_ipv4) {
		set(key, MATCH_IP_VERSION, is_mask ? UINT64_MAX : 4);
		set(key, MATCH_IP_PROTOCOL, fields->ipv4.proto);
		set(key, MATCH_TOS, fields->ipv4.tos);
		match_put_bytes(key, MATCH_SOURCE_IP, (const uint8_t *)&fields->ipv4.src_ip,
				sizeof(fields->ipv4.src_ip));
		match_put_bytes(key, MATCH_DESTINATION_IP, (const uint8_t *)&fields->ipv4.dst_ip,
				sizeof(fields->ipv4.dst_ip));
	}
	if (spec->l4_protocol != 0) {
		set(key, MATCH_IP_PROTOCOL, is_mask ? UINT64_MAX : spec->l4_protocol);
		set(key, tcp ? MATCH_TCP_PORTS : MATCH_UDP_PORTS,
		    (uint32_t)ntohs(fields->ports.src_port) << 16 | ntohs(fields->ports.dst_port));
	}
	return match;
}

/*
 * Linux ignores a default rule's specs. It adds a rule for multicast, and perhaps one for unicast.
 */
static int
add_default_rule(struct flow_rule *rule, struct rule_request *wanted, enum flowspec_type type)
{
	int ret;

	wanted->level = LEVEL_LEFTOVERS;
	wanted->criteria = 1 << SECTION_OUTER;
	set(wanted->mask.bytes, MATCH_DMAC_GROUP, 1);
	set(wanted->value.bytes, MATCH_DMAC_GROUP, 1);
	ret = flow_tables_add(&rule->base, wanted, &rule->places[0]);
	if (ret < 0 || type == FLOWSPEC_MC_DEFAULT)
		return ret;
	set(wanted->value.bytes, MATCH_DMAC_GROUP, 0);
	return flow_tables_add(&rule->base, wanted, &rule->places[1]);
}

static int
add_verbs_rule(struct flow_rule *rule, const struct flowspec *spec)
{
	struct rule_request wanted = {.type = TABLE_RX};
	const int ret = forward_to_qp(rule, &wanted, spec->qp);

	if (ret < 0)
		return ret;
	if (spec->type != FLOWSPEC_NORMAL)
		return add_default_rule(rule, &wanted, spec->type);
	wanted.mask = match_from_spec(spec, true);
	wanted.value = match_from_spec(spec, false);
	wanted.criteria = match_criteria(&wanted.mask);
	wanted.level = LEVEL_OF_PRIORITY(spec->priority);
	/* Linux looks only at the first spec. */
	if (spec->has_eth ? has_multicast_mac(&wanted) : is_multicast_class(&wanted.value))
		wanted.level = LEVEL_MULTICAST;
	return flow_tables_add(&rule->base, &wanted, &rule->places[0]);
}

int
verbs_create_flow(struct verbs_command *command)
{
	struct flowspec spec;
	struct flow_rule *rule;
	int ret = flowspec_read(command, &spec);

	if (ret < 0)
		return ret;
	if (spec.priority > LAST_PRIORITY)
		return refuse(ENOMEM, "a rule at priority %u, past the last", spec.priority);
	if (spec.mask.ipv4.ttl != 0 || spec.mask.ipv4.flags != 0)
		return refuse(EOPNOTSUPP, "Linux's verbs rules cannot match IPv4's TTL or flags");
	rule = object_create(command->context, &rule_class);
	if (rule == NULL)
		return -ENOMEM;
	ret = add_verbs_rule(rule, &spec);
	if (ret < 0)
		object_destroy(&rule->base);
	else
		flowspec_reply(command, &rule->base);
	return ret;
}
