/* SPDX-License-Identifier: BSD-3-Clause */

/* Matchers and rules of the root receive table, which the kernel's mlx5_ib manages (fs.c). */

#include <errno.h>
#include <linux/capability.h>
#include <linux/if_ether.h>
#include <netinet/in.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <string.h>

#include "flowspec.h"
#include "kernel.h"

#define LAST_PRIORITY 15
/* Linux files a rule for multicast addresses after all others, whatever priority it asks for. */
#define MULTICAST_PRIORITY (LAST_PRIORITY + 1)
#define LEFTOVERS_PRIORITY (MULTICAST_PRIORITY + 1)
#define IPV4_MULTICAST_CLASS 0xe
#define MAX_FLOW_TAG 0xffffff

union headers {
	uint8_t bytes[MATCH_OUTER_SIZE];
	uint64_t words[MATCH_OUTER_SIZE / sizeof(uint64_t)];
};

struct matcher {
	struct object base;
	union headers mask;
	unsigned int priority;
};

struct flow {
	struct object base;
	union headers mask;
	union headers value;
	unsigned int priority;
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

static void
put_address(uint8_t *key, uint32_t field, const uint8_t *address, size_t size)
{
	memcpy(field_at(key, field) + field_bytes(field) - size, address, size);
}

/* Lays a frame's headers out as a rule's value is. */
static void
extract(const struct packet *packet, uint8_t key[MATCH_OUTER_SIZE])
{
	const size_t size = packet->address_size;

	put_address(key, MATCH_DMAC, packet->data, ETH_ALEN);
	put_address(key, MATCH_SMAC, packet->data + ETH_ALEN, ETH_ALEN);
	set(key, MATCH_ETHERTYPE, packet->ethertype);
	set(key, MATCH_VLAN_TCI, packet->vlan_tci);
	set(key, MATCH_CVLAN, packet->vlan_type == ETH_P_8021Q);
	set(key, MATCH_SVLAN, packet->vlan_type == ETH_P_8021AD);
	if (packet->ip_version == 0)
		return;
	set(key, MATCH_IP_VERSION, packet->ip_version);
	set(key, MATCH_IP_PROTOCOL, packet->ip_protocol);
	set(key, MATCH_FRAGMENT, packet->fragment);
	put_address(key, MATCH_SOURCE_IP, packet->addresses, size);
	put_address(key, MATCH_DESTINATION_IP, packet->addresses + size, size);
	if (packet->l4 != NULL)
		put_address(key,
			    packet->ip_protocol == IPPROTO_TCP ? MATCH_TCP_PORTS : MATCH_UDP_PORTS,
			    packet->l4, field_bytes(MATCH_TCP_PORTS));
}

/* Returns the first bit that is set in the parameters but not allowed, or -1. */
static int
first_stray_bit(struct buffer parameters, const union headers *allowed)
{
	const uint8_t *bytes = parameters.data;

	for (size_t i = 0; i < parameters.length; i++) {
		const uint8_t stray = bytes[i] & ~(i < MATCH_OUTER_SIZE ? allowed->bytes[i] : 0);

		if (stray != 0)
			return i * 8 + __builtin_clz(stray) - 24;
	}
	return -1;
}

static union headers
evaluated_bits(void)
{
	static const uint32_t fields[] = {
		MATCH_SMAC,	      MATCH_ETHERTYPE, MATCH_DMAC,	MATCH_VLAN_TCI,
		MATCH_IP_PROTOCOL,    MATCH_CVLAN,     MATCH_SVLAN,	MATCH_FRAGMENT,
		MATCH_IP_VERSION,     MATCH_TCP_PORTS, MATCH_UDP_PORTS, MATCH_SOURCE_IP,
		MATCH_DESTINATION_IP,
	};
	union headers bits = {0};

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		for (unsigned int bit = 0; bit < field_width(fields[i]); bit++)
			set(bits.bytes, FIELD(field_offset(fields[i]) + bit, 1), 1);
	return bits;
}

int
matcher_create(struct request *request)
{
	const struct buffer mask = attr_input(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_MASK);
	const struct ib_uverbs_attr *type = attr_find(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_TYPE);
	const uint8_t criteria = attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_MATCH_CRITERIA);
	const union headers evaluated = evaluated_bits();
	const int stray = first_stray_bit(mask, &evaluated);
	struct matcher *matcher;

	if (type == NULL || type->attr_data.enum_data.elem_id != MLX5_IB_FLOW_TYPE_NORMAL ||
	    attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FLOW_FLAGS) != 0 ||
	    attr_number(request, MLX5_IB_ATTR_FLOW_MATCHER_FT_TYPE) !=
		    MLX5_IB_UAPI_FLOW_TABLE_TYPE_NIC_RX)
		return refuse(EOPNOTSUPP, "only normal matchers of the receive table are modelled");
	if (stray >= 0)
		return refuse(EOPNOTSUPP, "matching on bit %#x of the mask is not modelled", stray);
	if (!(criteria & CRITERIA_OUTER) && first_stray_bit(mask, &(union headers){0}) >= 0)
		return refuse(EINVAL, "a mask of outer headers, which the criteria leave out");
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
	struct object *tir;
	struct flow *flow;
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
	ret = first_stray_bit(value, &matcher->mask);
	if (ret >= 0)
		return refuse(EINVAL, "bit %#x of a rule's value is outside its mask", ret);
	flow = object_create(request->context, &flow_class);
	if (flow == NULL)
		return -ENOMEM;
	flow->mask = matcher->mask;
	buffer_read(value, &flow->value, sizeof(flow->value));
	flow->priority = is_multicast(flow) ? MULTICAST_PRIORITY : matcher->priority;
	flow->tir = (struct tir *)tir;
	flow->tag = tag;
	object_use(&flow->base, &matcher->base);
	if (tir != NULL)
		object_use(&flow->base, tir);
	attr_reply_handle(request, MLX5_IB_ATTR_CREATE_FLOW_HANDLE, flow->base.handle);
	return 0;
}

/* Lays out a verbs rule's value, or its mask, as parse_flow_attr() in Linux's fs.c does. */
static void
translate(const struct flowspec *spec, bool is_mask, uint8_t key[MATCH_OUTER_SIZE])
{
	const struct flowspec_fields *fields = is_mask ? &spec->mask : &spec->value;
	const bool tcp = spec->l4_protocol == IPPROTO_TCP;

	put_address(key, MATCH_DMAC, fields->eth.dst_mac, ETH_ALEN);
	put_address(key, MATCH_SMAC, fields->eth.src_mac, ETH_ALEN);
	set(key, MATCH_ETHERTYPE, ntohs(fields->eth.ether_type));
	set(key, MATCH_VLAN_TCI, ntohs(fields->eth.vlan_tag));
	set(key, MATCH_CVLAN, spec->mask.eth.vlan_tag != 0);
	if (spec->has_ipv4) {
		set(key, MATCH_IP_VERSION, is_mask ? UINT64_MAX : 4);
		set(key, MATCH_IP_PROTOCOL, fields->ipv4.proto);
		put_address(key, MATCH_SOURCE_IP, (const uint8_t *)&fields->ipv4.src_ip,
			    sizeof(fields->ipv4.src_ip));
		put_address(key, MATCH_DESTINATION_IP, (const uint8_t *)&fields->ipv4.dst_ip,
			    sizeof(fields->ipv4.dst_ip));
	}
	if (spec->l4_protocol != 0) {
		set(key, MATCH_IP_PROTOCOL, is_mask ? UINT64_MAX : spec->l4_protocol);
		set(key, tcp ? MATCH_TCP_PORTS : MATCH_UDP_PORTS,
		    (uint32_t)ntohs(fields->ports.src_port) << 16 | ntohs(fields->ports.dst_port));
	}
	if (spec->type == FLOWSPEC_MC_DEFAULT)
		set(key, MATCH_DMAC_GROUP, 1);
}

/* Verbs rules go in the same table as those of matchers, and default rules after them all. */
int
verbs_create_flow(struct command *command)
{
	struct flowspec spec;
	struct flow *flow;
	const int ret = flowspec_read(command, &spec);

	if (ret < 0)
		return ret;
	if (spec.priority > LAST_PRIORITY)
		return refuse(ENOMEM, "a rule at priority %u, past the last", spec.priority);
	if (spec.mask.ipv4.tos != 0 || spec.mask.ipv4.ttl != 0 || spec.mask.ipv4.flags != 0)
		return refuse(EOPNOTSUPP, "matching on IPv4's TOS, TTL or flags is not modelled");
	if (qp_tir(spec.qp) == NULL)
		return refuse(EINVAL, "a rule for a QP without a receive queue of its own");
	flow = object_create(command->context, &flow_class);
	if (flow == NULL)
		return -ENOMEM;
	if (spec.type != FLOWSPEC_NORMAL)
		spec = (struct flowspec){.qp = spec.qp,
					 .type = spec.type}; /* Linux ignores specs. */
	translate(&spec, true, flow->mask.bytes);
	translate(&spec, false, flow->value.bytes);
	flow->priority = is_multicast(flow) ? MULTICAST_PRIORITY : spec.priority;
	if (spec.type != FLOWSPEC_NORMAL)
		flow->priority = LEFTOVERS_PRIORITY;
	flow->tir = (struct tir *)qp_tir(spec.qp);
	object_use(&flow->base, spec.qp);
	flowspec_reply(command, &flow->base);
	return 0;
}

static bool
matches(const struct flow *flow, const union headers *key)
{
	for (size_t i = 0; i < ARRAY_SIZE(key->words); i++)
		if ((key->words[i] & flow->mask.words[i]) != flow->value.words[i])
			return false;
	return true;
}

/* Of two rules that match one frame. */
static bool
share_entry(const struct flow *a, const struct flow *b)
{
	return a->priority == b->priority &&
	       memcmp(a->mask.bytes, b->mask.bytes, sizeof(a->mask)) == 0;
}

static bool
older_twin_exists(const struct flow *flow, const union headers *key)
{
	for (const struct flow *other = flow;
	     (other = object_next(LIST_NEXT(&other->base, link), &flow_class)) != NULL;)
		if (other->tir == flow->tir && matches(other, key) && share_entry(other, flow))
			return true;
	return false;
}

void
flow_receive(struct nic *nic, const struct packet *packet)
{
	const struct flow *best = NULL;
	const struct flow *flow;
	unsigned int ties = 0;
	union headers key = {0};

	extract(packet, key.bytes);
	/* ASSUMED: the oldest rule wins among different masks at one priority. */
	OBJECT_FOREACH(flow, nic, &flow_class) {
		if ((best != NULL && flow->priority > best->priority) || !matches(flow, &key))
			continue;
		ties = best != NULL && flow->priority == best->priority ? ties + 1 : 0;
		best = flow;
	}
	if (best == NULL || best->tir == NULL) {
		nic->counters.rx_no_rule++;
		return;
	}
	tir_receive(best->tir, packet, best->tag);
	if (ties == 0)
		return;
	/* Linux merges equal rules into one entry, and each of its destinations gets a copy. */
	OBJECT_FOREACH(flow, nic, &flow_class)
		if (flow != best && flow->tir != NULL && matches(flow, &key) &&
		    share_entry(flow, best) && !older_twin_exists(flow, &key))
			tir_receive(flow->tir, packet, flow->tag);
}
