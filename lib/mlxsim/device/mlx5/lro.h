/* SPDX-License-Identifier: BSD-3-Clause */

/* Large receive offload: a TIR asks for it, and the RQ that a frame goes to does the merging. */

#ifndef MLXSIM_DEVICE_MLX5_LRO_H
#define MLXSIM_DEVICE_MLX5_LRO_H

#include "queues.h"

/* A TIR's settings. */
struct lro {
	unsigned int versions; /* 1 for IPv4, 2 for IPv6; 0 without LRO */
	size_t max_size;
	unsigned int timeout_us;
};

/* Adds to the page of Ethernet capabilities. */
void lro_caps(uint8_t *page, const struct nic_config *config);
/* Reads a TIR's context. */
bool lro_read(struct mailbox *mailbox, const uint8_t *context, struct lro *lro);
/* Like rq_receive(), but the frame may wait in the queue's session. */
void lro_receive(struct rq *rq, const struct packet *packet, const struct steered *steered,
		 const struct lro *lro);
/* Call this at the end of every pass. */
void lro_expire(struct rq *rq);
/* Drops the session of a queue that is being reset or destroyed. */
void lro_abort(struct rq *rq);

#endif
