/* SPDX-License-Identifier: BSD-3-Clause */

/* Matchers and rules of the root receive table, which the kernel's mlx5_ib manages (fs.c). */

#include <errno.h>
#include <linux/capability.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>

#include "device/mlx5/steering.h"
#include "methods.h"
#include "preload/process/caller.h"
#include "preload/uverbs/flow.h"

#define LAST_PRIORITY 15
/* Linux files a rule for multicast addresses after all others, whatever priority it asks for. */
#define MULTICAST_PRIORITY (LAST_PRIORITY + 1)
#define LEFTOVERS_PRIORITY (MULTICAST_PRIORITY + 1)
#define IPV4_MULTICAST_CLASS 0xe
#define MAX_FLOW_TAG 0xffffff
/* The first groups of a table hold all rules of one mask each. Later groups hold only one entry. */
#define LARGE_GROUPS 6

struct matcher {
	struct object base;
	union match mask;
	unsigned int priority;
};

static struct object_class matcher_class = {
	.name = "matcher",
	.kind = KIND_MATCHER,
	.size = sizeof(struct matcher),
	.first_number = 0xb0000,
	.limit = 1 << LOG_MAX_FLOW,
};

/* Returns the first bit that is set in the parameters but not allowed, or -1. */
static int
match_stray_bit(struct buffer parameters, const union match *allowed)
{
	const uint8_t *bytes = parameters.data;

	for (size_t i = 0; i < parameters.length; i++) {
		const uint8_t stray = bytes[i] & ~(i < sizeof(*allowed) ? allowed->bytes[i] : 0);

		if (stray != 0)
			return i * 8 + __builtin_clz(stray) - 24;
	}
	return -1;
}

int
matcher_create(struct request *request)
{
	const struct buffer mask = attr_input(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK);
	const struct ib_uverbs_attr *type = attr_find(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	const uint8_t criteria = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	const union match evaluated = match_evaluated(~0U);
	const union match enabled = match_evaluated(criteria);
	const int stray = match_stray_bit(mask, &evaluated);
	struct matcher *matcher;

	if (type == NULL || type->attr_data.enum_data.elem_id != MLX5_IB_FLOW_TYPE_NORMAL ||
	    attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS) != 0 ||
	    attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE) !=
		    MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX)
		return refuse(EOPNOTSUPP, "only normal matchers of the receive table are modelled");
	if (stray >= 0)
		return refuse(EOPNOTSUPP, "matching on bit %#x of the mask is not modelled", stray);
	if (match_stray_bit(mask, &enabled) >= 0)
		return refuse(EINVAL, "a mask in a section that the criteria leave out");
	matcher = object_create(request->context, &matcher_class);
	if (matcher == NULL)
		return -ENOMEM;
	buffer_read(mask, &matcher->mask, sizeof(matcher->mask));
	matcher->priority = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	attr_reply_handle(request, MLX5_IB_ATTR_FLOW_MATCHER_CREATE_HANDLE, matcher->base.handle);
	return 0;
}

static bool
is_multicast(const struct flow *flow)
{
	return get(flow->value.bytes, MATCH_DMAC_GROUP) ||
	       (get(flow->value.bytes, MATCH_DESTINATION_IPV4_CLASS) == IPV4_MULTICAST_CLASS &&
		get(flow->mask.bytes, MATCH_DESTINATION_IPV4_CLASS) == IPV4_MULTICAST_CLASS);
}

/* A group takes the first gap in its table (alloc_auto_flow_group() in Linux's fs_core.c). */
static unsigned int
first_free_group(const struct nic *nic, unsigned int priority)
{
	static bool taken[(1 << LOG_MAX_FLOW) + 1];
	const struct flow *flow;
	unsigned int group = 0;

	memset(taken, 0, sizeof(taken));
	OBJECT_FOREACH(flow, nic, &flow_class)
		if (flow->priority == priority)
			taken[flow->group] = true;
	while (taken[group])
		group++;
	return group;
}

/* Chooses a rule's group. Equal rules share an entry, so they must agree on action and tag. */
static int
place(const struct nic *nic, struct flow *wanted, bool has_tag)
{
	const struct flow *flow, *sibling = NULL;

	OBJECT_FOREACH(flow, nic, &flow_class) {
		if (flows_share_entry(flow, wanted)) {
			if ((flow->tir == NULL) != (wanted->tir == NULL) ||
			    (has_tag && flow->tag != wanted->tag))
				return refuse(EEXIST, "an equal rule has another action or tag");
			wanted->tag = flow->tag;
			wanted->group = flow->group;
			return 0;
		}
		if (flow->group < LARGE_GROUPS && flows_share_mask(flow, wanted))
			sibling = flow;
	}
	wanted->group = sibling != NULL ? sibling->group : first_free_group(nic, wanted->priority);
	return 0;
}

static int
add_flow(struct context *context, struct flow *wanted, bool has_tag, struct flow **result)
{
	const int ret = place(context->nic, wanted, has_tag);
	struct flow *flow;

	if (ret < 0)
		return ret;
	flow = object_create(context, &flow_class);
	if (flow == NULL)
		return -ENOMEM;
	flow->mask = wanted->mask;
	flow->value = wanted->value;
	flow->priority = wanted->priority;
	flow->group = wanted->group;
	flow->tir = wanted->tir;
	flow->tag = wanted->tag;
	*result = flow;
	return 0;
}

static int
find_destination(const struct request *request, struct object **tir)
{
	const uint64_t flags = attr_number(request, MLX5_IB_ATTR_CREATE_FLOW_FLAGS);
	const bool directed = attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX) != NULL;

	*tir = attr_object(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_DEVX, MLX5_IB_OBJECT_DEVX_OBJ);
	if (attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_DEST_QP) != NULL ||
	    attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_FLOW_ACTIONS) != NULL ||
	    attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_ARR_COUNTERS_DEVX) != NULL)
		return refuse(EOPNOTSUPP,
			      "rules with a QP, an action or a counter are not modelled");
	if (directed && (*tir == NULL || (*tir)->class != &tir_class))
		return refuse(EINVAL, "a rule's destination is not a TIR");
	/* A default miss leads to the kernel's own queues, which the program sees as a drop. */
	if (directed ? flags != 0
		     : flags != MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DROP &&
			       flags != MLX5_IB_ATTR_CREATE_FLOW_FLAGS_DEFAULT_MISS)
		return refuse(EINVAL, "a rule needs exactly one of a TIR, drop and default miss");
	return 0;
}

int
flow_create(struct request *request)
{
	const struct buffer value = attr_input(request, MLX5_IB_ATTR_CREATE_FLOW_MATCH_VALUE);
	const uint64_t tag = attr_number(request, MLX5_IB_ATTR_CREATE_FLOW_TAG);
	struct matcher *matcher =
		attr_object(request, MLX5_IB_ATTR_CREATE_FLOW_MATCHER, MLX5_IB_OBJECT_FLOW_MATCHER);
	struct flow wanted = {.tag = tag}, *flow;
	struct object *tir;
	int ret;

	if (!caller_is_capable(CAP_NET_RAW))
		return refuse(EPERM, "a rule without CAP_NET_RAW");
	if (matcher == NULL || tag > MAX_FLOW_TAG)
		return refuse(EINVAL, "a rule with an unknown matcher or a tag of over 24 bits");
	ret = find_destination(request, &tir);
	if (ret < 0)
		return ret;
	if (matcher->priority > LAST_PRIORITY)
		return refuse(ENOMEM, "a rule at priority %u, past the last", matcher->priority);
	ret = match_stray_bit(value, &matcher->mask);
	if (ret >= 0)
		return refuse(EINVAL, "bit %#x of a rule's value is outside its mask", ret);
	wanted.mask = matcher->mask;
	buffer_read(value, &wanted.value, sizeof(wanted.value));
	wanted.priority = is_multicast(&wanted) ? MULTICAST_PRIORITY : matcher->priority;
	wanted.tir = (struct tir *)tir;
	ret = add_flow(request->context, &wanted,
		       attr_find(request, MLX5_IB_ATTR_CREATE_FLOW_TAG) != NULL, &flow);
	if (ret < 0)
		return ret;
	object_use(&flow->base, &matcher->base);
	if (tir != NULL)
		object_use(&flow->base, tir);
	attr_reply_handle(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE, flow->base.handle);
	return 0;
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
	if (spec->type == FLOWSPEC_MC_DEFAULT)
		set(key, MATCH_DMAC_GROUP, 1);
	return match;
}

/*
 * Verbs rules go in the same tables as the rules of matchers. Default rules come after all others.
 */
int
verbs_create_flow(struct verbs_command *command)
{
	struct flowspec spec;
	struct flow wanted = {0}, *flow;
	int ret = flowspec_read(command, &spec);

	if (ret < 0)
		return ret;
	if (spec.priority > LAST_PRIORITY)
		return refuse(ENOMEM, "a rule at priority %u, past the last", spec.priority);
	if (spec.mask.ipv4.ttl != 0 || spec.mask.ipv4.flags != 0)
		return refuse(EOPNOTSUPP, "Linux's verbs rules cannot match IPv4's TTL or flags");
	if (qp_tir(spec.qp) == NULL)
		return refuse(EINVAL, "a rule for a QP without a receive queue of its own");
	if (spec.type != FLOWSPEC_NORMAL)
		spec = (struct flowspec){.qp = spec.qp,
					 /* Linux ignores a default rule's specs. */
					 .type = spec.type};
	wanted.mask = match_from_spec(&spec, true);
	wanted.value = match_from_spec(&spec, false);
	wanted.priority = is_multicast(&wanted) ? MULTICAST_PRIORITY : spec.priority;
	if (spec.type != FLOWSPEC_NORMAL)
		wanted.priority = LEFTOVERS_PRIORITY;
	wanted.tir = (struct tir *)qp_tir(spec.qp);
	ret = add_flow(command->context, &wanted, false, &flow);
	if (ret < 0)
		return ret;
	object_use(&flow->base, spec.qp);
	flowspec_reply(command, &flow->base);
	return 0;
}
