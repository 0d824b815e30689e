/* SPDX-License-Identifier: BSD-3-Clause */

/* The root receive table: which of its rules a frame matches. */

#include <string.h>

#include "steering.h"

struct object_class flow_class = {
	.name = "rule",
	.kind = KIND_FLOW,
	.size = sizeof(struct flow),
	.first_number = 0xc0000,
	.limit = 1 << LOG_MAX_FLOW,
};

bool
flows_share_mask(const struct flow *a, const struct flow *b)
{
	return a->priority == b->priority &&
	       memcmp(a->mask.bytes, b->mask.bytes, sizeof(a->mask)) == 0;
}

bool
flows_share_entry(const struct flow *a, const struct flow *b)
{
	return flows_share_mask(a, b) &&
	       memcmp(a->value.bytes, b->value.bytes, sizeof(a->value)) == 0;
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
	for (const struct flow *other = flow; (other = object_older(&other->base)) != NULL;)
		if (other->tir == flow->tir && flows_share_entry(other, flow))
			return true;
	return false;
}

void
flow_receive(struct nic *nic, const struct packet *packet)
{
	const union match key = match_from_packet(packet);
	const struct flow *best = NULL;
	const struct flow *flow;
	bool tied = false;

	OBJECT_FOREACH(flow, nic, &flow_class) {
		if ((best != NULL && precedes(best, flow)) || !matches(flow, &key))
			continue;
		tied = best != NULL && !precedes(flow, best);
		best = flow;
	}
	if (best == NULL || best->tir == NULL) {
		nic->counters.rx_no_rule++;
		return;
	}
	tir_receive(best->tir, packet, best->tag);
	if (!tied)
		return;
	/* Linux merges equal rules into one entry, and each of its destinations gets a copy. */
	OBJECT_FOREACH(flow, nic, &flow_class)
		if (flow != best && flows_share_entry(flow, best) && !older_twin_exists(flow))
			tir_receive(flow->tir, packet, flow->tag);
}
