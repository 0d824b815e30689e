/* SPDX-License-Identifier: BSD-3-Clause */

/* What a burst does about an error, and how an Rx queue is reset and returned to service. */

#ifndef MX_RX_RECOVERY_H
#define MX_RX_RECOVERY_H

#include "rxq.h"

/* recovery.c */
/* Whether an error completion has left its device queue in the error state. */
bool mx_syndrome_stops_rx(unsigned int syndrome, bool shared);
/* For a burst that meets an error that stops a device queue. share is NULL in a private ring. */
void mx_ring_fail(struct mx_rx_ring *ring, struct mx_share *share,
		  unsigned int syndrome) __rte_cold;
/* For a completion so corrupt that the driver cannot tell where the next one lies. */
void mx_ring_lose_track(struct mx_rx_ring *ring, const char *what, unsigned int value) __rte_cold;
/* For a burst that finds its ring failed. Tries a restart; if that fails, a later burst does. */
void mx_rxq_recover(struct mx_rxq *rxq) __rte_cold;

/* The functions below need the adapter's lock. */
/* The primary process's part of a recovery. */
mx_restart_fn mx_rxq_restart;
/* Marks the queue as failed, so that its next burst restarts it. */
void mx_rxq_restart_later(struct mx_rxq *rxq);
/*
 * After an error event, restarts the members that are in error. A member has no WQEs of its own to
 * flush, so it can fail without any completion. Fails if some member's state cannot be queried.
 */
int mx_restart_silent_members(struct mx_adapter *adapter);

/* reset.c */
/*
 * Ends a queue's reception. A private ring also gives up its mbufs, and adds the frames that were
 * waiting to *dropped.
 */
int mx_rxq_reset(struct mx_rxq *rxq, uint64_t *dropped);
/* Lets a queue receive after its creation or a reset. A private ring must have its WQEs written. */
int mx_rxq_resume(struct mx_rxq *rxq);
/* Skips a ring's completions and frees their mbufs. Its device queues must all be in reset. */
int mx_ring_skip_completions(struct mx_port *port, struct mx_rx_ring *ring, uint64_t *dropped);

#endif
