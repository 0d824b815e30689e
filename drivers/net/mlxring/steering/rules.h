/* SPDX-License-Identifier: BSD-3-Clause */

/* The rules of a port, its own and the application's alike, and what a family does with them. */

#ifndef MX_RULES_H
#define MX_RULES_H

#include <rte_flow.h>

#include "adapter/caps.h"
#include "match.h"

/* The lower number wins. These come after those of flow rules. */
#define MX_PRIORITY_FILTER (UINT32_MAX - 1)
#define MX_PRIORITY_PROMISCUOUS UINT32_MAX

struct mx_rule {
	struct mx_match match;
	uint32_t priority;
	uint32_t tag; /* 0 for none */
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

/*
 * What a family supplies. Destroying tolerates what was not, or only partly, created, and keeps the
 * handle of whatever the adapter refuses to destroy.
 */
struct mx_steering_ops {
	size_t flow_size;
	size_t target_size;
	size_t own_target; /* the offset in the family's port of the filters' target */
	uint32_t priorities; /* of flow rules */
	bool tags;
	bool tunnels; /* rules can look inside those that the adapter parses */
	bool untagged; /* a rule can match the lack of a VLAN tag */
	bool borrows; /* see interface.c */

	/* These two are optional and pure. They return NULL, or why the adapter cannot do it. */
	const char *(*match_refusal)(const struct mx_rule *rule, const struct mx_limits *limits);
	const char *(*rss_refusal)(const struct mx_match *match, const struct mx_rss *rss);
	enum mx_rank (*rank)(const struct mx_port *port, const struct mx_match *match);
	/* Changes the port's new RSS to what the adapter will really do. Optional. */
	void (*rss_adjust)(const struct mx_port *port, struct mx_rss *rss);

	int (*target_create)(struct mx_port *port, struct mx_target *target);
	int (*target_destroy)(struct mx_port *port, struct mx_target *target);
	/* Make the device follow target->rss without losing a frame. Both or neither. */
	int (*table_update)(struct mx_port *port, struct mx_target *target);
	int (*hash_update)(struct mx_port *port, struct mx_target *target);
	/*
	 * Creates those of the rule's device objects that are missing. ENOTSUP means that a virtual
	 * function's host refuses a rule of default rank.
	 */
	int (*flow_create)(struct mx_port *port, struct rte_flow *flow);
	/* Destroys the objects that act on frames. */
	int (*flow_withdraw)(struct mx_port *port, struct rte_flow *flow);
	/* Destroys the other objects of a withdrawn rule. Optional. */
	int (*flow_destroy)(struct mx_port *port, struct rte_flow *flow);
	/* Frees the memory that holds the handles of the port's own target. Optional. */
	void (*abandon)(struct mx_port *port);
};

static inline bool
mx_is_filter(const struct mx_rule *rule)
{
	return rule->priority >= MX_PRIORITY_FILTER;
}

/* rules.c. The caller holds the adapter's lock. */
struct mx_target *mx_own_target(struct mx_port *port);
/* Puts the rule in force if the port is started. Without rss it leads to the port's own target. */
int mx_rule_add(struct mx_port *port, const struct mx_rule *rule, const struct mx_rss *rss,
		struct rte_flow **flow);
/* Puts a rule wholly in force, if the port is started and has the rule's queues. */
int mx_rule_enforce(struct mx_port *port, struct rte_flow *flow);
/*
 * Removing takes two steps, so that several rules can go all or none. After a failure of the first,
 * mx_rules_restore() puts back whatever has been withdrawn. The second cannot fail.
 */
int mx_rule_withdraw(struct mx_port *port, struct rte_flow *flow);
void mx_rule_retire(struct mx_port *port, struct rte_flow *flow);
void mx_rules_restore(struct mx_port *port);
/* Destroys the objects of retired rules, and makes good what earlier failures have left undone. */
void mx_rules_settle(struct mx_port *port);

/* Destroys an object with a verb that returns an errno, and then clears the handle. */
#define MX_DESTROY(port, verb, handle, what)                                           \
	__extension__({                                                                \
		const int destroyed =                                                  \
			(handle) != NULL ? mx_destroyed(port, verb(handle), what) : 0; \
                                                                                       \
		if (destroyed == 0)                                                    \
			(handle) = NULL;                                               \
		destroyed;                                                             \
	})
int mx_destroyed(const struct mx_port *port, int error, const char *what);

/* conflicts.c */
/*
 * Returns NULL, or why the adapter could not keep this rule apart from one that the port has. With
 * may_replace, a rule of the same match and priority is no obstacle.
 */
const char *mx_rule_conflict(const struct mx_port *port, const struct mx_rule *rule,
			     const struct mx_rss *rss, bool may_replace);

/* filters.c */
extern const struct rte_ether_addr mx_all_ones;

/* The part of mx_steer_update() that leaves flow rules alone, unless it fails. */
int mx_filters_follow(struct mx_port *port);
/* The same, but turns off the modes that a virtual function's host refuses. */
int mx_filters_start(struct mx_port *port);
void mx_filters_clear(struct mx_port *port);
int mx_filters_isolate(struct rte_eth_dev *dev, bool isolated);
/* During an update, asks for a filter that leads the frames for addr to target. */
int mx_filter_borrow(struct mx_port *port, const struct rte_ether_addr *addr,
		     struct mx_target *target);

/* interface.c */
/* During an update, borrows what the port's rules need. Later updates then come by themselves. */
int mx_interface_borrow(struct mx_port *port);
void mx_interface_stop(struct mx_port *port);

/* vf.c. Makes the e-switch pass the port's present addresses and modes, where there is one. */
int mx_vf_listen(struct mx_port *port);
void mx_vf_stop(struct mx_port *port);

/* rss.c */
extern const uint8_t mx_default_rss_key[MX_RSS_KEY_SIZE];

/* Makes the adapter follow port->rss again, after a change that failed. */
void mx_rss_restore(struct mx_port *port);

/* An odd number of queues needs a long table to get even shares. */
static inline uint32_t
mx_rss_table_size(const struct mx_limits *limits, uint32_t queues)
{
	return rte_is_power_of_2(queues) ? queues : limits->rss_table;
}

/* flow_parse.c */
struct mx_flow_scope {
	const struct mx_steering_ops *family;
	const struct mx_limits *limits;
	uint16_t queues;
};

/* Translates a flow rule. It changes nothing but its last three arguments and rte_errno. */
int mx_flow_parse(const struct mx_flow_scope *scope, const struct rte_flow_attr *attr,
		  const struct rte_flow_item *pattern, const struct rte_flow_action *actions,
		  struct mx_rule *rule, struct mx_rss *rss, struct rte_flow_error *error);

#endif
