/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The state of a port's steering. A rule matches frames and leads them to another group of rules,
 * or to a target, which spreads them over Rx queues or drops them. The application's rules are
 * "flow rules". The rules that the driver adds for the port's addresses, VLANs and modes are
 * "filters". Group 0, where all frames start, is the "root".
 */

#ifndef MX_STEERING_STATE_H
#define MX_STEERING_STATE_H

#include <sys/queue.h>

#include "counter.h"
#include "device/port.h"
#include "match.h"
#include "recipe.h"

#define MX_MAX_MULTICAST_ADDRS 128
#define MX_MAX_VXLAN_PORTS 8

/* The lower number wins, so filters lose to every flow rule. */
#define MX_PRIORITY_LOWEST (UINT32_MAX - 2) /* what rte_flow's priority 0xffffffff becomes */
#define MX_PRIORITY_FILTER (UINT32_MAX - 1)
#define MX_PRIORITY_PROMISCUOUS UINT32_MAX
/* How many priorities the root has besides the lowest, on an adapter with gates. */
#define MX_ROOT_PRIORITIES 4

struct mx_rule {
	struct mx_match match;
	uint32_t group;
	uint32_t priority;
	/* A rule that jumps or sends has the target that drops, and does not use it. */
	uint32_t next_group; /* 0 without a jump */
	uint32_t flow_tag; /* for the frame's completion; 0 for none */
	rte_be16_t pushed_type; /* of a new VLAN tag; 0 for none */
	rte_be16_t pushed_tci;
	uint16_t vxlan_port; /* the UDP port on which the match expects VXLAN, or 0 */
	bool egress;
	bool sends;
	bool pops_vlan;
	bool hashes_inner; /* the target hashes the headers that the match calls inner */
};

/* A flow rule as the application asks for it. */
struct mx_request {
	struct mx_rule rule;
	struct mx_rss rss; /* its table lists the queues once, so it can have any size */
	struct mx_steps steps[MX_RECIPES];
	struct mx_counter *shared_counter;
	bool counts; /* it needs a counter of its own */
	uint32_t timeout; /* in seconds; 0 if it does not age */
	void *age_context;
	/* mx_rule_conflict() fills in the rest. */
	struct mx_split split;
	uint32_t seniority;
	uint32_t hashes[MX_HASH_CLASSES];
};

/*
 * Where rules lead. Rules with equal RSS settings share a target. This is the first member of each
 * family's target struct.
 */
struct mx_target {
	struct mx_node node;
	LIST_ENTRY(mx_target) link;
	unsigned int users;
	uint32_t queue_count; /* the table repeats this many entries */
	uint16_t last_queue;
	bool is_barred; /* its rules are suspended; see hairpin.c */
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

/* A flow rule's frames of one hash class, in the index that finds duplicates. */
struct mx_part {
	struct mx_node node;
	struct rte_flow *flow;
	unsigned int class;
};

/* A flow rule or a filter. This is the first member of each family's rule struct. */
struct rte_flow {
	struct mx_node node; /* a filter is indexed by its match, and a flow rule by its address */
	LIST_ENTRY(rte_flow) link;
	LIST_ENTRY(rte_flow) shelf_link; /* see misorder.c */
	struct mx_rule rule;
	struct mx_target *target;
	struct mx_recipe *recipes[MX_RECIPES];
	struct mx_counter *counter;
	struct mx_part *parts;
	uint64_t serial; /* counts the port's flow rules from 1, in the order of their creation */
	uint32_t seniority; /* among duplicates, the lowest number wins */
	uint32_t *tally; /* the member of root_parts that counts the rule's parts, or NULL */
	uint8_t part_count;
	struct mx_split split;
	enum mx_force force;
	bool gated; /* see gates.c */
	bool half_moved; /* a failed change of "gated" may have left objects of both ways */
	enum mx_claim claim;
	/* These are used only during an update of the filters; see claims.c. */
	enum mx_claim next_claim;
	bool is_new;
	bool is_reviewed;
	SLIST_ENTRY(rte_flow) review_link;
};

struct mx_multicast {
	uint32_t count;
	struct rte_ether_addr addrs[MX_MAX_MULTICAST_ADDRS];
};

LIST_HEAD(mx_rules, rte_flow);

/* The lists of a port's rules, in the order in which a start puts them in force. */
enum mx_list {
	MX_LIST_GROUPS, /* the flow rules above the root */
	MX_LIST_MISRANKED, /* the root's flow rules that the kernel does not order by priority */
	MX_LIST_ROOT, /* its other flow rules */
	MX_LIST_FILTERS,
	MX_LISTS
};

/* For each priority of one direction, a match that takes all frames of its misranked rules. */
struct mx_covers {
	unsigned int used; /* a bit for each priority */
	struct mx_match matches[MX_ROOT_PRIORITIES + 1];
};

/* A UDP port, besides 4789, on which the adapter takes frames for VXLAN. Its ports share it. */
struct mx_vxlan_port {
	LIST_ENTRY(mx_vxlan_port) link;
	unsigned int users;
	uint16_t number;
	void *handle;
};

STAILQ_HEAD(mx_remains, mx_remnant);

/* Rules and targets last across a stop. Only their device objects go. */
struct mx_steering {
	struct mx_port *port;
	const struct mx_steering_ops *ops;
	struct mx_rss rss; /* the port's own RSS, which its filters use */
	struct mx_target *own; /* the target for that RSS */
	void **queues; /* the Rx queues of a started port, which only the family looks into */
	LIST_ENTRY(mx_steering) link; /* in the adapter's list, while it is active */
	bool is_hairpin[RTE_MAX_QUEUES_PER_PORT]; /* by Rx queue */
	uint16_t hairpin_count;
	bool has_given_table; /* the table of the port's own RSS is the application's */
	struct mx_rules lists[MX_LISTS];
	struct mx_rules (*shelves)[MX_LISTS]; /* those lists by address; see misorder.c */
	struct mx_rules retired; /* removed rules whose device objects are yet to be destroyed */
	SLIST_HEAD(, rte_flow) reviewed; /* the filters that the present update may change */
	LIST_HEAD(, mx_target) targets; /* the targets of the flow rules */
	struct mx_lookup filter_index;
	struct mx_lookup flow_index;
	struct mx_lookup part_index;
	struct mx_lookup target_index;
	struct mx_lookup recipe_index;
	uint64_t last_serial;
	uint32_t root_parts[2][MX_ROOT_PRIORITIES]; /* of MX_LIST_ROOT, by direction and priority */
	struct mx_covers covers[2]; /* for ingress and egress */
	struct mx_counter_pool counters;
	struct mx_vxlan_port *vxlan_ports[MX_MAX_VXLAN_PORTS]; /* NULL in a free slot */
	struct mx_remains remains; /* see remains.h */
	int refusal; /* the negative errno for the first of the remains */
	struct mx_multicast multicast;
	int listener; /* the socket of vf.c */
	bool listens;
	bool watches; /* the alarm of filters.c is set */
	bool isolated;
	bool active; /* the rules are to be in force */
	bool closing;
	/* A failed change of the rules, or of RSS, could not be undone in the adapter. */
	bool torn;
	bool rss_torn;
	bool gates_lag; /* some rule has a gate that it does not need, or lacks one that it does */
};

static inline bool
mx_is_filter(const struct mx_rule *rule)
{
	return rule->priority >= MX_PRIORITY_FILTER;
}

static inline const struct mx_rule_limits *
mx_limits_for(const struct mx_steering *steering, const struct mx_rule *rule)
{
	return &steering->port->limits.rules[rule->egress];
}

#endif
