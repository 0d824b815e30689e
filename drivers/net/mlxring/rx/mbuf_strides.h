/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_RX_MBUF_STRIDES_H
#define MX_RX_MBUF_STRIDES_H

#include "ring.h"

/* Posts every WQE whose strides have all been used. Returns false if the pool is too short. */
bool mx_mbuf_strides_post(struct mx_rx_ring *ring);
void mx_mbuf_strides_set_key(struct mx_rx_ring *ring, rte_be32_t lkey);
/* Returns the mbufs of the next n strides to the pool. */
void mx_mbuf_strides_free(struct mx_rx_ring *ring, uint32_t n);

/* The next completions take this many strides more than they take CQ slots. */
static __rte_always_inline void
mx_mbuf_strides_skip(struct mx_rx_ring *ring, uint32_t more)
{
	ring->origin -= more;
	ring->head -= more;
}

static __rte_always_inline void
mx_mbuf_strides_publish(struct mx_rx_ring *ring)
{
	mx_ring_publish_wqes(ring, (ring->head - ring->origin) / MX_MBUF_STRIDES);
}

#endif
