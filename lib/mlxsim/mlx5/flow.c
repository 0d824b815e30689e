/* SPDX-License-Identifier: BSD-3-Clause */

/* Matchers and rules of the root receive table, which the kernel's mlx5_ib manages (fs.c). */

#include <errno.h>
#include <linux/capability.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>

#include "kernel.h"
#include "match.h"

#define LAST_PRIORITY 15
/* Linux files a rule for multicast addresses after all others, whatever priority it asks for. */
#define MULTICAST_PRIORITY (LAST_PRIORITY + 1)
#define LEFTOVERS_PRIORITY (MULTICAST_PRIORITY + 1)
#define IPV4_MULTICAST_CLASS 0xe
#define MAX_FLOW_TAG 0xffffff
/* A table has this many groups for whole masks. Later ones hold one entry each. */
#define LARGE_GROUPS 6

struct matcher {
	struct object base;
	union match mask;
	unsigned int priority;
};

struct flow {
	struct object base;
	union match mask;
	union match value;
	unsigned int priority; /* Each has a table of its own. */
	unsigned int group; /* The table is searched group by group. */
	struct tir *tir; /* NULL to drop */
	uint32_t tag;
};

static struct object_class matcher_class = {
	.name = "matcher",
	.uverbs_type = MLX5_IB_OBJECT_FLOW_MATCHER,
	.size = sizeof(struct matcher),
	.first_number = 0xb0000,
	.limit = 1 << LOG_MAX_FLOW,
};

static struct object_class flow_class = {
	.name = "rule",
	.uverbs_type = UVERBS_OBJECT_FLOW,
	.size = sizeof(struct flow),
	.first_number = 0xc0000,
	.limit = 1 << LOG_MAX_FLOW,
};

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

static bool
share_mask(const struct flow *a, const struct flow *b)
{
	return a->priority == b->priority &&
	       memcmp(a->mask.bytes, b->mask.bytes, sizeof(a->mask)) == 0;
}

static bool
share_entry(const struct flow *a, const struct flow *b)
{
	return share_mask(a, b) && memcmp(a->value.bytes, b->value.bytes, sizeof(a->value)) == 0;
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

/* Finds a rule its place. Equal rules share an entry, so they must agree on its actions. */
static int
place(const struct nic *nic, struct flow *wanted, bool has_tag)
{
	const struct flow *flow, *sibling = NULL;

	OBJECT_FOREACH(flow, nic, &flow_class) {
		if (share_entry(flow, wanted)) {
			if ((flow->tir == NULL) != (wanted->tir == NULL) ||
			    (has_tag && flow->tag != wanted->tag))
				return refuse(EEXIST, "an equal rule has another action or tag");
			wanted->tag = flow->tag;
			wanted->group = flow->group;
			return 0;
		}
		if (flow->group < LARGE_GROUPS && share_mask(flow, wanted))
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
	/* A default miss leads to the kernel's own queues, which to the process is a drop. */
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

/* Verbs rules go in the same table as those of matchers, and default rules after them all. */
int
verbs_create_flow(struct command *command)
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
					 .type = spec.type}; /* Linux ignores specs. */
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

static bool
matches(const struct flow *flow, const union match *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(key->words); i++)
		if ((key->words[i] & flow->mask.words[i]) != flow->value.words[i])
			return false;
	return true;
}

static bool
precedes(const struct flow *a, const struct flow *b)
{
	return a->priority != b->priority ? a->priority < b->priority : a->group < b->group;
}

static bool
older_twin_exists(const struct flow *flow)
{
	for (const struct flow *other = flow;
	     (other = object_next(LIST_NEXT(&other->base, link), &flow_class)) != NULL;)
		if (other->tir == flow->tir && share_entry(other, flow))
			return true;
	return false;
}

void
flow_receive(struct nic *nic, const struct packet *packet)
{
	const union match key = match_from_packet(packet);
	const struct flow *best = NULL;
	const struct flow *flow;
	bool shared = false;

	OBJECT_FOREACH(flow, nic, &flow_class) {
		if ((best != NULL && precedes(best, flow)) || !matches(flow, &key))
			continue;
		shared = best != NULL && !precedes(flow, best);
		best = flow;
	}
	if (best == NULL || best->tir == NULL) {
		nic->counters.rx_no_rule++;
		return;
	}
	tir_receive(best->tir, packet, best->tag);
	if (!shared)
		return;
	/* Linux merges equal rules into one entry, and each of its destinations gets a copy. */
	OBJECT_FOREACH(flow, nic, &flow_class)
		if (flow != best && share_entry(flow, best) && !older_twin_exists(flow))
			tir_receive(flow->tir, packet, flow->tag);
}
