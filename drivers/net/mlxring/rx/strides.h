/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The buffers of a striding Rx queue. Each WQE has one, and each frame takes a run of its strides.
 * Long frames stay there, attached to mbufs, so a buffer can outlive its WQE, queue and port.
 */

#ifndef MX_STRIDES_H
#define MX_STRIDES_H

#include "rxq.h"

#define MX_STRIDE_STASH 32u
#define MX_STRIDE_LINE 64u /* the unit of a short copy */

struct mx_stride_buffer {
	char *data; /* stride 0, which has headroom before it */
	rte_iova_t iova; /* of that headroom */
	uint64_t iova_mask; /* 0 if it is RTE_BAD_IOVA, to which nothing may be added */
	/* Each freed frame takes 1 off. Those attached are added only when the WQE ends. */
	int32_t frames __rte_cache_aligned;
	struct rte_mbuf_ext_shared_info by_stride[] __rte_cache_aligned;
};

/* The private data of the mempool that has the buffers. */
struct mx_strides {
	struct rte_pktmbuf_pool_private flags; /* Registration reads these of any pool. */
	struct rte_mempool *pool;
	void *table;
	const _Atomic uint32_t *secondaries; /* that are attached to the port */
	uint32_t wqe_count;
	uint32_t wqe; /* the one being filled, counted from the queue's start */
	uint32_t used; /* its strides so far */
	uint32_t attached; /* its frames that were left in place */
	uint16_t copy_max;
	uint16_t one_mbuf_max; /* the lower of that and an mbuf's room in whole lines */
	uint32_t stashed;
	struct mx_stride_buffer *spare; /* for that WQE; never NULL once a frame is attached */
	struct rte_mbuf *stash[MX_STRIDE_STASH];
	uint32_t users __rte_cache_aligned; /* the queue, and each buffer that mbufs still hold */
	struct mx_stride_buffer *posted[] __rte_cache_aligned;
};

/* Makes the settings those of a striding queue, if the devargs ask for one and it can be had. */
bool mx_strides_plan(const struct mx_port *port, struct mx_rxq *rxq);
/* Whether any mbuf may have a frame attached. */
bool mx_strides_anywhere(void);

int mx_strides_open(struct mx_port *port, struct mx_rxq *rxq);
/* The memory goes with the last mbuf that is attached to it. */
void mx_strides_close(struct mx_rxq *rxq);
void mx_strides_fill(struct mx_rxq *rxq);
void mx_strides_empty(struct mx_rxq *rxq);
/* Posts the present WQE again, and goes on to the next. Publishes nothing. */
void mx_strides_advance(struct mx_rxq *rxq);
bool mx_strides_find_spare(struct mx_strides *strides);
/* The callback of an attached frame. */
void mx_strides_release(void *addr, void *buffer);

static inline bool
mx_rxq_is_striding(const struct mx_rxq *rxq)
{
	return rxq->settings.log_strides != 0;
}

/* The bytes in the strides of one WQE */
static inline uint32_t
mx_strides_span(const struct mx_rxq_settings *settings)
{
	return 1u << (settings->log_strides + settings->log_stride_size);
}

static __rte_always_inline struct mx_stride_buffer **
mx_strides_present(struct mx_strides *strides)
{
	return &strides->posted[strides->wqe & (strides->wqe_count - 1)];
}

static __rte_always_inline void
mx_strides_publish(struct mx_rxq *rxq)
{
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*rxq->record = rte_cpu_to_be_32((rxq->strides->wqe + rxq->strides->wqe_count) & UINT16_MAX);
}

/* The pool that has an external buffer. NULL unless it is a stride. */
static inline struct rte_mempool *
mx_strides_pool_of(const struct rte_mbuf *mbuf)
{
	return mbuf->shinfo->free_cb == mx_strides_release
		       ? rte_mempool_from_obj(mbuf->shinfo->fcb_opaque)
		       : NULL;
}

#endif
