/* SPDX-License-Identifier: BSD-3-Clause */

/* What a family supplies for receiving. device/ops.h has the rules for such a table. */

#ifndef MX_RX_OPS_H
#define MX_RX_OPS_H

#include "group.h"

/*
 * A device queue is what steering leads frames to. A private ring is one, and so is each member of
 * a group. Where an operation takes both, member is NULL for a private ring.
 */
struct mx_rx_ops {
	size_t ring_size;
	size_t member_size;
	eth_rx_burst_t scalar;
	eth_rx_burst_t vector;
	struct mx_headers (*headers)(unsigned int code);

	/* Creates the ring's memory and objects, empty and not ready. */
	int (*create)(struct mx_port *port, struct mx_rx_ring *ring, bool strip);
	/* After a failure the device may still use the ring's buffers. A later call tries again. */
	int (*destroy)(struct mx_port *port, struct mx_rx_ring *ring);
	/* Attaches a member to its ring, not yet ready. Its completions will carry *id. */
	int (*member_create)(struct mx_port *port, struct mx_member *member, bool strip,
			     uint32_t *id);
	int (*member_destroy)(struct mx_port *port, struct mx_member *member);
	/* Asks the device. Returns 1, 0 or a negative errno. */
	int (*member_is_in_error)(struct mx_port *port, struct mx_member *member);

	/* Makes a device queue ready, or resets it. After a reset the device starts at WQE 0. */
	int (*set_ready)(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
			 bool ready);
	/* Turns VLAN stripping on or off in a device queue that is ready. Optional. */
	int (*strip_vlan)(struct mx_port *port, struct mx_rx_ring *ring, struct mx_member *member,
			  bool strip);

	/* Counts what the CQ holds. Only one member's frames count, unless that is MX_NO_MEMBER. */
	struct mx_waiting (*waiting)(const struct mx_rx_ring *ring, rte_be32_t member_id);
	/* The low 24 bits of the number of completions that the device has written. Only mlx5. */
	int (*produced)(struct mx_port *port, struct mx_rx_ring *ring);
	/* How many microseconds LRO may keep a segment before it completes. Only mlx5. */
	uint32_t (*lro_timeout)(const struct mx_port *port);
	/* Called before the driver skips n completions at the tail. Optional. */
	void (*discard)(struct mx_rx_ring *ring, uint32_t n);
	/* For Rx interrupts: disarm() reads all pending events, and arm() asks for the next. */
	void (*disarm)(struct mx_rx_ring *ring);
	void (*arm)(struct mx_port *port, struct mx_rx_ring *ring);
};

/*
 * Indexed by family. A queue holds no pointer to its table, because the queue is in shared memory
 * and the table's address differs between processes.
 */
extern const struct mx_rx_ops *mx_rx_families[MX_FAMILIES];

#endif
