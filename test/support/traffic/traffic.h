/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef TRAFFIC_H
#define TRAFFIC_H

#include <stdio.h>

#include "options.h"
#include "support/frame.h"
#include "support/leak.h"
#include "support/port.h"

/* A flow belongs to one Tx queue and one kind of frame, so its frames must stay in order. */
#define FLOWS_PER_KIND 16
#define FLOWS_PER_QUEUE (FRAME_KINDS * FLOWS_PER_KIND)

/* A power of two above the largest window. */
#define HISTORY (1 << 15)

struct sent_frame {
	struct frame frame;
	bool awaited;
};

struct flow {
	bool seen;
	uint16_t rx_queue;
	uint32_t last_seq;
};

/* Frames that the driver has not accepted yet. */
struct backlog {
	struct rte_mbuf **mbufs;
	unsigned int count;
};

/* Everything that one port sends. */
struct stream {
	struct port *receiver;
	uint16_t shortest; /* the sender pads frames to this */
	uint32_t next_seq;
	uint32_t to_build; /* before the next restart */
	uint32_t next_burst; /* 0 until it is chosen */
	enum frame_kind kind;
	uint32_t run_left; /* frames before the kind changes */
	struct backlog backlogs[MAX_QUEUES];
	struct sent_frame history[HISTORY];
	struct flow flows[MAX_QUEUES * FLOWS_PER_QUEUE];
};

/* The Rx queues of one port, or of all the members of a share group. */
struct rx_rings {
	uint16_t share_group;
	uint32_t in_flight; /* built, and their Rx descriptors perhaps not posted again */
	uint16_t last_poll[MAX_QUEUES]; /* frames that each queue returned */
};

struct port {
	uint16_t id;
	bool is_second; /* of the previous port's device */
	const char *driver;
	struct rte_ether_addr mac;
	uint64_t rss_types;
	const uint8_t *rss_key;
	bool big_endian_hash;
	uint16_t reta_size; /* 0 if the driver does not tell */
	uint16_t reta[RTE_ETH_RSS_RETA_SIZE_512];
	struct stream stream;
	struct rx_rings *rings;
	uint64_t queue_frames[MAX_QUEUES];
	struct rte_eth_stats stats; /* summed over the restarts */
};

struct totals {
	uint64_t sent;
	uint64_t short_tx_bursts; /* calls that met a full ring */
	uint64_t received;
	uint64_t bytes;
	uint64_t strays;
	uint64_t padded;
	uint64_t padding; /* its bytes */
	uint64_t through_other_member; /* returned by a poll of another port than the receiver */
	uint64_t hashes_checked;
	uint64_t queues_checked; /* against the redirection table */
	uint64_t kinds[FRAME_KINDS];
	bool lengths[FRAME_MAX_LEN + 1];
};

struct run {
	struct options options;
	uint64_t rng;
	struct rte_mempool *pools[2]; /* only the first one feeds Rx queues */
	struct port ports[MAX_PORTS];
	struct rx_rings rings[MAX_PORTS];
	struct totals totals;
};

/* Each makes one burst call at most, and returns the number of frames moved, or -1 on a fault. */
int send_burst(struct run *run, struct port *port);
int receive_burst(struct run *run, struct port *port, uint16_t queue);

/* The report is one JSON object, in parts. The first needs the ports started. */
void report_traffic(FILE *out, const struct run *run);
void report_leaks(FILE *out, const struct pool_audit *mbufs, const struct leak_counts *leaks);
void report_end(FILE *out, bool passed);

#endif
