/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A hairpin queue. An Rx queue of this kind hands its frames to a Tx queue inside the adapter, so
 * neither has a CQ, mbufs or a doorbell.
 */

#ifndef MX_QUEUE_HAIRPIN_H
#define MX_QUEUE_HAIRPIN_H

#include "placement.h"

/* What each queue of a pair has to know of the other. */
struct mx_hairpin_end {
	struct rte_eth_hairpin_peer self;
	struct rte_eth_hairpin_peer peer;
	uint64_t card; /* the adapter's system image GUID */
	uint16_t function; /* on that card */
	uint32_t number; /* of the device object, once there is one */
	uint8_t log_bytes; /* the size of the pair's buffer */
	bool is_manual;
	bool is_explicit;
};

/* This is the first member of each family's struct. */
struct mx_hairpin {
	struct mx_hairpin_end end;
	struct mx_port *port; /* NULL if the port has closed and left this queue's object behind */
	LIST_ENTRY(mx_hairpin) released; /* in the adapter's list */
	struct mx_placement placement;
	bool sends;
	/*
	 * The application wants a locked buffer for an Rx queue, or a Tx queue's ring in the host.
	 */
	bool wishes_memory;
	bool insists; /* on that wish */
	bool is_ready; /* its object names a peer, which may have gone since */
	bool is_bound; /* both queues of the pair are ready for each other */
};

/* What a family with hairpin queues supplies. The rules of device/ops.h hold. */
struct mx_hairpin_ops {
	size_t size;
	/* Sets end.function and end.number. */
	int (*create)(struct mx_hairpin *queue, bool grants_wish);
	/* Accepts a queue that has no object. After a refusal the object stays, for another try. */
	int (*destroy)(const struct mx_adapter *adapter, struct mx_hairpin *queue);
	/* A Tx queue must be made ready before its Rx queue, and while that is in reset. */
	int (*make_ready)(struct mx_hairpin *queue, const struct mx_hairpin_end *peer);
	int (*reset)(struct mx_hairpin *queue);
};

#endif
