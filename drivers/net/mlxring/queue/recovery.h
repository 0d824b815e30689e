/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue that the device has put in error is reset by a later burst call. That thread owns the
 * queue and may use its pools, so nothing else has to be stopped.
 */

#ifndef MX_RECOVERY_H
#define MX_RECOVERY_H

#include <stdbool.h>

#include <rte_common.h>

/* Keeps one kind of message to a line in some seconds. Times are in timer cycles. */
struct mx_log_limit {
	uint64_t quiet_until;
	uint32_t unreported;
};

struct mx_trouble {
	struct mx_log_limit log;
	uint64_t retry_at;
	uint32_t failed_attempts;
};

struct mx_adapter;
struct mx_member;
struct mx_port;
struct mx_rxq;
struct mx_txq;

/* Logs an error, unless there has been one under this limit lately. */
void mx_report(struct mx_log_limit *limit, const char *format, ...) __rte_cold
	__rte_format_printf(2, 3);
void mx_report_syndrome(struct mx_trouble *trouble, const char *queue, unsigned int syndrome);

/* Whether an error completion has left its queue in the error state. */
bool mx_syndrome_stops_rx(unsigned int syndrome, bool shared);

/* For a burst that meets an error. member is NULL in a private queue. */
void mx_rxq_fail(struct mx_rxq *ring, struct mx_member *member, unsigned int syndrome) __rte_cold;
/* For a completion that hides where the next one is. */
void mx_rxq_lose_track(struct mx_rxq *ring, const char *what, unsigned int value) __rte_cold;
void mx_txq_fail(struct mx_txq *txq, unsigned int syndrome) __rte_cold;
/* For the control path: has the queue's next burst restart it. */
void mx_rxq_restart_later(struct mx_rxq *rxq);

/* For a burst that finds its queue failed. They do nothing while the adapter is busy or refuses. */
void mx_rxq_recover(struct mx_rxq *rxq) __rte_cold;
void mx_txq_recover(struct mx_txq *txq) __rte_cold;

/* Their common part. Returns true if the queue has been restarted. */
bool mx_queue_retry(struct mx_trouble *trouble, uint16_t port_id, bool rx, uint16_t index);
/* The primary process's part of those. Returns -EAGAIN while the adapter is busy. */
int mx_restart_queue(uint16_t port_id, bool rx, uint16_t index);
/* Its work, under the adapter's lock. They do nothing to a queue that has not failed. */
int mx_rxq_restart(struct mx_port *port, struct mx_rxq *rxq);
int mx_txq_restart(struct mx_port *port, struct mx_txq *txq);

/*
 * For an event, under the adapter's lock. A member has no WQEs to flush, so it can go into error
 * without a completion. Fails if the device would not tell the state of one.
 */
int mx_restart_silent_members(struct mx_adapter *adapter);

#endif
