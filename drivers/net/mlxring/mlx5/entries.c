/* SPDX-License-Identifier: BSD-3-Clause */

/* Puts a rule's match and actions into the firmware's form. */

#include "steering.h"

#define IS_AT(member, bits) \
	static_assert(offsetof(struct mx_match_fields, member) * 8 == (bits), "as in mlx5_ifc.h")

IS_AT(outer.protocol, 0x80);
IS_AT(outer.ttl, 0xd8);
IS_AT(second_tci, 0x240);
IS_AT(gre_protocol, 0x270);
IS_AT(flow_label, 0x2e0);
IS_AT(geneve_protocol, 0x330);
IS_AT(esp_spi, 0x380);
IS_AT(inner, 0x400);
IS_AT(registers, 0x680); /* from reg_c_7 down to reg_c_2; the e-switch has the lower two */
IS_AT(gpe_vni, 0x888);
IS_AT(icmp_type, 0x900);
IS_AT(gtp_teid, 0x940);

/* ASSUMED: every adapter matches the IP version. Linux asks first; net_mlx5 does not. */
static void
use_ip_version(struct mx_layers *value, struct mx_layers *mask, unsigned int version)
{
	if (version == 0)
		return;
	value->type = mask->type = 0;
	value->flags |= version << MX5_IP_VERSION_SHIFT;
	mask->flags |= 0xf << MX5_IP_VERSION_SHIFT;
}

void
mx5_encode(const struct rte_flow *flow, unsigned int class, struct mx5_part *part)
{
	struct mx_match_fields *value = &part->value.fields, *mask = &part->mask.fields;
	const bool inner = flow->split.inner;
	struct mx_match room;
	const struct mx_match *match = mx_match_part(&flow->rule.match, flow->split, class, &room);

	*value = match->value;
	*mask = match->mask;
	use_ip_version(&value->outer, &mask->outer, mx_ip_version(match, false));
	use_ip_version(&value->inner, &mask->inner, mx_ip_version(match, true));
	part->breadth = (mx_ip_protocol(match, inner) < 0) + (mx_ip_version(match, inner) == 0);
}

unsigned int
mx5_sections(const struct mx_match_fields *mask)
{
	unsigned int sections = 0;

	for (size_t i = 0; i < sizeof(*mask) / MX5_SECTION_SIZE; i++)
		if (!mx_is_filled(RTE_PTR_ADD(mask, i * MX5_SECTION_SIZE), MX5_SECTION_SIZE, 0))
			sections |= RTE_BIT32(i);
	return sections;
}

/* Returns the bits of the actions that change the frame. */
static uint32_t
put_changes(rte_be32_t *in, const struct rte_flow *flow)
{
	const struct mx5_recipe *rewrite = (struct mx5_recipe *)flow->recipes[MX_REWRITE];
	const struct mx5_recipe *reformat = (struct mx5_recipe *)flow->recipes[MX_REFORMAT];
	const struct mx_rule *rule = &flow->rule;
	uint32_t actions = rule->pops_vlan ? MX5_POP_VLAN : 0;

	if (rule->pushed_type != 0) {
		actions |= MX5_PUSH_VLAN;
		mx5_set(in, MX5_ENTRY_PUSHED_TAG,
			(uint32_t)rte_be_to_cpu_16(rule->pushed_type) << 16 |
				rte_be_to_cpu_16(rule->pushed_tci));
	}
	if (rewrite != NULL) {
		actions |= MX5_MODIFY_HEADER;
		mx5_set(in, MX5_ENTRY_MODIFY_HEADER, rewrite->context.number);
	}
	if (reformat != NULL) {
		actions |= reformat->context.handle != NULL ? MX5_REFORMAT : MX5_DECAP;
		mx5_set(in, MX5_ENTRY_REFORMAT, reformat->context.number);
	}
	return actions;
}

/* Returns the entry's item of its list of destinations, or 0 if it has none. */
static uint32_t
destination_of(const struct mx5_entry *entry)
{
	const struct mx5_object *tir = mx5_tir_of(entry->flow, entry->class);

	if (entry->flow->next != NULL)
		return MX5_TO_TABLE | entry->flow->next->door.number;
	return tir->handle != NULL ? MX5_TO_TIR | tir->number : 0;
}

int
mx5_entry_write(struct mx_steering *steering, const struct mx5_entry *entry,
		const struct mx_match_fields *value, const struct mx5_body *body,
		const struct mx5_span *span, uint32_t index, struct mlx5dv_devx_obj **handle)
{
	rte_be32_t in[MX5_ENTRY_WORDS + 2 * MX5_LIST_ITEM_WORDS] = {0}, *end = in + MX5_ENTRY_WORDS;
	const struct rte_flow *flow = &entry->flow->base;
	const struct mx5_table *table = span->matcher->table, *next = entry->flow->next;
	const uint32_t destination = destination_of(entry);
	uint32_t actions = put_changes(in, flow);
	struct mx5_object object;
	int ret;

	mx5_set(in, MX5_OPCODE, MX5_SET_FLOW_ENTRY);
	mx5_set(in, MX5_TABLE_TYPE, table->egress);
	mx5_set(in, MX5_TABLE_ID, body->object.number);
	mx5_set(in, MX5_ENTRY_INDEX, index);
	mx5_set(in, MX5_ENTRY_GROUP, span->object.number);
	mx5_set(in, MX5_ENTRY_FLOW_TAG, flow->rule.flow_tag);
	mx5_set_bytes(in, MX5_ENTRY_VALUE, value, sizeof(*value));
	if (next != NULL && next->level < table->level + MX5_LEVELS_PER_GROUP)
		mx5_set(in, MX5_ENTRY_IGNORES_LEVELS, 1);
	actions |= destination != 0 ? MX5_FORWARD : flow->rule.sends ? MX5_ALLOW : MX5_DROP;
	if (destination != 0) {
		mx5_set(in, MX5_ENTRY_DESTINATIONS, 1);
		*end = rte_cpu_to_be_32(destination);
		end += MX5_LIST_ITEM_WORDS;
	}
	if (flow->counter != NULL) {
		actions |= MX5_COUNT;
		mx5_set(in, MX5_ENTRY_COUNTERS, 1);
		*end = rte_cpu_to_be_32(flow->counter->bulk->first_id +
					mx_counter_offset(flow->counter));
		end += MX5_LIST_ITEM_WORDS;
	}
	mx5_set(in, MX5_ENTRY_ACTIONS, actions);
	ret = mx5_create(steering->port->adapter, "create a flow table entry", in,
			 (end - in) * sizeof(*in), &object);
	*handle = object.handle;
	return ret;
}
