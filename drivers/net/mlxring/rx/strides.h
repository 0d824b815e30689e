/* SPDX-License-Identifier: BSD-3-Clause */

/* The WQEs of a striding ring, each of which has one buffer of a stride pool. */

#ifndef MX_STRIDES_H
#define MX_STRIDES_H

#include <stdatomic.h>

#include "memory/stride_pool.h"
#include "ring.h"

enum mx_frame_outcome {
	MX_FRAME_DELIVERED,
	MX_FRAME_SKIPPED,
	MX_FRAME_POSTPONED, /* The completion stays in the CQ. */
};

/* strides.c */
int mx_strides_open(struct mx_port *port, struct mx_rx_ring *ring);
/* The stride pool is freed once no mbuf is attached to any of its buffers. */
void mx_strides_close(struct mx_rx_ring *ring);
void mx_strides_fill(struct mx_rx_ring *ring);
void mx_strides_empty(struct mx_rx_ring *ring);
/* Posts the present WQE again, and goes on to the next. mx_strides_publish() tells the device. */
void mx_strides_advance(struct mx_rx_ring *ring);
bool mx_strides_find_spare(struct mx_strides *strides);

/* stride_frames.c */
/* Puts a few mbufs in the empty stash, from a pool that cannot fill it. */
bool mx_strides_scrape(struct mx_rx_ring *ring);
/*
 * Gives a filled mbuf the frame in the next strides, which have span bytes. The frame may reach
 * into the next one's headroom, find no spare buffer, or need a chain.
 */
enum mx_frame_outcome mx_strides_place(struct mx_rx_ring *ring, struct rte_mbuf *mbuf,
				       uint32_t length, uint32_t span);

/* The stashed mbufs, in the order in which they are taken. */
static __rte_always_inline struct rte_mbuf **
mx_strides_stash(struct mx_strides *strides)
{
	return &strides->stash[MX_STRIDE_STASH - strides->stashed];
}

/* Fills the stash if it is empty. Returns false if the pool is empty too. */
static __rte_always_inline bool
mx_strides_have_mbuf(struct mx_rx_ring *ring)
{
	struct mx_strides *strides = ring->strides;

	if (strides->stashed > 0)
		return true;
	strides->stashed = MX_STRIDE_STASH;
	return likely(rte_mempool_get_bulk(ring->settings.pool, (void **)strides->stash,
					   MX_STRIDE_STASH) == 0) ||
	       mx_strides_scrape(ring);
}

/* The stash must not be empty. */
static __rte_always_inline struct rte_mbuf *
mx_strides_take_mbuf(struct mx_strides *strides)
{
	return strides->stash[MX_STRIDE_STASH - strides->stashed--];
}

/* The unused strides of the present WQE. */
static __rte_always_inline uint32_t
mx_strides_left(const struct mx_rx_ring *ring)
{
	return (1u << ring->settings.log_strides) - ring->strides->used;
}

static __rte_always_inline struct mx_stride_buffer **
mx_strides_present(struct mx_strides *strides)
{
	return &strides->posted[strides->wqe & (strides->wqe_count - 1)];
}

/* The first unused stride. */
static __rte_always_inline char *
mx_strides_next(const struct mx_rx_ring *ring)
{
	return (*mx_strides_present(ring->strides))->data +
	       (ring->strides->used << ring->settings.log_stride_size);
}

static __rte_always_inline void
mx_strides_publish(struct mx_rx_ring *ring)
{
	mx_ring_publish_wqes(ring, ring->strides->wqe + ring->strides->wqe_count);
}

/*
 * An attached frame's free callback is a pointer that is valid only in this process, but the
 * application might hand the mbuf to another. So while the port has a secondary, frames are copied
 * wherever that is possible.
 */
static __rte_always_inline bool
mx_strides_prefer_copies(const struct mx_strides *strides)
{
	return atomic_load_explicit(strides->secondaries, memory_order_relaxed) != 0;
}

static __rte_always_inline bool
mx_strides_have_spare(struct mx_strides *strides)
{
	return likely(strides->spare != NULL) || mx_strides_find_spare(strides);
}

/*
 * Attaches the frame at data, which is that stride of the present buffer. The mbuf's buffer has
 * span bytes, and starts a headroom earlier.
 */
static __rte_always_inline void
mx_strides_attach(struct mx_stride_buffer *buffer, uint32_t stride, struct rte_mbuf *mbuf,
		  char *data, uint32_t span)
{
	struct rte_mbuf_ext_shared_info *shared = &buffer->by_stride[stride];

	mbuf->buf_addr = data - RTE_PKTMBUF_HEADROOM;
	rte_mbuf_iova_set(mbuf, buffer->iova + ((data - buffer->data) & buffer->iova_mask));
	mbuf->buf_len = span;
	mbuf->shinfo = shared;
	shared->free_cb = mx_strides_release; /* as this process has it */
	rte_mbuf_ext_refcnt_set(shared, 1);
}

#endif
