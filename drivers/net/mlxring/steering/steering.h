/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Which frames a port receives, and how they are spread over its queues. The caller of each
 * function holds the adapter's lock.
 */

#ifndef MX_STEERING_STEERING_H
#define MX_STEERING_STEERING_H

#include "ops.h"

/* run.c */
int mx_steer_open(struct mx_steering *steering, struct mx_port *port,
		  const struct mx_steering_ops *ops);
/* queues has one entry for each of the port's Rx queues, which must have their device objects. */
int mx_steer_start(struct mx_steering *steering, void *const *queues);
/*
 * An object that the adapter refuses to destroy keeps its handle, and may still name Rx queues.
 * The next stop, start or close tries again.
 */
int mx_steer_stop(struct mx_steering *steering);
/* Puts a new Rx queue in the place of an old one, in every table that names it. */
int mx_steer_retarget(struct mx_steering *steering, uint16_t index, void *queue);
/*
 * Stops steering, and frees its memory. If the adapter refuses to destroy some objects, each stop,
 * start or close of its other ports tries again. The kernel destroys them after the last port.
 */
int mx_steer_close(struct mx_steering *steering);
/* As a close and an open, without an allocation that could fail between them. */
int mx_steer_reset(struct mx_steering *steering);

/* filters.c */
/* Brings the filters in line with the port's settings, or leaves them as they were. */
int mx_steer_update(struct mx_steering *steering);
/* The same, and cheaper, if only one VLAN id or address has changed. A zero address is none. */
int mx_steer_update_vlan(struct mx_steering *steering, uint16_t id);
int mx_steer_update_address(struct mx_steering *steering, const struct rte_ether_addr *old_addr,
			    const struct rte_ether_addr *new_addr);
bool mx_steer_needs_address(const struct mx_steering *steering, const struct rte_ether_addr *addr);

/*
 * claims.c. Removes the filters for an address. If the adapter refuses, they are destroyed later.
 */
void mx_steer_forget_address(struct mx_steering *steering, const struct rte_ether_addr *addr);

/* hairpin.c */
/* For a stopped port, whose Rx queue has become or ceased to be a hairpin queue. */
void mx_steer_note_hairpin(struct mx_steering *steering, uint16_t queue, bool is_hairpin);
/* Whether the table names both hairpin queues and ordinary ones. */
bool mx_rss_mixes_kinds(const struct mx_steering *steering, const struct mx_rss *rss);
/* Fails if the table names a hairpin queue, so that it cannot be the port's own. */
int mx_rss_check_own(const struct mx_steering *steering, const struct mx_rss *rss);

/* rss.c */
/* Takes the port's own hash from its configuration. */
int mx_rss_configure(struct mx_steering *steering, enum rte_eth_hash_function function);
/* Copies conf's key and the function into rss. Without a key, or by default, rss keeps its own. */
int mx_rss_take_hash(const struct mx_steering *steering, const struct rte_eth_rss_conf *conf,
		     enum rte_eth_hash_function function, struct mx_rss *rss);
/* Makes rss the port's own, by way of the family's table_update() or hash_update(). */
int mx_rss_change(struct mx_steering *steering, const struct mx_rss *rss,
		  int (*update)(struct mx_steering *steering, struct mx_target *target));

/*
 * conflicts.c. Returns NULL, or why this rule conflicts with one that the port has. With
 * may_replace, an existing rule of the same match and priority is no conflict.
 */
const char *mx_rule_conflict(const struct mx_steering *steering, struct mx_request *request,
			     bool may_replace);

/* flows.c */
/* The request must have passed mx_rule_conflict(). */
int mx_flow_add(struct mx_steering *steering, const struct mx_request *request,
		struct rte_flow **flow);
int mx_flow_remove(struct mx_steering *steering, struct rte_flow *flow);
/* Removes all flow rules, or none. */
int mx_flows_flush(struct mx_steering *steering);

/* rules.c */
bool mx_rule_is_suspended(const struct mx_steering *steering, const struct rte_flow *flow);

/* counters.c */
int mx_counter_read(struct mx_steering *steering, struct mx_counter *counter, bool reset,
		    struct mx_counts *counts);
/* A shared counter belongs to the application, which can give it to several rules. */
int mx_counter_share(struct mx_steering *steering, struct mx_counter **counter);
void mx_counter_unshare(struct mx_steering *steering, struct mx_counter *counter);
/*
 * Marks the rules that have been idle for their timeouts as aged, and returns whether it found one.
 * If that takes many commands, it stops early and leaves round_start set for the next call.
 */
bool mx_counters_age(struct mx_steering *steering);

/* vxlan.c */
bool mx_vxlan_port_is_known(const struct mx_steering *steering, uint16_t number);
int mx_vxlan_port_add(struct mx_steering *steering, uint16_t number);
int mx_vxlan_port_delete(struct mx_steering *steering, uint16_t number);

#endif
