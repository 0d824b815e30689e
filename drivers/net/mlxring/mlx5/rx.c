/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop, with decompression. Compiled once for each instruction set. */

#include "rx.h"
#include "rx_extras.h"

static const struct mx_cqe_format format = {
	.status = offsetof(struct mx5_cqe, op_own),
	.hash = offsetof(struct mx5_cqe, hash),
	.byte_count = offsetof(struct mx5_cqe, byte_count),
	.wqe_index = offsetof(struct mx5_cqe, wqe_counter),
	.member_id = offsetof(struct mx5_cqe, user_index),
	.code = mx5_cqe_code,
	.extras = cqe_extras,
};

static __rte_always_inline bool
block_open(struct mx5_rx_ring *ring, const struct mx5_cqe *title, uint8_t op_own,
	   const enum mx_ring_kind kind)
{
	if (!mx5_block_open(ring, title, mx_ring_posted(&ring->base, kind)))
		return false;
	ring->block.type = likely(MX5_CQE_OPCODE(op_own) == MLX5_CQE_RESP_SEND)
				   ? &ring->base.types[mx5_cqe_code(title)]
				   : NULL;
	if (kind != MX_RING_PRIVATE)
		ring->block.wqe_index = mx_cqe_wqe_index((const uint8_t *)title, &format);
	/* Prefetch the later arrays of mini CQEs, whose cache misses would otherwise add up. */
	for (uint32_t i = MX5_MINI_CQES; i < RTE_MIN(ring->block.left, 4 * MX5_MINI_CQES);
	     i += MX5_MINI_CQES)
		rte_prefetch0(mx5_cqe_at(&ring->base.cq, ring->base.tail + i));
	return true;
}

static __rte_always_inline rte_be32_t
block_member(const struct mx5_rx_ring *ring)
{
	return mx_cqe_member((const uint8_t *)&ring->block.title, &format);
}

/* Delivers a whole array of mini CQEs. The loops unroll, and the loads precede the stores. */
static __rte_always_inline size_t
take_whole_array(struct mx5_cqe *cqes, const struct mx5_mini_cqe *minis,
		 struct rte_mbuf *const *in_order, mx_template_t fields, struct rte_mbuf **pkts,
		 mx_sum_t *sum)
{
	struct rte_mbuf *mbufs[MX5_MINI_CQES];

	for (size_t i = 0; i < MX5_MINI_CQES; i++)
		mbufs[i] = in_order[i];
	for (size_t i = 0; i < MX5_MINI_CQES; i++)
		mx_fill_from_pair(mbufs[i], fields, &minis[i].hash, sum);
	memcpy(pkts, in_order, sizeof(mbufs));
	for (size_t i = 0; i < MX5_MINI_CQES; i++)
		cqes[i].op_own = MX5_CQE_EMPTY;
	return MX5_MINI_CQES;
}

/* Consumes n packets of the block's present array. Returns the end of the packets. */
static __rte_always_inline struct rte_mbuf **
take_minis(struct mx5_rx_ring *ring, uint32_t slot, struct rte_mbuf **pkts, uint32_t n,
	   const enum mx_ring_kind kind, const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	const bool shared = kind != MX_RING_PRIVATE;
	struct mx_share *share = shared ? mx_share_find(base->group, block_member(ring)) : NULL;
	struct mx_counters *counters = share != NULL ? &share->counters : &base->counters;
	const mx_template_t fields = mx_template_add(
		mx_template(share != NULL ? &share->rearm : &base->rearm), ring->block.type);
	const struct mx5_mini_cqe *minis = &ring->block.minis[ring->block.next];
	struct mx5_cqe *cqes = mx5_cqe_at(&base->cq, slot);
	struct rte_mbuf *const *in_order = &base->mbufs[slot];
	mx_sum_t sum = mx_sum(base->longest);
	size_t got = 0;

	if (!shared && !extras && likely(n == MX5_MINI_CQES))
		got = take_whole_array(cqes, minis, in_order, fields, pkts, &sum);
	for (size_t i = got; i < n; i++) {
		struct rte_mbuf *mbuf =
			shared ? mx_take_posted(base, ring->block.wqe_index++, kind) : in_order[i];

		/* A block's slots hold no valid op_own, and would pass for CQEs on a later lap. */
		cqes[i].op_own = MX5_CQE_EMPTY;
		if (shared && unlikely(mbuf == NULL || share == NULL)) {
			mx_discard(base, mbuf, share, block_member(ring), 1);
			continue;
		}
		pkts[got++] = mbuf;
		mx_fill_from_pair(mbuf, fields, &minis[i].hash, &sum);
		if (extras)
			mx_add_extras(base, mbuf, cqe_extras(&ring->block.title),
				      shared ? ring->block.wqe_index - 1 : slot + i);
	}
	mx_count(base, counters, got, mx_sum_bytes(sum), extras);
	mx5_block_advance(ring, n);
	return pkts + got;
}

/* Consumes the bad packet at the tail. */
static __rte_cold __rte_noinline void
drop(struct mx5_rx_ring *ring)
{
	struct mx_rx_ring *base = &ring->base;
	struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, base->tail);

	if (ring->block.left > 0) {
		mx_drop(base, ring->block.wqe_index++, block_member(ring),
			mx5_cqe_syndrome(&ring->block.title));
		cqe->op_own = MX5_CQE_EMPTY;
		mx5_block_advance(ring, 1);
		return;
	}
	mx_drop(base, mx_cqe_wqe_index((uint8_t *)cqe, &format),
		mx_cqe_member((uint8_t *)cqe, &format), mx5_cqe_syndrome(cqe));
	base->tail++;
}

static __rte_always_inline uint16_t
receive(struct mx5_rx_ring *ring, struct rte_mbuf **first, uint32_t wanted,
	const enum mx_ring_kind kind, const bool extras)
{
	struct mx_rx_ring *base = &ring->base;
	const uint32_t start = base->tail, end = mx_burst_end(base, wanted, kind);
	struct rte_mbuf **pkts = first;

	while (base->tail != end) {
		uint32_t slot = base->tail & (base->cq.size - 1);
		uint32_t n = RTE_MIN(end - base->tail, base->cq.size - slot);

		if (ring->block.left == 0) {
			const struct mx5_cqe *cqe = mx5_cqe_at(&base->cq, slot);
			uint8_t op_own = mx5_cqe_op_own(cqe);

			if (!mx5_cqe_is_ready(&base->cq, base->tail, op_own))
				break;
			rte_io_rmb(); /* The other fields are valid only once op_own says so. */
			if (op_own >> 2 == MLX5_CQE_RESP_SEND << 2) {
				pkts = mx_take_run(base, (const uint8_t *)cqe, sizeof(*cqe), op_own,
						   pkts, n, &format, kind, extras);
				continue;
			}
			/* A list's CQ never compresses, so there a title is a bad completion. */
			if (kind != MX_RING_LIST &&
			    (op_own & MX5_CQE_FORMAT_MASK) == MX5_CQE_COMPRESSED &&
			    !block_open(ring, cqe, op_own, kind))
				break;
		}
		if (likely(kind != MX_RING_LIST && ring->block.left > 0 &&
			   ring->block.type != NULL)) {
			n = RTE_MIN(n, RTE_MIN(ring->block.left, MX5_MINI_CQES - ring->block.next));
			pkts = take_minis(ring, slot, pkts, n, kind, extras);
		} else {
			drop(ring);
		}
	}
	mx_burst_finish(base, start, kind);
	return pkts - first;
}

static __rte_noinline uint16_t
receive_other(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	struct mx5_rx_ring *ring = (struct mx5_rx_ring *)rxq->ring;

	if (path <= MX_RX_FAILED)
		return mx_receive_nothing(rxq, path);
	if (path <= MX_RX_STRIDING_EXTRAS)
		return mx5_rx_striding(ring, pkts, n, path);
	if (path == MX_RX_EXTRAS)
		return receive(ring, pkts, n, MX_RING_PRIVATE, true);
	if (!mx_rxq_is_running(rxq))
		return 0;
	if (mx_group_needs_extras(rxq, path))
		return receive(ring, pkts, n, ring->base.settings.kind, true);
	if (ring->base.settings.kind == MX_RING_LIST)
		return receive(ring, pkts, n, MX_RING_LIST, false);
	return receive(ring, pkts, n, MX_RING_CYCLIC, false);
}

uint16_t
MX_ISA_NAME(mx5_rx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_rx_ring *ring = ((struct mx_rxq *)queue)->ring;
	const enum mx_rx_path path = mx_ring_path(ring);

	if (path != MX_RX_PLAIN)
		return receive_other(queue, pkts, n, path);
	return receive((struct mx5_rx_ring *)ring, pkts, n, MX_RING_PRIVATE, false);
}
