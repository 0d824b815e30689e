/* SPDX-License-Identifier: BSD-3-Clause */

/* What the files of this folder share. The caller of each function holds the adapter's lock. */

#ifndef MX_STEERING_RULES_H
#define MX_STEERING_RULES_H

#include "steering.h"

/* targets.c */
/* These two take a reference, and return NULL if memory has run out. */
struct mx_target *mx_target_get(struct mx_steering *steering, const struct mx_rss *rss);
struct mx_recipe *mx_recipe_get(struct mx_steering *steering, const struct mx_steps *steps);
/* These two accept NULL. */
void mx_target_put(struct mx_steering *steering, struct mx_target *target);
void mx_recipe_put(struct mx_steering *steering, struct mx_recipe *recipe);
/* Creates the target's device objects, unless it has them. */
int mx_target_create(struct mx_steering *steering, struct mx_target *target);
void mx_target_destroy(struct mx_steering *steering, struct mx_target *target);

/* hairpin.c */
/* Spreads the port's own RSS over its ordinary queues, unless the application has given a table. */
void mx_rss_avoid_hairpins(struct mx_steering *steering);
/* At a start, bars the targets whose queues are no longer of a kind that they can have. */
int mx_targets_review(struct mx_steering *steering);

/* counters.c */
/* Takes a counter that stands at 0. */
int mx_counter_get(struct mx_steering *steering, struct mx_counter **counter);
void mx_counter_put(struct mx_steering *steering, struct mx_counter *counter);
void mx_counter_start_aging(struct mx_steering *steering, struct mx_counter *counter,
			    uint32_t timeout, void *context);
void mx_counter_stop_aging(struct mx_steering *steering, struct mx_counter *counter);
void mx_counters_close(struct mx_steering *steering);

/* gates.c */
/* With more VLAN ids than this, which is all that net_mlx5 takes, their filters get gates. */
#define MX_FEW_VLANS 128
unsigned int mx_vlan_count(const struct rte_eth_dev_data *data);
bool mx_rule_is_misranked(const struct mx_steering *steering, const struct mx_rule *rule);
bool mx_rule_needs_gate(const struct mx_steering *steering, const struct mx_rule *rule);
/* Whether the port's rules or VLAN ids may give some filter a gate. */
bool mx_gates_filters(const struct mx_steering *steering);
/* These two return whether they have changed a cover. The rule must be a misranked one. */
bool mx_covers_widen(struct mx_steering *steering, const struct mx_rule *rule);
bool mx_covers_clear(struct mx_steering *steering);

/* conflicts.c */
unsigned int mx_parts_count(const struct mx_request *request);
void mx_parts_add(struct mx_steering *steering, struct rte_flow *flow,
		  const struct mx_request *request);
void mx_parts_remove(struct mx_steering *steering, struct rte_flow *flow);

/* misorder.c */
int mx_shelves_open(struct mx_steering *steering);
void mx_shelves_add(struct mx_steering *steering, struct rte_flow *flow, enum mx_list list);
void mx_shelves_remove(struct mx_steering *steering, struct rte_flow *flow);
/* Returns NULL, or how an adapter without gates would put the rule in the wrong order. */
const char *mx_rule_misorder(const struct mx_steering *steering, const struct mx_rule *rule);

/* rules.c */
/* Puts a rule on a list, with room for its parts. The caller must add it to its index. */
int mx_rule_new(struct mx_steering *steering, const struct mx_rule *rule, enum mx_list list,
		unsigned int parts, struct rte_flow **flow);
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
int mx_rules_enforce(struct mx_steering *steering, enum mx_list list);
/* After a change of the covers, gives a gate to just those rules in force that need one. */
int mx_rules_regate(struct mx_steering *steering);
/* The part of that which concerns the filters, of all the adapter's ports. */
int mx_filters_regate(struct mx_adapter *adapter);
/* Frees the retired rules, except any that the adapter refuses to give up. */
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
/* A filter that is under review goes, unless the same update claims it. */
void mx_filter_review(struct mx_steering *steering, const struct mx_rule *rule);
void mx_filters_review_all(struct mx_steering *steering);
/* Ends an update whose claims have had this result. A failure leaves the filters as they were. */
int mx_filters_conclude(struct mx_steering *steering, int result);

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

/* vxlan.c */
void mx_vxlan_ports_close(struct mx_steering *steering);

/* vf.c. Makes the e-switch pass the port's present addresses and modes, where there is one. */
int mx_vf_listen(struct mx_steering *steering);
void mx_vf_stop(struct mx_steering *steering);

#endif
