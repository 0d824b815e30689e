/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQEs of a striding ring, each of which has one buffer of a stride pool. */

#ifndef MX_STRIDES_H
#define MX_STRIDES_H

#include "memory/stride_pool.h"
#include "ring.h"

int mx_strides_open(struct mx_port *port, struct mx_rx_ring *ring);
/* The stride pool is freed once no mbuf is attached to any of its buffers. */
void mx_strides_close(struct mx_rx_ring *ring);
void mx_strides_fill(struct mx_rx_ring *ring);
void mx_strides_empty(struct mx_rx_ring *ring);
/* Posts the present WQE again, and goes on to the next. mx_strides_publish() tells the device. */
void mx_strides_advance(struct mx_rx_ring *ring);
bool mx_strides_find_spare(struct mx_strides *strides);

static __rte_always_inline struct mx_stride_buffer **
mx_strides_present(struct mx_strides *strides)
{
	return &strides->posted[strides->wqe & (strides->wqe_count - 1)];
}

static __rte_always_inline void
mx_strides_publish(struct mx_rx_ring *ring)
{
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*ring->record =
		rte_cpu_to_be_32((ring->strides->wqe + ring->strides->wqe_count) & UINT16_MAX);
}

#endif
