/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of this folder share. The caller of each function holds the adapter's lock. */

#ifndef MX_STEERING_RULES_H
#define MX_STEERING_RULES_H

#include "steering.h"

/* rules.c */
/* Creates the target's device objects, unless it has them all. */
int mx_target_create(struct mx_steering *steering, struct mx_target *target);
int mx_target_destroy(struct mx_steering *steering, struct mx_target *target);
uint16_t mx_target_last_queue(const struct mx_target *target);
/* Puts the rule in force if the port is started. Without rss it leads to the port's own target. */
int mx_rule_add(struct mx_steering *steering, const struct mx_rule *rule, const struct mx_rss *rss,
		struct rte_flow **flow);
/* Puts a rule wholly in force, if the port is started and has the rule's queues. */
int mx_rule_enforce(struct mx_steering *steering, struct rte_flow *flow);
/*
 * Removing takes two steps, so that several rules can be removed all or none. First,
 * mx_rule_withdraw() ends each rule's effect; if one fails, mx_rules_restore() puts them all back.
 * Then mx_rule_retire(), which cannot fail, moves each rule to the list of rules to be freed.
 */
int mx_rule_withdraw(struct mx_steering *steering, struct rte_flow *flow);
void mx_rule_retire(struct mx_steering *steering, struct rte_flow *flow);
void mx_rules_restore(struct mx_steering *steering);
/* Frees the retired rules, and tries again to undo any change that failed halfway. */
void mx_rules_settle(struct mx_steering *steering);
int mx_rules_enforce(struct mx_steering *steering, const struct mx_rules *rules);
/*
 * Whether Linux searches the rule's parts by the places of their masks in one table, as it does for
 * multicast on mlx5. A new mask takes the first free place. So a frame gets its finest hash only if
 * the masks are created together, narrowest first.
 */
bool mx_rule_is_ordered_by_mask(const struct mx_steering *steering, const struct rte_flow *flow);
bool mx_rule_is_suspended(const struct mx_steering *steering, const struct rte_flow *flow);
/* Destroys a rule's device objects, and keeps the rule. */
int mx_rule_destroy(struct mx_steering *steering, struct rte_flow *flow);
/* Frees the retired rules and unused targets, except any that the adapter refuses to destroy. */
int mx_rules_reap(struct mx_steering *steering);
/* Makes the adapter follow steering->rss again, after a change that failed. */
void mx_rss_restore(struct mx_steering *steering);

/* claims.c */
extern const struct rte_ether_addr mx_all_ones;
struct mx_rule mx_filter_for(const struct rte_ether_addr *addr, const struct rte_ether_addr *mask);
int mx_filter_claim(struct mx_steering *steering, const struct mx_rule *rule,
		    struct mx_target *target, enum mx_claim reason);
/* Claims a filter that leads the frames for addr to target. It never blocks a flow rule. */
int mx_filter_borrow(struct mx_steering *steering, const struct rte_ether_addr *addr,
		     struct mx_target *target);
int mx_filters_withdraw(struct mx_steering *steering);
void mx_filters_sweep(struct mx_steering *steering, bool undo);

/* filters.c */
/*
 * mx_steer_update() without mx_rules_settle(), which would put withdrawn flow rules back in force.
 * After a failure they may be back all the same.
 */
int mx_filters_follow(struct mx_steering *steering);
/* The first update after a start. It turns off the modes that a VF's host refuses. */
int mx_filters_start(struct mx_steering *steering);
void mx_filters_stop(struct mx_steering *steering);

/* interface.c */
/* Whether the port wants frames that the kernel's interface would take. */
bool mx_interface_competes(const struct mx_steering *steering);
/* During an update, borrows the addresses that the port's rules need. */
int mx_interface_borrow(struct mx_steering *steering);

/* vf.c. Makes the e-switch pass the port's present addresses and modes, where there is one. */
int mx_vf_listen(struct mx_steering *steering);
void mx_vf_stop(struct mx_steering *steering);

#endif
