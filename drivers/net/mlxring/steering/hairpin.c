/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps hairpin queues apart from ordinary ones. Only flow rules lead to a hairpin queue, and no
 * table holds both kinds, since no shipping driver asks an adapter for that.
 */

#include <errno.h>

#include "rules.h"

static uint16_t
ordinary_queues(const struct mx_steering *steering)
{
	return steering->port->data->nb_rx_queues - steering->hairpin_count;
}

void
mx_rss_avoid_hairpins(struct mx_steering *steering)
{
	const uint16_t count = ordinary_queues(steering);
	struct mx_rss *rss = &steering->rss;
	uint32_t entry = 0;

	if (steering->has_given_table || count == 0)
		return;
	rss->table_size = mx_rss_table_size(&steering->port->limits, count);
	for (uint16_t queue = 0; entry < count; queue++)
		if (!steering->is_hairpin[queue])
			rss->table[entry++] = queue;
	for (; entry < rss->table_size; entry++)
		rss->table[entry] = rss->table[entry - count];
}

void
mx_steer_note_hairpin(struct mx_steering *steering, uint16_t queue, bool is_hairpin)
{
	steering->hairpin_count += is_hairpin - steering->is_hairpin[queue];
	steering->is_hairpin[queue] = is_hairpin;
	mx_rss_avoid_hairpins(steering);
}

bool
mx_rss_mixes_kinds(const struct mx_steering *steering, const struct mx_rss *rss)
{
	for (uint32_t i = 1; steering->hairpin_count > 0 && i < rss->table_size; i++)
		if (steering->is_hairpin[rss->table[i]] != steering->is_hairpin[rss->table[0]])
			return true;
	return false;
}

int
mx_rss_check_own(const struct mx_steering *steering, const struct mx_rss *rss)
{
	for (uint32_t i = 0; steering->hairpin_count > 0 && i < rss->table_size; i++)
		if (steering->is_hairpin[rss->table[i]])
			return MX_FAIL(
				EINVAL,
				"%s: the RSS table names Rx queue %u, which is a hairpin "
				"queue; leave it out, and lead frames there with a flow rule",
				steering->port->data->name, rss->table[i]);
	return 0;
}

int
mx_targets_review(struct mx_steering *steering)
{
	struct mx_target *target;

	LIST_FOREACH(target, &steering->targets, link) {
		target->is_barred = mx_rss_mixes_kinds(steering, &target->rss);
		if (target->is_barred)
			MX_LOG(WARNING,
			       "%s: a flow rule is suspended while it names both hairpin and "
			       "ordinary queues; destroy the rule, or set its queues up alike",
			       steering->port->data->name);
	}
	steering->own->is_barred = ordinary_queues(steering) == 0;
	return steering->own->is_barred ? 0 : mx_rss_check_own(steering, &steering->rss);
}
