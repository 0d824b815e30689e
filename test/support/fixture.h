/* SPDX-License-Identifier: BSD-3-Clause */

/* A port of net_mlxring on the stepped model. Every helper fails the case if it fails. */

#ifndef DRIVER_FIXTURE_H
#define DRIVER_FIXTURE_H

#include "support/cases.h"
#include "support/frame.h"
#include "support/leak.h"
#include "support/model.h"
#include "support/port.h"
#include "support/rng.h"

#define DESCS 64

struct fixture {
	unsigned int nic;
	uint16_t port;
	struct rte_ether_addr mac;
	struct port_config config;
	struct leak_counts baseline;
};

/* Without a cache, so that every count is exact. */
struct rte_mempool *new_pool(unsigned int size);

/* One queue of DESCS each way, not yet configured. The case's argument is added to devargs. */
struct fixture fixture_probe(unsigned int nic, const char *devargs, struct rte_mempool *pool);
void fixture_run(const struct fixture *fixture);
/* Both, on adapter 0. */
struct fixture fixture_start(struct rte_mempool *pool);
/* Removes the port, and checks that it left nothing behind and its pool whole. */
void fixture_finish(const struct fixture *fixture);
void check_pool_whole(struct rte_mempool *pool);

/* A UDP frame to the port's own address. */
struct frame fixture_frame(const struct fixture *fixture, uint32_t seq, uint16_t length);

/* Puts a frame on the cable and lets the device take it. */
void inject(const struct fixture *fixture, const struct frame *frame);

/* Checks that the next packet is this frame, and hands it over. */
struct rte_mbuf *expect_frame(const struct fixture *fixture, const struct frame *frame);
void expect_nothing(const struct fixture *fixture);

/* Sends mbuf, which holds this frame, and expects it back over the loop. */
void round_trip(const struct fixture *fixture, const struct frame *frame, struct rte_mbuf *mbuf);
/* Does that with count frames from the pool. */
void circulate(const struct fixture *fixture, struct rte_mempool *pool, unsigned int count);
/* Makes the device complete what was sent, without stopping the queue and clearing its keys. */
void flush_tx(const struct fixture *fixture);

bool is_mlx4(const struct fixture *fixture);
void check_missed(const struct fixture *fixture, uint64_t frames);
/* The only Rx CQ. */
uint8_t *rx_cq(const struct fixture *fixture, size_t *entry_size);
struct rte_eth_stats stats_of(const struct fixture *fixture);
unsigned int count_regions(enum mlxsim_region_kind kind);

#endif
