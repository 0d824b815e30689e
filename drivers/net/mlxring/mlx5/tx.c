/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The send path. Runs of one-segment packets in known memory share an enhanced multi-packet WQE.
 * Any other packet gets a SEND WQE of its own.
 */

#include <string.h>

#include "tx.h"

static __rte_always_inline void
reap(struct mx5_txq *txq)
{
	const uint32_t mask = txq->cq_size - 1;
	uint32_t index;

	/* An error can complete a WQE that was not signalled, so look even if none is due. */
	for (index = txq->cq_tail;; index++) {
		const struct mx5_cqe *cqe = &txq->cqes[index & mask];
		uint8_t op_own = mx5_cqe_op_own(cqe);

		if (!mx5_cqe_is_ready(op_own, index, txq->cq_size))
			break;
		rte_io_rmb(); /* The syndrome, and reuse of the buffers, come after op_own. */
		if (unlikely(MX5_CQE_OPCODE(op_own) != MLX5_CQE_REQ || index == txq->cq_head)) {
			mx_txq_fail(&txq->base, cqe->syndrome);
			break;
		}
	}
	if (index == txq->cq_tail)
		return;
	txq->cq_tail = index;
	mx5_cq_release(txq->cq_record, index);
	txq->tail = txq->signals[(index - 1) & mask].blocks;
	mx_txq_free(&txq->base, txq->signals[(index - 1) & mask].packets);
}

static __rte_always_inline uint32_t
free_blocks(const struct mx5_txq *txq)
{
	return txq->blocks - (txq->head - txq->tail);
}

static __rte_always_inline struct mx_data_seg *
head_wqe(const struct mx5_txq *txq)
{
	return &txq->segs[(txq->head & (txq->blocks - 1)) * MX5_SEGS_PER_BLOCK];
}

static __rte_always_inline void
write_header(const struct mx5_txq *txq, void *wqe, uint8_t opcode, uint32_t segs)
{
	*(struct mx5_wqe_header *)wqe = (struct mx5_wqe_header){
		.index_opcode = rte_cpu_to_be_32((txq->head & UINT16_MAX) << 8 | opcode),
		.queue_size = rte_cpu_to_be_32(txq->number << 8 | segs),
		.flags = RTE_BE32(MX5_CQE_ON_FIRST_ERROR),
	};
}

static __rte_always_inline void
advance(struct mx5_txq *txq, uint32_t segs)
{
	txq->last = (struct mx5_wqe_header *)head_wqe(txq);
	txq->head += (segs + MX5_SEGS_PER_BLOCK - 1) / MX5_SEGS_PER_BLOCK;
}

/* Posts one WQE, which ends before the ring does. Returns 0 if the first packet is not plain. */
static __rte_always_inline uint32_t
post_batch(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n)
{
	uint32_t room = RTE_MIN(free_blocks(txq), txq->blocks - (txq->head & (txq->blocks - 1)));
	struct rte_mbuf **slots = mx_txq_slots(&txq->base);
	struct mx_data_seg *wqe = head_wqe(txq), *seg = wqe + MX5_HEADER_SEGS;
	struct mx_keys *keys = &txq->base.keys;
	struct mx_key key = keys->current;
	uint64_t bytes = 0;
	size_t i;

	n = RTE_MIN(RTE_MIN(n, txq->batch), room * MX5_SEGS_PER_BLOCK - MX5_HEADER_SEGS);
	for (i = 0; i < n; i++, seg++) {
		struct rte_mbuf *mbuf = pkts[i];
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		uint32_t length = mbuf->data_len;

		if (unlikely(mbuf->nb_segs != 1 || length < RTE_ETHER_HDR_LEN))
			break;
		if (unlikely(addr - key.base >= key.span)) {
			if (!mx_keys_switch(keys, addr))
				break;
			key = keys->current;
		}
		seg->byte_count = rte_cpu_to_be_32(length);
		seg->lkey = key.lkey;
		seg->addr = rte_cpu_to_be_64(addr);
		slots[i] = mbuf;
		bytes += length;
	}
	if (unlikely(i == 0))
		return 0;
	/* With one packet the two kinds of WQE differ only in the opcode. */
	write_header(txq, wqe, i > 1 ? MX5_OPCODE_ENHANCED_MPW : MLX5_OPCODE_SEND,
		     MX5_HEADER_SEGS + i);
	advance(txq, MX5_HEADER_SEGS + i);
	mx_txq_commit(&txq->base, i, bytes);
	return i;
}

/* Builds a SEND WQE aside. Returns its size in segments, or 0 if the packet cannot be sent. */
static uint32_t
build_send(struct mx5_txq *txq, const struct rte_mbuf *packet, struct mx_data_seg *wqe)
{
	uint32_t inline_size = RTE_MIN(packet->pkt_len, txq->inline_size);
	uint32_t segs = mx5_header_segs(inline_size), inlined = 0, total = 0;
	uint8_t header[MX5_MAX_INLINE];

	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		uint32_t copy = RTE_MIN(inline_size - inlined, mbuf->data_len);
		uintptr_t addr = rte_pktmbuf_mtod(mbuf, uintptr_t) + copy;
		uint32_t length = mbuf->data_len - copy;

		memcpy(&header[inlined], rte_pktmbuf_mtod(mbuf, void *), copy);
		inlined += copy;
		total += mbuf->data_len;
		/* To the device, a length of 0 means 2 GiB. */
		if (length == 0)
			continue;
		if (segs == txq->wqe_segs || !mx_keys_find(&txq->base.keys, mbuf, addr, length))
			return 0;
		wqe[segs++] = (struct mx_data_seg){
			.byte_count = rte_cpu_to_be_32(length),
			.lkey = txq->base.keys.current.lkey,
			.addr = rte_cpu_to_be_64(addr),
		};
	}
	/* An adapter that wants headers inlined fails the queue if it gets less than 18 bytes. */
	if (total != packet->pkt_len || total < RTE_ETHER_HDR_LEN ||
	    (txq->inline_size > 0 && total < MX5_L2_INLINE))
		return 0;
	write_header(txq, wqe, MLX5_OPCODE_SEND, segs);
	((struct mx5_wqe_header *)wqe)->inline_size = rte_cpu_to_be_16(inline_size);
	memcpy(RTE_PTR_ADD(wqe, offsetof(struct mx5_wqe_header, inline_start)), header,
	       inline_size);
	return segs;
}

/* Sends any packet, or drops and counts a bad one. Returns false if the SQ has no room for it. */
static __rte_noinline bool
post_one(struct mx5_txq *txq, struct rte_mbuf *packet)
{
	const uint32_t mask = txq->blocks * MX5_SEGS_PER_BLOCK - 1;
	struct mx_data_seg wqe[MX5_MAX_WQE_SEGS];
	uint32_t segs = build_send(txq, packet, wqe);

	if (segs == 0) {
		txq->base.stats.total.errors++;
		rte_pktmbuf_free(packet);
		return true;
	}
	if (segs > free_blocks(txq) * MX5_SEGS_PER_BLOCK)
		return false;
	for (uint32_t i = 0; i < segs; i++)
		txq->segs[(txq->head * MX5_SEGS_PER_BLOCK + i) & mask] = wqe[i];
	advance(txq, segs);
	/* A chain has to be taken apart before it goes back to its pool. */
	if (packet->next != NULL)
		txq->base.fast_free = false;
	*mx_txq_slots(&txq->base) = packet;
	mx_txq_commit(&txq->base, 1, packet->pkt_len);
	return true;
}

static __rte_always_inline void
ring_doorbell(struct mx5_txq *txq)
{
	uint64_t first_bytes;

	if (txq->base.head - txq->signalled.packets >= MX_TX_SIGNAL_PACKETS ||
	    txq->head - txq->signalled.blocks >= txq->blocks / MX5_SIGNALS_PER_LAP) {
		txq->last->flags = RTE_BE32(MX5_CQE_ALWAYS);
		txq->signalled =
			(struct mx5_signal){.packets = txq->base.head, .blocks = txq->head};
		txq->signals[txq->cq_head++ & (txq->cq_size - 1)] = txq->signalled;
	}
	memcpy(&first_bytes, txq->last, sizeof(first_bytes));
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*txq->record = rte_cpu_to_be_32(txq->head & UINT16_MAX);
	rte_wmb(); /* The counter comes before the doorbell, which may be write-combining. */
	*txq->doorbell = first_bytes;
	rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}

uint16_t
mx5_tx_burst(void *queue, struct rte_mbuf **pkts, uint16_t count)
{
	struct mx5_txq *txq = queue;
	const uint32_t start = txq->head;
	uint32_t done = 0, n;

	reap(txq);
	if (unlikely(txq->base.failed))
		return 0;
	mx_keys_refresh(&txq->base.keys);
	n = RTE_MIN(count, txq->base.size - (txq->base.head - txq->base.tail));
	while (done < n && free_blocks(txq) > 0) {
		uint32_t posted = post_batch(txq, &pkts[done], n - done);

		if (likely(posted > 0))
			done += posted;
		else if (post_one(txq, pkts[done]))
			done++;
		else
			break;
	}
	if (likely(txq->head != start))
		ring_doorbell(txq);
	return done;
}
