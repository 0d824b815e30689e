/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The state of a port's steering. A rule matches frames and leads them to a target, which spreads
 * them over Rx queues or drops them. The application's rules are "flow rules". The rules that the
 * driver adds for the port's addresses, VLANs and modes are "filters".
 */

#ifndef MX_STEERING_STATE_H
#define MX_STEERING_STATE_H

#include <sys/queue.h>

#include "device/port.h"
#include "match.h"

#define MX_MAX_MULTICAST_ADDRS 128

/* The lower number wins, so filters lose to every flow rule. */
#define MX_PRIORITY_FILTER (UINT32_MAX - 1)
#define MX_PRIORITY_PROMISCUOUS UINT32_MAX

/* What a rule does to a frame before its target takes it. */
enum mx_action_type {
	MX_ACTION_MARK, /* the value is the flow tag that the frame's completion gets */
};

struct mx_action {
	enum mx_action_type type;
	uint32_t value;
};

#define MX_MAX_ACTIONS 1

struct mx_rule {
	struct mx_match match;
	uint32_t priority;
	uint32_t action_count;
	struct mx_action actions[MX_MAX_ACTIONS]; /* in the order of their effect */
};

/*
 * Where rules lead. Rules with equal RSS settings share a target. This is the first member of each
 * family's target struct.
 */
struct mx_target {
	LIST_ENTRY(mx_target) link;
	unsigned int users;
	bool complete; /* it has all its device objects */
	struct mx_rss rss;
};

/* How much of a rule the adapter applies. */
enum mx_force {
	MX_NOT_IN_FORCE,
	MX_PARTLY_IN_FORCE,
	MX_IN_FORCE,
};

/* Why the port has a filter. */
enum mx_claim {
	MX_UNWANTED,
	MX_BORROWED, /* for an address of the kernel's interface; see interface.c */
	MX_NEEDED,
};

/* The kernel searches the rules of a lower rank first, whatever their priorities. */
enum mx_rank {
	MX_RANK_NORMAL, /* the only one within which priorities count */
	/* For multicast addresses. */
	MX_RANK_GROUP,
	/* On mlx4, for all frames or all multicast. */
	MX_RANK_DEFAULT,
};

/* A flow rule or a filter. This is the first member of each family's rule struct. */
struct rte_flow {
	struct mx_rule rule;
	LIST_ENTRY(rte_flow) link;
	struct mx_target *target;
	enum mx_force force;
	enum mx_claim claim;
	enum mx_claim next_claim; /* this and is_new are used only during an update; see claims.c */
	bool is_new;
};

struct mx_multicast {
	uint32_t count;
	struct rte_ether_addr addrs[MX_MAX_MULTICAST_ADDRS];
};

LIST_HEAD(mx_rules, rte_flow);

/* The application's rules of one group. Only the root table, which the kernel orders, exists. */
struct mx_rule_table {
	struct mx_rules rules;
};

/* Rules and targets last across a stop. Only their device objects go. */
struct mx_steering {
	struct mx_port *port;
	const struct mx_steering_ops *ops;
	struct mx_rss rss; /* the port's own RSS, which its filters use */
	struct mx_target *own; /* the target for that RSS */
	void **queues; /* the Rx queues of a started port, which only the family looks into */
	struct mx_rules filters;
	struct mx_rule_table root;
	struct mx_rules retired; /* removed rules whose device objects are yet to be destroyed */
	LIST_HEAD(, mx_target) targets; /* the targets of the flow rules */
	void *filter_tree; /* the filters by match and target, for tsearch() */
	struct mx_multicast multicast;
	int listener; /* the socket of vf.c */
	bool listens;
	bool watches; /* the alarm of filters.c is set */
	bool isolated;
	bool active; /* the rules are to be in force */
	/* A failed change of the rules, or of RSS, could not be undone in the adapter. */
	bool torn;
	bool rss_torn;
	LIST_ENTRY(mx_steering) link; /* in the adapter's leftovers */
};

static inline bool
mx_is_filter(const struct mx_rule *rule)
{
	return rule->priority >= MX_PRIORITY_FILTER;
}

#endif
