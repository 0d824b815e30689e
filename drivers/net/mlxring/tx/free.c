/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Frees packets that are chained, attached, shared, or from several pools. Compiled once for each
 * instruction set.
 */

#include "free.h"
#include "memory/stride_pool.h"

#define PER_POOL 64u

struct returns {
	struct rte_mempool *pool;
	size_t count;
	void *mbufs[PER_POOL];
};

static __rte_noinline void
flush(struct returns *returns)
{
	if (returns->count > 0)
		rte_mempool_put_bulk(returns->pool, returns->mbufs, returns->count);
	returns->count = 0;
}

static __rte_always_inline void
add(struct returns *returns, struct rte_mbuf *mbuf)
{
	returns->mbufs[returns->count] = mbuf;
	if (unlikely(++returns->count == PER_POOL))
		flush(returns);
}

/* rte_pktmbuf_prefree_seg(), shortened for a direct mbuf with one owner. */
static __rte_always_inline bool
release(struct rte_mbuf *mbuf, const struct rte_mbuf *next)
{
	if (unlikely(rte_mbuf_refcnt_read(mbuf) != 1 || !RTE_MBUF_DIRECT(mbuf)))
		return rte_pktmbuf_prefree_seg(mbuf) != NULL;
	/* The last segment of a chain that was split can still have the old count. */
	if (next != NULL || unlikely(mbuf->nb_segs != 1)) {
		mbuf->next = NULL;
		mbuf->nb_segs = 1;
	}
	return true;
}

/*
 * Unlike rte_pktmbuf_free_bulk(), this frees in bulk even when two pools alternate: it keeps a list
 * for each. An mbuf of any other pool goes back alone. If that pool is also the next other pool to
 * come, it takes over the second list.
 */
static __rte_noinline void
free_mixed(struct rte_mbuf **mbufs, struct rte_mbuf *const *end)
{
	const unsigned int lcore = rte_lcore_id();
	const struct rte_mempool *stray;
	struct returns first, second;

	stray = first.pool = second.pool = mbufs[0]->pool;
	first.count = second.count = 0;
	for (; mbufs < end; mbufs++) {
		struct rte_mbuf *next = *mbufs;

		do {
			struct rte_mbuf *mbuf = next;
			struct rte_mempool *pool = mbuf->pool;

			next = mbuf->next;
			if (!release(mbuf, next))
				continue;
			if (pool == first.pool) {
				add(&first, mbuf);
			} else if (pool == second.pool) {
				add(&second, mbuf);
			} else if (pool == stray) {
				flush(&second);
				second.pool = pool;
				add(&second, mbuf);
			} else {
				stray = pool;
				rte_mempool_generic_put(pool, &(void *){mbuf}, 1,
							rte_mempool_default_cache(pool, lcore));
			}
		} while (next != NULL);
	}
	flush(&first);
	flush(&second);
}

/* Frames of one stride buffer that have been detached, but not yet taken off its count. */
struct frames {
	struct mx_stride_buffer *buffer;
	int32_t count;
	uint16_t room; /* of the mbufs' own buffers, */
	uint16_t headroom; /* and their data_off */
};

static __rte_always_inline void
settle(const struct frames *frames)
{
	if (frames->count > 0)
		mx_strides_release_frames(frames->buffer, frames->count);
}

/*
 * rte_pktmbuf_detach() for the only mbuf that is attached to a frame of a striding ring. A run of
 * frames in one buffer costs one atomic operation. Returns false for any other attached mbuf.
 */
static __rte_always_inline bool
detach_frame(struct rte_mbuf *mbuf, struct rte_mempool *pool, struct frames *frames)
{
	const size_t header = sizeof(*mbuf) + mbuf->priv_size;
	const struct rte_mbuf_ext_shared_info *shared = mbuf->shinfo;

	if (!RTE_MBUF_HAS_EXTBUF(mbuf) || shared->free_cb != mx_strides_release ||
	    rte_mbuf_ext_refcnt_read(shared) != 1)
		return false;
	if (unlikely(shared->fcb_opaque != frames->buffer)) {
		const uint16_t room = rte_pktmbuf_data_room_size(pool);

		settle(frames);
		*frames = (struct frames){shared->fcb_opaque, 0, room,
					  RTE_MIN(room, RTE_PKTMBUF_HEADROOM)};
	}
	frames->count++;
	mbuf->buf_addr = RTE_PTR_ADD(mbuf, header);
	rte_mbuf_iova_set(mbuf, rte_mempool_virt2iova(mbuf) + header);
	mbuf->buf_len = frames->room;
	mbuf->data_off = frames->headroom;
	mbuf->data_len = 0;
	mbuf->ol_flags = 0;
	return true;
}

/*
 * Frees packets for as long as their mbufs are of the first one's pool, have one owner, and are
 * direct or attached to a striding ring's frame. Returns the first packet that it has left alone.
 */
static __rte_noinline struct rte_mbuf **
free_alike(struct rte_mbuf **mbufs, struct rte_mbuf *const *end)
{
	struct rte_mbuf *mbuf = *mbufs;
	struct rte_mempool *const pool = mbuf->pool;
	struct frames frames = {0};
	struct returns own;
	size_t count = 0; /* Unlike own.count, this can stay in a register. */

	own.pool = pool;
	while (likely(mbuf->pool == pool && rte_mbuf_refcnt_read(mbuf) == 1) &&
	       (RTE_MBUF_DIRECT(mbuf) || detach_frame(mbuf, pool, &frames))) {
		struct rte_mbuf *const next = mbuf->next;

		if (unlikely(count == PER_POOL)) {
			own.count = count;
			flush(&own);
			count = 0;
		}
		own.mbufs[count++] = mbuf;
		mbuf->nb_segs = 1;
		if (next != NULL) {
			mbuf->next = NULL;
			mbuf = next;
		} else if (++mbufs < end) {
			mbuf = *mbufs;
		} else {
			break;
		}
	}
	own.count = count;
	flush(&own);
	settle(&frames);
	/* A chain that has lost its front is freed here too. */
	if (mbufs < end && mbuf != *mbufs) {
		rte_pktmbuf_free(mbuf);
		mbufs++;
	}
	return mbufs;
}

void
MX_TX_NAME(mx_free_any)(struct rte_mbuf **mbufs, uint32_t n)
{
	struct rte_mbuf *const *const end = mbufs + n;

	if (mbufs[0]->pool == mbufs[n > 1]->pool)
		mbufs = free_alike(mbufs, end);
	if (mbufs < end)
		free_mixed(mbufs, end);
}

void
MX_TX_NAME(mx_free_run)(const struct mx_txq *txq, struct rte_mbuf **mbufs, uint32_t n)
{
	mx_free_some(txq, mbufs, n);
}
