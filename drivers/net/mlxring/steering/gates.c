/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decides which rules of the root need a gate.
 *
 * Linux searches its table of multicast rules last, whatever their priorities, and has no priority
 * left between the flow rules and the filters. Rules that meet either problem are "misranked". Such
 * a rule goes into a table of the driver's own, where priorities count, and the kernel gets only a
 * "gate": a rule with the same match that leads to that table. Any rule or filter that could take
 * the frames of a better, misranked rule gets a gate too, so that the table decides between them.
 *
 * A frame cannot return from that table to the kernel. Gates make sure that the only frames to get
 * there are those that the port wants anyway.
 *
 * Comparing each rule with each misranked one would take quadratic time, so rules are compared with
 * one "cover" for each priority. A cover only widens, until the root is empty or the port stops.
 *
 * A gate also takes less of the kernel's room than a rule's entries for all hash classes. Linux's
 * multicast table would be full at about 1,200 VLAN ids, so with many ids their filters get gates.
 *
 * Linux gives several ports a copy of a frame only if their entries for it are equal. So a filter
 * has a gate on all ports of an adapter, or on none.
 */

#include "rules.h"

static unsigned int
cover_index(const struct mx_rule *rule)
{
	return RTE_MIN(rule->priority, (uint32_t)MX_ROOT_PRIORITIES);
}

bool
mx_rule_is_misranked(const struct mx_steering *steering, const struct mx_rule *rule)
{
	return rule->group == 0 && !mx_is_filter(rule) &&
	       (rule->priority == MX_PRIORITY_LOWEST ||
		steering->ops->rank(steering, &rule->match) != MX_RANK_NORMAL);
}

bool
mx_covers_widen(struct mx_steering *steering, const struct mx_rule *rule)
{
	struct mx_covers *covers = &steering->covers[rule->egress];
	const unsigned int index = cover_index(rule);

	if (!mx_can(mx_limits_for(steering, rule), MX_CAN_JUMP))
		return false;
	if ((covers->used & RTE_BIT32(index)) != 0)
		return mx_match_widen(&covers->matches[index], &rule->match);
	covers->used |= RTE_BIT32(index);
	covers->matches[index] = rule->match;
	return true;
}

bool
mx_covers_clear(struct mx_steering *steering)
{
	const bool had_some = (steering->covers[0].used | steering->covers[1].used) != 0;

	steering->covers[0].used = steering->covers[1].used = 0;
	return had_some;
}

unsigned int
mx_vlan_count(const struct rte_eth_dev_data *data)
{
	unsigned int count = 0;

	for (size_t i = 0; i < RTE_DIM(data->vlan_filter_conf.ids); i++)
		count += __builtin_popcountll(data->vlan_filter_conf.ids[i]);
	return count;
}

static bool
has_many_vlans(const struct mx_steering *steering)
{
	return mx_can(&steering->port->limits.rules[0], MX_CAN_JUMP) &&
	       mx_vlan_count(steering->port->data) > MX_FEW_VLANS;
}

bool
mx_gates_filters(const struct mx_steering *steering)
{
	return steering->covers[0].used != 0 || has_many_vlans(steering);
}

/* Whether the rule could take the frames of a better, misranked one. */
static bool
is_covered(const struct mx_steering *steering, const struct mx_rule *rule)
{
	const struct mx_covers *covers = &steering->covers[rule->egress];

	for (unsigned int i = 0; i < cover_index(rule) + mx_is_filter(rule); i++)
		if ((covers->used & RTE_BIT32(i)) != 0 &&
		    mx_match_overlaps(&covers->matches[i], &rule->match))
			return true;
	return false;
}

bool
mx_rule_needs_gate(const struct mx_steering *steering, const struct mx_rule *rule)
{
	const struct mx_steering *other;

	if (!mx_is_filter(rule))
		return steering->covers[rule->egress].used != 0 && rule->group == 0 &&
		       (is_covered(steering, rule) || mx_rule_is_misranked(steering, rule));
	LIST_FOREACH(other, &steering->port->adapter->steerings, link)
		if (is_covered(other, rule) ||
		    (rule->match.mask.outer.tci != 0 && has_many_vlans(other)))
			return true;
	return false;
}
