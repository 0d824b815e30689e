/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The buffers of a striding Rx ring. Each WQE has one, and each frame takes a run of its strides.
 * Long frames stay there, attached to mbufs, so a buffer can outlive its WQE, its ring and its
 * port.
 */

#ifndef MX_MEMORY_STRIDE_POOL_H
#define MX_MEMORY_STRIDE_POOL_H

#include <stdbool.h>

#include <rte_mbuf.h>

#define MX_STRIDE_BUFFERS_PER_WQE 4u
#define MX_STRIDE_STASH 32u
#define MX_STRIDE_LINE 64u /* the unit of a short copy */

struct mx_stride_buffer {
	char *data; /* stride 0, which has headroom before it */
	rte_iova_t iova; /* of that headroom */
	uint64_t iova_mask; /* 0 if iova is RTE_BAD_IOVA, to which no offset may be added */
	/*
	 * The attached frames in use. Freeing a frame subtracts 1 at once, but attached frames are
	 * added only when the WQE ends, so the count can be negative until then.
	 */
	int32_t frames __rte_cache_aligned;
	struct rte_mbuf_ext_shared_info by_stride[] __rte_cache_aligned;
};

/* The private data of the mempool that has the buffers. */
struct mx_strides {
	struct rte_pktmbuf_pool_private flags; /* DPDK and memory/ read these flags of any pool */
	struct rte_mempool *pool;
	void *table;
	const _Atomic uint32_t *secondaries; /* the port's count of secondary processes */
	uint32_t wqe_count;
	uint32_t wqe; /* the WQE being filled, counted from the queue's start */
	uint32_t used; /* the strides of that WQE that are used */
	uint32_t attached; /* the frames of that WQE that are attached to mbufs */
	/* Frames up to this length are copied, not attached. */
	uint16_t copy_max;
	uint16_t one_mbuf_max; /* the lower of copy_max and an mbuf's room in whole lines */
	/* How many lengths, from an Ethernet header's on, fit one stride and are copied whole. */
	uint32_t short_lengths;
	uint32_t stashed; /* the mbufs at the end of stash */
	struct mx_stride_buffer *spare; /* that WQE's next buffer; set once attached > 0 */
	struct rte_mbuf *stash[MX_STRIDE_STASH];
	uint32_t users __rte_cache_aligned; /* the queue, and each buffer that mbufs still hold */
	struct mx_stride_buffer *posted[] __rte_cache_aligned;
};

struct mx_stride_shape {
	uint32_t wqes;
	uint8_t log_strides; /* in a WQE */
	uint8_t log_stride_size;
	int socket;
};

/* The caller becomes the pool's first user. Returns 0 or a negative errno, and logs nothing. */
int mx_stride_pool_create(struct mx_stride_shape shape, struct mx_strides **strides);
/* The memory goes with the last user, which may be an mbuf. */
void mx_stride_pool_leave(struct mx_strides *strides);
/* Whether any mbuf may have a frame attached. */
bool mx_strides_anywhere(void);
/* For this many of a buffer's frames, whose mbufs have been detached without a callback. */
void mx_strides_release_frames(struct mx_stride_buffer *buffer, int32_t count);
/* The callback of an attached frame. */
void mx_strides_release(void *addr, void *buffer);

/* The stride pool that an mbuf's external buffer lies in, or NULL if it lies in none. */
static inline struct rte_mempool *
mx_strides_pool_of(const struct rte_mbuf *mbuf)
{
	return mbuf->shinfo->free_cb == mx_strides_release
		       ? rte_mempool_from_obj(mbuf->shinfo->fcb_opaque)
		       : NULL;
}

#endif
