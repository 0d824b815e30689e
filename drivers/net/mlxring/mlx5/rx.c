/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop, with decompression. Compiled once for each instruction set. */

#include "rx_minis.h"

static __rte_always_inline bool
block_open(struct mx5_rx_ring *ring, const struct mx5_cqe *first, const enum mx_ring_kind kind,
	   const bool enhanced)
{
	if (!mx5_block_open(ring, first, mx_ring_posted(&ring->base, kind), enhanced))
		return false;
	/* ASSUMED: in a shared ring too, an array's packets take the WQEs after the title's. */
	if (enhanced)
		return true;
	if (kind != MX_RING_PRIVATE)
		ring->block.wqe_index = mx_cqe_wqe_index(first, &mx5_format);
	/* Prefetch the later arrays of mini CQEs, whose cache misses would otherwise add up. */
	for (uint32_t i = MX5_MINI_CQES; i < 4 * MX5_MINI_CQES; i += MX5_MINI_CQES)
		if (i < ring->block.left)
			rte_prefetch0(mx5_cqe_after(first, i));
	return true;
}

/* Consumes up to n packets of the block in a shared ring, or drops one. Returns the good ones. */
static __rte_always_inline uint32_t
take_shared_minis(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint32_t n, const bool extras,
		  const bool enhanced)
{
	struct mx_rx_ring *base = &ring->base;
	const rte_be32_t member_id = mx_cqe_member(&ring->block.title, &mx5_format);
	struct mx_share *share = mx_share_find(base->group, member_id);
	const uint32_t first_wqe = ring->block.wqe_index & (base->settings.size - 1);
	const struct mx_posted posted = mx_posted_of(base);
	uint32_t taken = 0;

	while (taken < (share != NULL ? n : 1) &&
	       (pkts[taken] = mx_take_posted(posted, first_wqe + taken, MX_RING_CYCLIC)) != NULL)
		taken++;
	if (unlikely(taken == 0 || share == NULL)) {
		mx_discard(base, *pkts, share, member_id, 1);
		mx5_consume_one(ring);
		return 0;
	}
	ring->block.wqe_index += taken;
	mx5_deliver_minis(ring, &share->rearm, &share->counters, pkts, pkts, taken, first_wqe,
			  extras, enhanced);
	return taken;
}

/* Consumes the bad packet at the tail. */
static __rte_cold __rte_noinline void
drop(struct mx5_rx_ring *ring)
{
	const struct mx5_cqe cqe = mx5_whole_cqe(ring);

	mx_drop(&ring->base, mx_cqe_wqe_index(&cqe, &mx5_format), mx_cqe_member(&cqe, &mx5_format),
		mx5_cqe_syndrome(&cqe));
	mx5_consume_one(ring);
}

static __rte_always_inline uint16_t
receive(struct mx5_rx_ring *ring, struct rte_mbuf **first, uint32_t wanted,
	const enum mx_ring_kind kind, const bool extras, const bool enhanced)
{
	struct mx_rx_ring *base = &ring->base;
	const uint32_t start = base->tail, end = mx_burst_end(base, wanted, kind);
	struct rte_mbuf **pkts = first;

	mx_ring_wake(base);
	while (base->tail != end) {
		const uint32_t slot = base->tail & (base->cq.size - 1);
		const uint32_t row = mx_cq_row(&base->cq, base->tail);
		uint32_t n = RTE_MIN(end - base->tail, row);

		if (ring->block.left == 0) {
			const struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, slot);
			uint8_t op_own;

			if (!mx5_poll(base, base->tail, &op_own, enhanced))
				break;
			if (mx5_is_plain_frame(op_own) && !mx5_leads_arrays(base, cqe, enhanced)) {
				n = mx5_run_length(cqe, op_own, n, enhanced);
				if (enhanced)
					mx5_keep_title(&ring->block, mx5_cqe_after(cqe, n - 1));
				pkts = mx_take_run(base, (const uint8_t *)cqe, MX5_CQ_STRIDE, pkts,
						   n, &mx5_format, kind, extras);
				continue;
			}
			/* A list's CQ never compresses, so there a title is a bad completion. */
			if (kind != MX_RING_LIST &&
			    (mx5_is_compressed(op_own) ||
			     (enhanced && mx5_is_plain_frame(op_own))) &&
			    !block_open(ring, cqe, kind, enhanced))
				break;
		}
		n = RTE_MIN(n, ring->block.left);
		if (unlikely(kind == MX_RING_LIST || n == 0 ||
			     MX5_CQE_OPCODE(ring->block.title.op_own) != MLX5_CQE_RESP_SEND)) {
			drop(ring);
		} else if (kind == MX_RING_CYCLIC) {
			pkts += take_shared_minis(ring, pkts, n, extras, enhanced);
		} else {
			mx_prefetch_for_refill(base, n, extras);
			mx5_deliver_minis(ring, &base->rearm, &base->counters, &base->mbufs[slot],
					  pkts, n, slot, extras, enhanced);
			pkts += n;
		}
	}
	mx_burst_finish(base, start, kind);
	return pkts - first;
}

static __rte_noinline uint16_t
receive_plain(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, false, false);
}

static __rte_noinline uint16_t
receive_extras(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, true, false);
}

static __rte_noinline uint16_t
receive_enhanced_plain(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, false, true);
}

static __rte_noinline uint16_t
receive_enhanced_extras(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, true, true);
}

/* A shared ring has the enhanced layout only on request, so one loop serves it, with extras. */
static __rte_noinline uint16_t
receive_enhanced_shared(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_CYCLIC, true, true);
}

static __rte_noinline uint16_t
receive_selective(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	n = (ring->base.settings.enhanced ? receive_enhanced_extras : receive_extras)(ring, pkts,
										      n);
	return mx_ring_drop_empty(&ring->base, pkts, n);
}

static __rte_noinline uint16_t
receive_lone(struct mx_rx_ring *ring, struct rte_mbuf **pkts, const struct mx5_cqe *cqe,
	     enum mx_rx_path path)
{
	return mx_receive_lone(ring, cqe, pkts, path, &mx5_format);
}

/* For a ring that was idle. If this is true, the ring now rests on the CQE after the tail. */
static __rte_always_inline bool
has_lone_packet(struct mx_rx_ring *ring, const struct mx5_cqe *cqe, const bool enhanced)
{
	uint8_t op_own;

	if (enhanced ? !mx5_poll(ring, ring->tail, &op_own, true) || !mx5_is_plain_frame(op_own)
		     : mx5_cqe_op_own(cqe) !=
			       (MLX5_CQE_RESP_SEND << 4 | ((ring->tail & ring->cq.size) != 0)))
		return false;
	rte_io_rmb(); /* The other fields are valid only once op_own says so. */
	return !mx5_poll(ring, ring->tail + 1, &op_own, enhanced);
}

static __rte_always_inline uint16_t
receive_enhanced(struct mx5_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	const enum mx_rx_path basic = path - MX_RX_ENHANCED + MX_RX_PLAIN;
	const struct mx5_cqe *cqe = mx5_cqe_at(&ring->base.cq, ring->base.tail);

	if (mx_may_be_lone(&ring->base, basic, n) && has_lone_packet(&ring->base, cqe, true)) {
		mx5_keep_title(&ring->block, cqe);
		return receive_lone(&ring->base, pkts, cqe, basic);
	}
	return basic == MX_RX_PLAIN ? receive_enhanced_plain(ring, pkts, n)
				    : receive_enhanced_extras(ring, pkts, n);
}

static __rte_noinline uint16_t
receive_shared(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	struct mx5_rx_ring *ring = (struct mx5_rx_ring *)rxq->ring;
	const bool list = ring->base.settings.kind == MX_RING_LIST;
	bool extras;

	if (!mx_rxq_is_running(rxq))
		return 0;
	extras = mx_group_needs_extras(rxq, path);
	if (list)
		return extras ? receive(ring, pkts, n, MX_RING_LIST, true, false)
			      : receive(ring, pkts, n, MX_RING_LIST, false, false);
	if (ring->base.settings.enhanced)
		return receive_enhanced_shared(ring, pkts, n);
	return extras ? receive(ring, pkts, n, MX_RING_CYCLIC, true, false)
		      : receive(ring, pkts, n, MX_RING_CYCLIC, false, false);
}

/* The other paths have a function of their own, or a jump table would slow the plain ones. */
static __rte_noinline uint16_t
receive_other(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	struct mx5_rx_ring *ring = (struct mx5_rx_ring *)rxq->ring;

	if (likely(path == MX_RX_ENHANCED || path == MX_RX_ENHANCED_EXTRAS))
		return receive_enhanced(ring, pkts, n, path);
	if (path == MX_RX_STRIDING || path == MX_RX_STRIDING_EXTRAS)
		return MX_ISA_NAME(mx5_rx_striding)(ring, pkts, n, path);
	if (path == MX_RX_MBUF_STRIDES)
		return MX_ISA_NAME(mx5_rx_mbuf_strides)(ring, pkts, n);
	if (path == MX_RX_SELECTIVE)
		return receive_selective(ring, pkts, n);
	if (path <= MX_RX_FAILED)
		return mx_receive_nothing(rxq, path);
	return receive_shared(rxq, pkts, n, path);
}

/* This only chooses a function, so that an idle poll saves no registers. */
uint16_t
MX_ISA_NAME(mx5_rx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx5_rx_ring *ring = (struct mx5_rx_ring *)((struct mx_rxq *)queue)->ring;
	const enum mx_rx_path path = mx_ring_path(&ring->base);

	if (mx_ring_is_idle(&ring->base, path))
		return 0;
	if (mx_may_be_lone(&ring->base, path, n)) {
		const struct mx5_cqe *cqe = mx5_cqe_at(&ring->base.cq, ring->base.tail);

		if (has_lone_packet(&ring->base, cqe, false))
			return receive_lone(&ring->base, pkts, cqe, path);
	}
	if (likely(path == MX_RX_PLAIN))
		return receive_plain(ring, pkts, n);
	if (path == MX_RX_EXTRAS)
		return receive_extras(ring, pkts, n);
	return receive_other(queue, pkts, n, path);
}
