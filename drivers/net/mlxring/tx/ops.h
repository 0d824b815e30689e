/* SPDX-License-Identifier: BSD-3-Clause */

/* What a family supplies for sending. device/ops.h has the rules for such a table. */

#ifndef MX_TX_OPS_H
#define MX_TX_OPS_H

#include "txq.h"

struct mx_tx_ops {
	size_t size;
	uint32_t signal_packets; /* packets for each completion, as in the stock driver */
	eth_tx_burst_t scalar;
	eth_tx_burst_t vector;

	/* Creates the queue's rings and objects, empty and ready. */
	int (*create)(struct mx_port *port, struct mx_txq *txq);
	/* After a failure the device may still use the buffers. A later call tries again. */
	int (*destroy)(struct mx_port *port, struct mx_txq *txq);
	/* Lets the queue send, or resets it. A reset also moves cq_tail past every completion. */
	int (*set_ready)(struct mx_port *port, struct mx_txq *txq, bool ready);
	/* Ends the queue's sending, and tells mx_txq_sent_up_to() how far it got, if it can. */
	void (*halt)(struct mx_port *port, struct mx_txq *txq);
	/* Asks the device, and returns 1 or 0. NULL where every error has a completion. */
	int (*is_in_error)(struct mx_port *port, struct mx_txq *txq);

	/* Changes the rate of a queue that has its objects. NULL if no adapter has rate limits. */
	int (*set_rate)(struct mx_port *port, struct mx_txq *txq, uint32_t mbps);

	/* The CQ index after the last good completion. */
	uint32_t (*poll)(struct mx_txq *txq);
	/* Finishes all that the completions before this index stand for. */
	void (*complete)(struct mx_txq *txq, uint32_t index);
	/* Sends a WQE that only asks for a completion. */
	void (*signal)(struct mx_txq *txq);
	/* Adds the posted WQE at this block to *lost, by mx_tx_lose(). Returns the WQE's blocks. */
	uint32_t (*read_wqe)(const struct mx_txq *txq, uint32_t block, struct mx_counters *lost);
};

/*
 * Indexed by family. A queue holds no pointer to its table, because the queue is in shared memory
 * and the table's address differs between processes.
 */
extern const struct mx_tx_ops *mx_tx_families[MX_FAMILIES];

static inline const struct mx_tx_ops *
mx_tx_ops(const struct mx_txq *txq)
{
	return mx_tx_families[txq->port->family];
}

#endif
