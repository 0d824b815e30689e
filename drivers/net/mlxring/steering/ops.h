/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_STEERING_OPS_H
#define MX_STEERING_OPS_H

#include "state.h"

/*
 * What a family supplies for steering. Destroying tolerates what was not, or only partly, created,
 * and keeps the handle of whatever the adapter refuses to destroy.
 */
struct mx_steering_ops {
	size_t flow_size;
	size_t target_size;
	uint32_t priorities; /* of flow rules */
	bool marks;
	bool tunnels; /* rules can look inside those that the adapter parses */
	bool untagged; /* a rule can match the lack of a VLAN tag */
	bool borrows; /* see interface.c */

	/* These two are optional and pure. They return NULL, or why the adapter cannot do it. */
	const char *(*match_refusal)(const struct mx_rule *rule, const struct mx_limits *limits);
	const char *(*rss_refusal)(const struct mx_match *match, const struct mx_rss *rss);
	enum mx_rank (*rank)(const struct mx_steering *steering, const struct mx_match *match);
	/* Changes the port's new RSS to what the adapter will really do. Optional. */
	void (*rss_adjust)(const struct mx_steering *steering, struct mx_rss *rss);

	int (*target_create)(struct mx_steering *steering, struct mx_target *target);
	int (*target_destroy)(struct mx_steering *steering, struct mx_target *target);
	/* Make the device follow target->rss without losing a frame. Both or neither. */
	int (*table_update)(struct mx_steering *steering, struct mx_target *target);
	int (*hash_update)(struct mx_steering *steering, struct mx_target *target);
	/*
	 * Creates those of the rule's device objects that are missing. ENOTSUP means that a virtual
	 * function's host refuses a rule of default rank.
	 */
	int (*flow_create)(struct mx_steering *steering, struct rte_flow *flow);
	/* Destroys the objects that act on frames. */
	int (*flow_withdraw)(struct mx_steering *steering, struct rte_flow *flow);
	/* Destroys the other objects of a withdrawn rule. Optional. */
	int (*flow_destroy)(struct mx_steering *steering, struct rte_flow *flow);
	/* Frees the memory that holds the handles of the port's own target. Optional. */
	void (*abandon)(struct mx_target *own);
};

#endif
