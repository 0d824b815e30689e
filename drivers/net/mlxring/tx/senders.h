/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives external buffers back to the process that sent them. */

#ifndef MX_SENDERS_H
#define MX_SENDERS_H

#include "txq.h"

/* One reference to an external buffer. */
struct mx_buffer {
	void *addr;
	struct rte_mbuf_ext_shared_info *info;
};

/* The payload of MX_RETURN_BUFFERS. If their sender has gone, so have the buffers. */
struct mx_buffers {
	uint32_t sender;
	uint32_t count;
	struct mx_buffer at[12];
};

/* This process's number: 0 in the primary, and a random one in each secondary. */
extern uint32_t mx_sender;
/* By port, in a secondary: the family's function, which mx_secondary_tx_burst() wraps. */
extern eth_tx_burst_t mx_secondary_bursts[RTE_MAX_ETHPORTS];

uint16_t mx_secondary_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n);
/* Called in the process that sent the buffers. Runs the application's free callbacks. */
void mx_buffers_release(const struct mx_buffers *buffers);

#endif
