/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_STEERING_OPS_H
#define MX_STEERING_OPS_H

#include "remains.h"

/*
 * What a family supplies for steering. The functions that destroy accept objects that were never
 * created, or only in part. They use remains.h, so only flow_withdraw() can fail.
 */
struct mx_steering_ops {
	size_t flow_size;
	size_t target_size;
	size_t recipe_size;
	uint32_t priorities; /* how many the application's rules can have in the root */
	uint32_t root_room; /* the kernel's most entries for each of those, or 0 without a limit */
	bool splits; /* a rule has a device rule for each of its hash classes */
	bool untagged; /* a rule can match the lack of a VLAN tag */
	bool borrows; /* the kernel's interface competes for frames; see interface.c */

	/* Optional. These two change nothing, and return NULL or why the adapter cannot do it. */
	const char *(*match_refusal)(const struct mx_rule *rule, const struct mx_limits *limits);
	const char *(*rss_refusal)(const struct mx_match *match, const struct mx_rss *rss);
	enum mx_rank (*rank)(const struct mx_steering *steering, const struct mx_match *match);
	/* Changes the port's new RSS to what the adapter will really do. Optional. */
	void (*rss_adjust)(const struct mx_steering *steering, struct mx_rss *rss);

	int (*target_create)(struct mx_steering *steering, struct mx_target *target);
	void (*target_destroy)(struct mx_steering *steering, struct mx_target *target);
	/*
	 * These apply a changed target->rss without losing a frame. A family has both or neither.
	 */
	int (*table_update)(struct mx_steering *steering, struct mx_target *target);
	int (*hash_update)(struct mx_steering *steering, struct mx_target *target);
	/*
	 * Creates the device objects that the rule still lacks, and then destroys those that a
	 * change of flow->gated has made needless. -ENOTSUP means that a virtual function's host
	 * refuses a rule of MX_RANK_DEFAULT.
	 */
	int (*flow_create)(struct mx_steering *steering, struct rte_flow *flow);
	/* Destroys the rule's device objects, so that the rule has no more effect. */
	int (*flow_withdraw)(struct mx_steering *steering, struct rte_flow *flow);

	/* The rest is needed only where the port's limits offer what it serves. */
	void (*recipe_destroy)(struct mx_steering *steering, struct mx_recipe *recipe);
	int (*bulk_create)(struct mx_steering *steering, struct mx_bulk *bulk);
	int (*bulk_read)(struct mx_steering *steering, const struct mx_bulk *bulk,
			 struct mx_counts counts[]);
	int (*vxlan_port_create)(struct mx_steering *steering, struct mx_vxlan_port *port);
	const struct mx_object_kind *handle_kind; /* of a bulk and of a VXLAN port */
};

#endif
