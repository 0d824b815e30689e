/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Seeded traffic on the stepped model, with a ledger of every frame. The case's argument is
 * devargs, after an optional "scatter,". With srq= there are two ports, which share their Rx
 * queues. MLXRING_SEED replays a run, and MLXRING_SCALE multiplies its size.
 */

#ifndef STRESS_RIG_H
#define STRESS_RIG_H

#include "support/fixture.h"

#define RIG_MAX_BURST 128u
#define RIG_MAX_LENGTH (RTE_ETHER_MTU + RTE_ETHER_HDR_LEN)
#define RIG_POOL_SIZE 2048

struct rig {
	uint64_t rng;
	unsigned int nic;
	unsigned int count;
	struct fixture ports[2];
	struct rte_mempool *rx_pool;
	struct rte_mempool *tx_pool;
	struct leak_counts baseline;
	bool scatters;
	/* Runs after the driver has written its doorbell records, and before the device looks. */
	void (*before_step)(void);
	/* While starving, the rig keeps what it receives. */
	bool starving;
	unsigned int hoarded;
	struct rte_mbuf *hoard[4 * RIG_POOL_SIZE];
};

extern struct rig rig;

/* Reads the seed and the mode, and makes the pools. */
void rig_init(void);
uint64_t rig_scaled(uint64_t size);
/* Both limits are included. */
uint32_t rig_random(uint32_t low, uint32_t high);
#define RIG_PICK(array) ((array)[rig_random(0, RTE_DIM(array) - 1)])

/* These return 0 or a negative errno, and go on from where an earlier call failed. */
int rig_probe(void);
int rig_configure(void);
int rig_start(void);
/* All three, which must succeed. */
void rig_open(void);
void rig_stop(void);
/* Removes the ports, and checks that nothing is left of them. */
void rig_close(void);

/* A new frame in that many segments. One under 14 bytes is a packet that cannot be sent. */
struct rte_mbuf *rig_packet(uint16_t length, unsigned int segments);
/* Sends on a random queue, and frees what that does not take. Returns how many it took. */
unsigned int rig_transmit(struct rte_mbuf **pkts, unsigned int n);
/* n frames of random lengths, through Tx or straight onto the cable. */
unsigned int rig_send(unsigned int n);
void rig_inject(unsigned int n);
void rig_inject_one(uint16_t length);
/* Sends n packets of every kind: chains, clones, empty segments, and some that must be dropped. */
void rig_send_awkward(unsigned int n);
void rig_step(void);
/* One burst on each queue. Checks every byte, and returns the number of packets. */
unsigned int rig_poll(unsigned int burst);
/* Steps and polls until nothing moves. Returns the number of packets. */
unsigned int rig_drain(void);
/* Sends n frames, all of which must come back. */
void rig_pass(unsigned int n);
/* Sends frames until the queues are back in service. */
void rig_await_service(void);

/* Leaves that many mbufs in the Rx pool; and gives all back. */
void rig_starve(unsigned int free_mbufs);
void rig_feed(void);

__rte_format_printf(1, 2) void rig_fault(const char *format, ...);
struct mlxsim_fault_counters rig_fault_counters(void);

/* Drains, checks that each frame has been delivered or counted as a drop, and starts anew. */
void rig_balance(void);
/* The same after a fault, when the driver may count a packet as lost that had got through. */
void rig_balance_after_faults(void);
/* The same after a stop, with what that has dropped. Resets the statistics. */
void rig_balance_after_a_stop(void);
/* For ports that have just been probed. */
void rig_open_ledger(void);

#endif
