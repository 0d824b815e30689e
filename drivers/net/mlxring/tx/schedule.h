/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Decides what becomes of a packet's time, on a queue with RTE_ETH_TX_OFFLOAD_SEND_ON_TIMESTAMP.
 *
 * The adapter compares only the low bits of a time, and so takes one that is over 4 s away, either
 * way, for a nearer one. Therefore a packet whose time has passed gets no wait, and no wait is
 * longer than the horizon. A wait begins when the one before it ends, so a queue can hold packets
 * for many horizons ahead.
 *
 * All times here are as the application gives them, with tx_skew not yet taken off.
 */

#ifndef MX_TX_SCHEDULE_H
#define MX_TX_SCHEDULE_H

#include <rte_mbuf_dyn.h>

#include "device/clock.h"
#include "txq.h"

/* The adapter's comparison repeats after at least this long. The value is net_mlx5's. */
#define MX_WAIT_CYCLE_SECONDS UINT64_C(8)

static __rte_always_inline bool
mx_is_timed(const struct mx_schedule *schedule, const struct rte_mbuf *packet)
{
	return (packet->ol_flags & schedule->flag) != 0;
}

static __rte_always_inline uint64_t
mx_time_of(const struct mx_schedule *schedule, const struct rte_mbuf *packet)
{
	return *RTE_MBUF_DYNFIELD(packet, schedule->offset, const uint64_t *);
}

/* When the next wait would begin, at the earliest. */
static __rte_always_inline uint64_t
mx_schedule_start(const struct mx_schedule *schedule, const struct mx_now *now)
{
	return RTE_MAX(now->earliest, schedule->held_until);
}

/* Sets the queue's schedule up, or clears it if the queue lacks the offload. */
int mx_schedule_open(struct mx_txq *txq);
/* Begins a burst, once it has read the CQ. */
struct mx_now mx_schedule_begin(struct mx_txq *txq);
/* Makes *now exact, unless it already shows whether this time has passed or is too far away. */
void mx_schedule_look(const struct mx_txq *txq, uint64_t time, struct mx_now *now);
/* After mx_schedule_look(): returns the time to wait for, or 0 if the packet needs no wait. */
uint64_t mx_schedule_wait(const struct mx_schedule *schedule, uint64_t time,
			  const struct mx_now *now);
/* Counts what is wrong with the time of a packet that the queue has taken. */
void mx_schedule_judge(struct mx_txq *txq, uint64_t time, const struct mx_now *now);

static inline void
mx_count_mistimed(struct mx_txq *txq, enum mx_mistiming kind, uint32_t packets)
{
	__atomic_fetch_add(&txq->port->shared.mistimed[kind], packets, __ATOMIC_RELAXED);
}

#endif
