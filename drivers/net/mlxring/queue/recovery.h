/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue that the device has put in error is reset by a later burst call. That thread owns the
 * queue and may use its pools, so nothing else has to be stopped.
 */

#ifndef MX_RECOVERY_H
#define MX_RECOVERY_H

#include <stdbool.h>

#include <rte_common.h>

/* Times are in timer cycles. */
struct mx_trouble {
	uint64_t quiet_until;
	uint64_t retry_at;
	uint32_t unreported;
	uint32_t failed_attempts;
};

struct mx_adapter;
struct mx_member;
struct mx_port;
struct mx_rxq;
struct mx_txq;

/* Logs "<queue> stopped on ...", unless the queue has done so lately. */
void mx_report(struct mx_trouble *trouble, const char *queue, const char *format, ...)
	__rte_format_printf(3, 4);
void mx_report_syndrome(struct mx_trouble *trouble, const char *queue, unsigned int syndrome);

/* Whether an error completion has left its queue in the error state. */
bool mx_syndrome_stops_rx(unsigned int syndrome, bool shared);

/* For a burst that meets an error. member is NULL in a private queue. */
void mx_rxq_fail(struct mx_rxq *ring, struct mx_member *member, unsigned int syndrome) __rte_cold;
/* For a completion that hides where the next one is. */
void mx_rxq_lose_track(struct mx_rxq *ring, const char *what, unsigned int value) __rte_cold;
/* block is where the WQE starts that the completion names. */
void mx_txq_fail(struct mx_txq *txq, unsigned int syndrome, uint16_t block) __rte_cold;

/* For a burst that finds its queue failed. They do nothing while the adapter is busy or refuses. */
void mx_rxq_recover(struct mx_rxq *rxq) __rte_cold;
void mx_txq_recover(struct mx_txq *txq) __rte_cold;

/* The primary process's part of those. Returns -EAGAIN while the adapter is busy. */
int mx_restart_queue(uint16_t port_id, bool rx, uint16_t index);
/* Its work, under the adapter's lock. They do nothing to a queue that has not failed. */
int mx_rxq_restart(struct mx_port *port, struct mx_rxq *rxq);
int mx_txq_restart(struct mx_port *port, struct mx_txq *txq);

/* For an event. A member has no WQEs to flush, so it can go into error without a completion. */
void mx_restart_silent_members(struct mx_adapter *adapter);

#endif
