/* SPDX-License-Identifier: BSD-3-Clause */

/* Writes the data segments that point to packets: those of a batch, and those of a chain. */

#ifndef MX_TX_GATHER_H
#define MX_TX_GATHER_H

#include "burst.h"

/* Takes the next packet, whose data lies at addr. */
static __rte_always_inline void
mx_batch_add(struct mx_batch *batch, struct rte_mbuf *packet, uintptr_t addr, size_t length,
	     rte_be32_t lkey)
{
	const struct mx_batch_kind kind = batch->kind;

	batch->segs[batch->taken * kind.stride] =
		mx_data_seg(addr + kind.skip, length - kind.skip, lkey);
	batch->slots[batch->taken++] = packet;
	batch->bytes += length;
}

/* Takes packets for as long as they lie under keys[0], or with two_keys under keys[1]. */
static __rte_always_inline void
mx_gather_known(struct mx_batch *batch, const struct mx_key *keys, const bool two_keys)
{
	mx_gather_fours(batch, keys, two_keys);
	while (batch->taken < batch->offered) {
		struct rte_mbuf *packet = batch->pkts[batch->taken];
		const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
		const struct mx_key *key = &keys[two_keys && !mx_key_spans(&keys[0], addr)];

		if (unlikely(!mx_is_usual(packet, batch->match, batch->kind.shortest) ||
			     !mx_key_spans(key, addr)))
			break;
		mx_batch_add(batch, packet, addr, packet->data_len, key->lkey);
	}
}

/* Takes the next packet if any registered key covers it, and makes that key current. */
static __rte_always_inline bool
mx_gather_one(struct mx_txq *txq, struct mx_batch *batch)
{
	struct rte_mbuf *packet = batch->pkts[batch->taken];
	const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
	const uint32_t length = packet->data_len;

	if (unlikely(!mx_is_usual(packet, batch->match, batch->kind.shortest) ||
		     !mx_keys_have(&txq->keys, packet, addr, length)))
		return false;
	mx_batch_add(batch, packet, addr, length, txq->keys.current.lkey);
	return true;
}

/*
 * Takes packets for as long as each lies under the key that the index has for its pool. Returns
 * false if it took none.
 */
static __rte_always_inline bool
mx_gather_by_pool(const struct mx_txq *txq, struct mx_batch *batch)
{
	const struct mx_index index = mx_indexes[txq->keys.adapter][MX_INDEX_POOLS];
	const uint32_t version = mx_index_begin_read(&index);
	struct mx_batch tried = *batch;

	while (tried.taken < tried.offered) {
		struct rte_mbuf *packet = tried.pkts[tried.taken];
		const uintptr_t addr = rte_pktmbuf_mtod(packet, uintptr_t);
		const struct mx_key *key = mx_index_shortcut(&index, packet->pool);

		if (unlikely(!mx_is_usual(packet, tried.match, tried.kind.shortest) ||
			     !mx_key_spans(key, addr)))
			break;
		mx_batch_add(&tried, packet, addr, packet->data_len, key->lkey);
	}
	if (tried.taken == batch->taken || unlikely(!mx_index_is_unchanged(&index, version)))
		return false;
	*batch = tried;
	return true;
}

static __rte_always_inline struct mx_batch
mx_batch_begin(const struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n,
	       struct mx_data_seg *segs, const struct mx_batch_kind kind)
{
	return (struct mx_batch){.pkts = pkts,
				 .slots = mx_txq_slots(txq),
				 .segs = segs,
				 .kind = kind,
				 .match = mx_tx_match(txq, pkts[0], kind.flagged),
				 .offered = n};
}

/*
 * Continues a batch at a packet that the current key does not cover, and returns the batch's new
 * length. Two keys in any order are common: those of two ports' pools, or of a striding ring's
 * copied and attached frames. So the old key and the new one are first tried together.
 */
static __rte_noinline __rte_unused uint32_t
mx_gather_elsewhere(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n,
		    struct mx_data_seg *segs, struct mx_batch_kind kind, uint32_t taken)
{
	struct mx_batch batch = mx_batch_begin(txq, pkts, n, segs, kind);
	struct mx_key keys[2] = {txq->keys.current};

	batch.taken = taken;
	if (!mx_gather_one(txq, &batch))
		return taken;
	keys[1] = txq->keys.current;
	mx_gather_known(&batch, keys, true);
	while (mx_gather_by_pool(txq, &batch) && batch.taken < n && mx_gather_one(txq, &batch))
		continue;
	while (batch.taken < n && mx_gather_one(txq, &batch))
		continue;
	txq->stats.total.bytes += batch.bytes;
	return batch.taken;
}

/*
 * Takes up to n <= MX_TX_BATCH packets, and writes a data segment for each. It stops at a packet
 * that cannot be in one batch with the first, or whose memory is not registered yet. Returns how
 * many it took.
 */
static __rte_always_inline uint32_t
mx_txq_gather(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_data_seg *segs,
	      const struct mx_batch_kind kind)
{
	struct mx_batch batch = mx_batch_begin(txq, pkts, n, segs, kind);
	const struct mx_key key = txq->keys.current;

	mx_gather_known(&batch, &key, false);
	if (unlikely(batch.taken < n) && mx_is_usual(pkts[batch.taken], batch.match, kind.shortest))
		batch.taken = mx_gather_elsewhere(txq, pkts, n, segs, kind, batch.taken);
	mx_txq_hold_row(txq, batch.taken);
	mx_txq_count(txq, batch.taken, batch.bytes);
	return batch.taken;
}

/*
 * Like mx_txq_gather(), but takes all of the packets or none, and tries only the current key. This
 * calls no function, so its caller can keep everything in registers.
 */
static __rte_always_inline bool
mx_txq_gather_all(struct mx_txq *txq, struct rte_mbuf **pkts, uint32_t n, struct mx_data_seg *segs,
		  const struct mx_batch_kind kind)
{
	struct mx_batch batch = mx_batch_begin(txq, pkts, n, segs, kind);
	const struct mx_key key = txq->keys.current;

	mx_gather_known(&batch, &key, false);
	if (unlikely(batch.taken < n))
		return false;
	mx_txq_hold_row(txq, n);
	mx_txq_count(txq, n, batch.bytes);
	return true;
}

/*
 * Writes a data segment for each part of a packet after its first skip bytes, from seg up to end.
 * Returns the segment that follows them. Returns NULL if they do not fit, if a part has no key, or
 * if the parts do not add up to pkt_len.
 */
static __rte_always_inline struct mx_data_seg *
mx_gather_chain(struct mx_txq *txq, const struct rte_mbuf *mbuf, uint32_t skip,
		struct mx_data_seg *seg, const struct mx_data_seg *end, const bool may_register)
{
	uint32_t missing = mbuf->pkt_len - skip, length;
	uintptr_t addr;

	while (unlikely(skip > mbuf->data_len)) {
		skip -= mbuf->data_len;
		mbuf = mbuf->next;
		if (mbuf == NULL)
			return NULL;
	}
	addr = rte_pktmbuf_mtod(mbuf, uintptr_t) + skip;
	length = mbuf->data_len - skip;
	for (;;) {
		/* To the device, a length of 0 means 2 GiB. */
		if (likely(length > 0)) {
			if (unlikely(seg >= end))
				return NULL;
			if (!mx_keys_have(&txq->keys, mbuf, addr, length) &&
			    !(may_register && mx_keys_load(&txq->keys, mbuf, addr, length)))
				return NULL;
			*seg++ = mx_data_seg(addr, length, txq->keys.current.lkey);
			missing -= length;
		}
		mbuf = mbuf->next;
		if (mbuf == NULL)
			return missing == 0 ? seg : NULL;
		addr = rte_pktmbuf_mtod(mbuf, uintptr_t);
		length = mbuf->data_len;
	}
}

/*
 * Plans a packet on the general path, and writes the data segments of its WQE. Returns the WQE's
 * size in segments, -EINVAL if the packet can never be sent, or -ENOSPC if the SQ lacks room.
 */
static __rte_always_inline int
mx_txq_describe(struct mx_txq *txq, struct rte_mbuf *packet, uint32_t inline_limit,
		struct mx_tx_plan *plan, struct mx_data_seg *wqe)
{
	const struct mx_data_seg *end;

	if (mx_tx_plan(txq, packet, inline_limit, plan) != MX_TX_FINE)
		return -EINVAL;
	end = mx_gather_chain(txq, packet, plan->copied, wqe + plan->header_segs,
			      wqe + txq->shape.max_segs, true);
	if (end == NULL)
		return -EINVAL;
	if (unlikely(plan->sums_in_software))
		mx_tx_sum(packet);
	return mx_blocks_for(end - wqe) <= mx_txq_free_blocks(txq) ? end - wqe : -ENOSPC;
}

#endif
