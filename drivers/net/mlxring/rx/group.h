/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A group is the Rx queues of several ports that receive through one ring. While its port is
 * started, each queue is a member: it has its own RQ or QP on the ring, and an id that its
 * completions carry.
 */

#ifndef MX_RX_GROUP_H
#define MX_RX_GROUP_H

#include "ring.h"

/* A member's id has 24 bits, so this matches none. */
#define MX_NO_MEMBER UINT32_MAX

/*
 * One port's share of a group: what a burst needs to deliver and count that port's packets. A group
 * may be polled while members come and go, so the group owns this, and it outlives the port.
 */
struct mx_share {
	struct mx_rearm rearm;
	struct mx_counters counters; /* written by bursts alone */
	uint64_t dropped; /* frames that were still in the CQ when the member left */
	const struct rte_ether_addr *addresses;
	rte_be32_t member_id; /* written by start and stop alone */
	bool failed;
};

/* A member that has left, but for which the group's CQ may still hold completions. */
struct mx_leaver {
	rte_be32_t member_id;
	uint16_t port_id;
};

/* This is the first field of each family's member struct. */
struct mx_member {
	LIST_ENTRY(mx_member) link;
	struct mx_rx_ring *ring;
	/* NULL once the member has left. mx_groups_sweep() then destroys the member. */
	struct mx_rxq *rxq;
	struct mx_share *share;
	struct mx_counters at_start; /* the share's and the ring's counts when the member joined */
	struct mx_log_limit log;
	uint16_t port_id;
};

struct mx_group {
	struct mx_type_fields types[MX_HEADER_CODES];
	struct mx_share *hints[UINT8_MAX + 1]; /* the likely share, by an id's last byte */
	struct mx_share shares[RTE_MAX_ETHPORTS];
	struct mx_leaver leavers[UINT8_MAX + 1]; /* a circular log of the latest leavers */
	uint8_t next_leaver;
	uint64_t unreported; /* frames that were waiting for ports that have been closed */
	LIST_HEAD(, mx_member) members;
};

/* For a burst: the counter for the dropped frames of a member that has left. */
uint64_t *mx_leaver_count(struct mx_rx_ring *ring, rte_be32_t member_id) __rte_cold;

/* The functions below need the adapter's lock. */
/* Makes a queue a member of the group that has this ring, or of a new group if ring is NULL. */
int mx_group_join(struct mx_rxq *rxq, struct mx_rx_ring *ring);
void mx_group_leave(struct mx_member *member);
void mx_group_forget_port(struct mx_group *group, uint16_t port_id);
/*
 * Destroys the members that have left, in all the adapter's groups, and ends empty groups. Fails
 * only if the adapter refuses to destroy a member of this port.
 */
int mx_groups_sweep(struct mx_port *port);
/* What the group has counted for a member since it joined. */
struct mx_counters mx_member_counters(const struct mx_member *member);

#endif
