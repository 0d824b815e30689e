/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_STEERING_OPS_H
#define MX_STEERING_OPS_H

#include "state.h"

/*
 * What a family supplies for steering. The functions that destroy accept objects that were never
 * created, or only in part. They keep the handle of any object that the adapter refuses to destroy.
 */
struct mx_steering_ops {
	size_t flow_size;
	size_t target_size;
	uint32_t priorities; /* how many priorities the application's rules can have */
	bool marks;
	bool tunnels; /* rules can match inside the tunnels that the adapter parses */
	bool untagged; /* a rule can match the lack of a VLAN tag */
	bool orders_masks; /* see mx_rule_is_ordered_by_mask() */
	bool borrows; /* the kernel's interface competes for frames; see interface.c */

	/* Optional. These two change nothing, and return NULL or why the adapter cannot do it. */
	const char *(*match_refusal)(const struct mx_rule *rule, const struct mx_limits *limits);
	const char *(*rss_refusal)(const struct mx_match *match, const struct mx_rss *rss);
	enum mx_rank (*rank)(const struct mx_steering *steering, const struct mx_match *match);
	/* Changes the port's new RSS to what the adapter will really do. Optional. */
	void (*rss_adjust)(const struct mx_steering *steering, struct mx_rss *rss);

	int (*target_create)(struct mx_steering *steering, struct mx_target *target);
	int (*target_destroy)(struct mx_steering *steering, struct mx_target *target);
	/*
	 * These apply a changed target->rss without losing a frame. A family has both or neither.
	 */
	int (*table_update)(struct mx_steering *steering, struct mx_target *target);
	int (*hash_update)(struct mx_steering *steering, struct mx_target *target);
	/*
	 * Creates the device objects that the rule still lacks. -ENOTSUP means that a virtual
	 * function's host refuses a rule of MX_RANK_DEFAULT.
	 */
	int (*flow_create)(struct mx_steering *steering, struct rte_flow *flow);
	/* Destroys the rule's objects that steer frames, so that the rule has no more effect. */
	int (*flow_withdraw)(struct mx_steering *steering, struct rte_flow *flow);
	/* Destroys the other objects of a withdrawn rule. Optional. */
	int (*flow_destroy)(struct mx_steering *steering, struct rte_flow *flow);
	/*
	 * At close, frees any memory that the family allocated for the port's own target. Optional.
	 */
	void (*abandon)(struct mx_target *own);
};

#endif
