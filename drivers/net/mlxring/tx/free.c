/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Frees packets that are chained, attached, shared, or from several pools. Compiled once for each
 * instruction set.
 */

#include "free.h"
#include "memory/stride_pool.h"

#define PER_POOL 64u

/* Mbufs on their way back to one pool. They lie apart, so that the rest can stay in registers. */
struct returns {
	struct rte_mempool *pool;
	size_t count;
	void **mbufs; /* PER_POOL places */
};

static __rte_noinline void
put(struct rte_mempool *pool, void *const *mbufs, size_t n)
{
	rte_mempool_put_bulk(pool, mbufs, n);
}

static __rte_always_inline void
flush(struct returns *returns)
{
	if (returns->count > 0)
		put(returns->pool, returns->mbufs, returns->count);
	returns->count = 0;
}

static __rte_always_inline void
add(struct returns *returns, struct rte_mbuf *mbuf)
{
	returns->mbufs[returns->count] = mbuf;
	if (unlikely(++returns->count == PER_POOL))
		flush(returns);
}

/* Whether a packet can go back as it is. This reads only the first of its two cache lines. */
static __rte_always_inline bool
is_plain(const struct rte_mbuf *packet)
{
	uint32_t counts; /* refcnt and nb_segs, which must both be 1 */

	memcpy(&counts, (const char *)packet + offsetof(struct rte_mbuf, refcnt), sizeof(counts));
	return counts == 0x10001 && RTE_MBUF_DIRECT(packet);
}

/*
 * Unlike rte_pktmbuf_free_bulk(), this frees in bulk even when two pools alternate: it keeps a list
 * for each. An mbuf of any other pool goes back alone. If that pool is also the next other pool to
 * come, it takes over the second list.
 */
struct sorter {
	struct returns first, second;
	const struct rte_mempool *stray;
	unsigned int lcore;
};

static __rte_always_inline void
sort(struct sorter *sorter, struct rte_mbuf *mbuf)
{
	struct rte_mempool *pool = mbuf->pool;

	if (pool == sorter->first.pool) {
		add(&sorter->first, mbuf);
	} else if (pool == sorter->second.pool) {
		add(&sorter->second, mbuf);
	} else if (pool == sorter->stray) {
		flush(&sorter->second);
		sorter->second.pool = pool;
		add(&sorter->second, mbuf);
	} else {
		sorter->stray = pool;
		rte_mempool_generic_put(pool, &(void *){mbuf}, 1,
					rte_mempool_default_cache(pool, sorter->lcore));
	}
}

/* rte_pktmbuf_prefree_seg(), shortened for a direct mbuf with one owner. */
static __rte_always_inline bool
release(struct rte_mbuf *mbuf)
{
	if (unlikely(rte_mbuf_refcnt_read(mbuf) != 1 || !RTE_MBUF_DIRECT(mbuf)))
		return rte_pktmbuf_prefree_seg(mbuf) != NULL;
	mbuf->next = NULL;
	mbuf->nb_segs = 1;
	return true;
}

static __rte_noinline void
free_mixed(struct rte_mbuf **mbufs, struct rte_mbuf *const *end)
{
	struct rte_mempool *const pool = mbufs[0]->pool;
	void *lists[2][PER_POOL];
	struct sorter sorter = {{pool, 0, lists[0]}, {pool, 0, lists[1]}, pool, rte_lcore_id()};

	for (; mbufs < end; mbufs++) {
		struct rte_mbuf *mbuf = *mbufs, *next;

		if (likely(is_plain(mbuf))) {
			sort(&sorter, mbuf);
			continue;
		}
		do {
			next = mbuf->next;
			if (release(mbuf))
				sort(&sorter, mbuf);
			mbuf = next;
		} while (mbuf != NULL);
	}
	flush(&sorter.first);
	flush(&sorter.second);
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
 * Frees a packet's mbufs for as long as they are of the list's pool, have one owner, and are direct
 * or attached to a striding ring's frame. Returns the first that is not, or NULL.
 */
static __rte_always_inline struct rte_mbuf *
take_apart(struct rte_mbuf *mbuf, struct returns *own, struct frames *frames)
{
	while (likely(mbuf->pool == own->pool && rte_mbuf_refcnt_read(mbuf) == 1) &&
	       (likely(RTE_MBUF_DIRECT(mbuf)) || detach_frame(mbuf, own->pool, frames))) {
		struct rte_mbuf *const next = mbuf->next;

		/* Even the last segment of a chain that was split can still have the old count. */
		mbuf->nb_segs = 1;
		mbuf->next = NULL;
		add(own, mbuf);
		if (next == NULL)
			return NULL;
		mbuf = next;
	}
	return mbuf;
}

/* Frees packets for as long as take_apart() can. Returns the first that it has left alone. */
static __rte_noinline struct rte_mbuf **
free_alike(struct rte_mbuf **mbufs, struct rte_mbuf *const *end)
{
	void *list[PER_POOL];
	struct returns own = {mbufs[0]->pool, 0, list};
	struct frames frames = {0};
	struct rte_mbuf *rest = NULL;

	for (; mbufs < end; mbufs++) {
		if (is_plain(*mbufs) && (*mbufs)->pool == own.pool)
			add(&own, *mbufs);
		else if (unlikely((rest = take_apart(*mbufs, &own, &frames)) != NULL))
			break;
	}
	flush(&own);
	settle(&frames);
	if (rest == NULL || rest == *mbufs)
		return mbufs;
	/* This chain has lost its front, so it cannot be left to another. */
	rte_pktmbuf_free(rest);
	return mbufs + 1;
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
