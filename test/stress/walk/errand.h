/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * What either process can do: bursts, and a look at a port. The primary describes an errand in
 * shared memory, one of the two runs it, and the primary judges the result.
 */

#ifndef WALK_ERRAND_H
#define WALK_ERRAND_H

#include <rte_ethdev.h>

#include "packet.h"

#define BURST 40u
#define ERRAND_ZONE "walk_errand"
/* The most bytes that the walk puts into one segment of a packet that it sends. */
#define PIECE 2048u

enum process {
	PRIMARY,
	SECONDARY,
	EITHER_PROCESS,
};

enum buffer {
	OWN_BUFFER,
	CLONED_BUFFER,
	HEAP_BUFFER,
	MAPPED_BUFFER,
};

/* How to make the mbufs of a packet. */
struct order {
	struct packet packet;
	struct rte_mempool *pool;
	struct rte_mempool *payload_pool; /* if not NULL, for all after the first cut, or for all */
	enum buffer buffer;
	uint16_t first_cut; /* the length of the first segment, or 0 for as much as fits */
	uint16_t cut_to; /* if not 0, the packet is cut to this length */
	bool leaves_checksums;
	uint64_t time; /* to be sent at, or 0 */
	struct rte_mbuf *ready; /* a received packet, to send in place of a new one */
};

/* What a received packet looked like. */
struct sighting {
	struct rte_mbuf head;
	struct rte_mbuf *kept; /* The primary's packets are not freed yet. */
	uint32_t chain_bytes;
	uint16_t chain_segments;
	uint8_t bytes[PACKET_MAX_LEN];
};

struct errand {
	enum {
		RECEIVE,
		SEND,
		LOOK,
	} kind;
	uint16_t port;
	uint16_t queue;
	uint16_t count; /* asked for, and then done */
	struct rte_mempool *clone_pool;
	struct order orders[BURST];
	struct sighting sightings[BURST];
	struct rte_eth_stats stats;
	int external_buffers[EITHER_PROCESS]; /* whose callback has not run yet */
};

extern struct errand *errand;

void errand_run(void);

/* order.c */
struct rte_mbuf *order_build(const struct order *order);
/* A segment's data, where the walk can reach it. Only the primary can reach device memory. */
void *data_of(const struct rte_mbuf *mbuf);

/* pools.c: PIECE bytes in the memory that is given to rte_dev_dma_map(). */
void *mapped_piece(void);

#endif
