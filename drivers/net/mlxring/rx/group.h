/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A group is the queues of several ports that receive through one ring. Each started one is a
 * member, with a device queue on that ring, and each completion carries its member's id.
 */

#ifndef MX_RX_GROUP_H
#define MX_RX_GROUP_H

#include "ring.h"

/* A member's id has 24 bits, so this matches none. */
#define MX_NO_MEMBER UINT32_MAX

/*
 * What a burst needs of one port's member. A group may be polled while members come and go, so this
 * belongs to the group, and outlives the port.
 */
struct mx_share {
	struct mx_rearm rearm;
	struct mx_counters counters; /* written by bursts alone */
	uint64_t dropped; /* frames that were still waiting when the member stopped */
	const struct rte_ether_addr *addresses;
	rte_be32_t member_id; /* written by start and stop alone */
	bool failed;
};

/* A member that has stopped, while the group's CQ may still have completions for it. */
struct mx_leaver {
	rte_be32_t member_id;
	uint16_t port_id;
};

/* A family's own member starts with this. */
struct mx_member {
	LIST_ENTRY(mx_member) link;
	struct mx_rx_ring *ring;
	struct mx_rxq
		*rxq; /* NULL once the queue has stopped; the next sweep destroys the member */
	struct mx_share *share;
	struct mx_counters at_start; /* the group's counts for the share */
	struct mx_log_limit log;
	uint16_t port_id;
};

struct mx_group {
	struct mx_type_fields types[MX_HEADER_CODES];
	struct mx_share *hints[UINT8_MAX + 1]; /* by the last byte of a member's id */
	struct mx_share shares[RTE_MAX_ETHPORTS];
	struct mx_leaver leavers[UINT8_MAX + 1]; /* the latest ones */
	uint8_t next_leaver;
	uint64_t unreported; /* frames that were waiting for ports that have been closed */
	LIST_HEAD(, mx_member) members;
};

/* For a burst: where the frames of a member that has stopped are counted. */
uint64_t *mx_leaver_count(struct mx_rx_ring *ring, rte_be32_t member_id) __rte_cold;

/* The caller of the rest holds the adapter's lock. */
/* Makes a queue a member of the group with this ring, or with NULL of a new one. */
int mx_group_join(struct mx_rxq *rxq, struct mx_rx_ring *ring);
void mx_group_leave(struct mx_member *member);
void mx_group_forget_port(struct mx_group *group, uint16_t port_id);
/* Destroys the members that have left. Fails if one of this port's has to stay. */
int mx_groups_sweep(struct mx_port *port);
/* What the group has counted for a member since it joined. */
struct mx_counters mx_member_counters(const struct mx_member *member);

#endif
