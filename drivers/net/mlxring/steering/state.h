/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's rules, its own and the application's alike, and where they lead. */

#ifndef MX_STEERING_STATE_H
#define MX_STEERING_STATE_H

#include <sys/queue.h>

#include "device/port.h"
#include "match.h"

#define MX_MAX_MULTICAST_ADDRS 128

/* The lower number wins. These come after those of flow rules. */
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

/* Where rules lead. Equal ones are shared. A family's own target starts with this. */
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
	MX_BORROWED, /* from the kernel's interface; it gives way to flow rules */
	MX_NEEDED,
};

/* The kernel searches the rules of a lower rank first, whatever their priorities. */
enum mx_rank {
	MX_RANK_NORMAL, /* the only one within which priorities count */
	MX_RANK_GROUP,
	MX_RANK_DEFAULT,
};

/* A rule that a port has. A family's own starts with this. */
struct rte_flow {
	struct mx_rule rule;
	LIST_ENTRY(rte_flow) link;
	struct mx_target *target;
	enum mx_force force;
	enum mx_claim claim;
	enum mx_claim next_claim; /* these two serve mx_steer_update() */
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
	struct mx_rss rss; /* the port's own */
	struct mx_target *own; /* where that leads */
	void **queues; /* the Rx queues of a started port, which only the family looks into */
	struct mx_rules filters; /* the port's own rules */
	struct mx_rule_table root;
	struct mx_rules retired; /* removed, but the adapter has refused to destroy some object */
	LIST_HEAD(, mx_target) targets; /* of the flows */
	void *filter_tree; /* for tsearch(), by match and target */
	struct mx_multicast multicast;
	int listener; /* the socket of vf.c */
	bool listens;
	bool watches; /* the alarm of filters.c is set */
	bool isolated;
	bool active; /* the rules are to be in force */
	/* A failed change of the rules, or of RSS, could not be undone in the adapter. */
	bool torn;
	bool rss_torn;
};

static inline bool
mx_is_filter(const struct mx_rule *rule)
{
	return rule->priority >= MX_PRIORITY_FILTER;
}

#endif
