/* SPDX-License-Identifier: BSD-3-Clause */

/* The steps that every kind of send WQE has. */

#ifndef MX5_SEND_H
#define MX5_SEND_H

#include "tx.h"
#include "tx/burst.h"

/* Fails the queue, because the CQE at this index reports an error or was not asked for. */
void mx5_tx_fail(struct mx_txq *txq, uint32_t index) __rte_cold;

/* Returns the CQ index that follows the last good completion. */
static __rte_always_inline uint32_t
mx5_poll_cq(struct mx_txq *txq)
{
	/* A failing WQE gets a CQE without asking, so the CQ is read even if no CQE is due. */
	for (uint32_t index = txq->cq_tail;; index++) {
		const struct mx5_cqe *cqe = mx5_cqe_at(&txq->cq, index);
		uint8_t op_own = mx5_cqe_op_own(cqe);

		if (!mx5_cqe_is_ready(&txq->cq, index, op_own))
			return index;
		rte_io_rmb(); /* Read op_own before the syndrome, and before mbufs are reused. */
		if (unlikely(MX5_CQE_OPCODE(op_own) != MLX5_CQE_REQ || index == txq->cq_head)) {
			mx5_tx_fail(txq, index);
			return index;
		}
	}
}

/* Writes the header of the WQE at the queue's head, and keeps it for the next doorbell. */
static __rte_always_inline struct mx5_wqe_header *
mx5_write_header(struct mx5_txq *txq, void *wqe, uint8_t opcode, uint32_t segs, uint8_t checksums)
{
	struct mx5_wqe_header *header = wqe;

	*header = (struct mx5_wqe_header){
		.index_opcode =
			rte_cpu_to_be_32((txq->base.head.blocks & UINT16_MAX) << 8 | opcode),
		.queue_size = txq->number | rte_cpu_to_be_32(segs),
		.flags = RTE_BE32(MX5_CQE_ON_FIRST_ERROR),
		.checksums = checksums,
	};
	txq->last = header;
	return header;
}

static __rte_always_inline void
mx5_write_offsets(struct mx5_wqe_header *header, const struct mx_tunnel_plan *tunnel)
{
	memcpy(header->header_offsets, tunnel->offsets, sizeof(tunnel->offsets));
	header->header_kinds = tunnel->kinds;
}

static __rte_always_inline void
mx5_insert_vlan(struct mx5_wqe_header *header, const struct rte_mbuf *packet)
{
	header->inline_size = RTE_BE16(MX5_INSERT_VLAN);
	header->inline_start = rte_cpu_to_be_16(packet->vlan_tci);
}

static __rte_always_inline void
mx5_ring_doorbell(struct mx5_txq *txq, bool signal)
{
	uint64_t first_bytes;

	if (signal)
		txq->last->flags = RTE_BE32(MX5_CQE_ALWAYS);
	memcpy(&first_bytes, txq->last, sizeof(first_bytes));
	rte_io_wmb(); /* The NIC must see the WQEs before the counter that covers them. */
	*txq->record = rte_cpu_to_be_32(txq->base.head.blocks & UINT16_MAX);
	rte_wmb(); /* The counter comes before the doorbell, which may be write-combining. */
	*(volatile uint64_t *)mx_doorbells[txq->base.port_id] = first_bytes;
	if (mx5_doorbell_needs_flush(txq))
		rte_wmb(); /* Push the doorbell out of the write-combining buffer. */
}

/* Copies 8 bytes or more in pieces of one size. The last piece may overlap the one before. */
static __rte_always_inline void
mx5_copy_short(uint8_t *to, const uint8_t *from, size_t size)
{
	if (likely(size >= 32)) {
		for (size_t done = 0; done < size - 32; done += 32) {
			rte_mov32(to + done, from + done);
			rte_compiler_barrier(); /* Without it, gcc turns the loop into memcpy(). */
		}
		rte_mov32(to + size - 32, from + size - 32);
	} else if (size >= 16) {
		memcpy(to, from, 16);
		memcpy(to + size - 16, from + size - 16, 16);
	} else {
		memcpy(to, from, 8);
		memcpy(to + size - 8, from + size - 8, 8);
	}
}

/* Copies a packet's first bytes, with its VLAN tag if it is to get one. */
static __rte_always_inline void
mx5_copy_bytes(uint8_t *to, const struct rte_mbuf *packet, uint32_t size, bool tagged)
{
	const uint8_t *from = rte_pktmbuf_mtod(packet, const uint8_t *);
	const uint32_t addresses = 2 * RTE_ETHER_ADDR_LEN;

	mx5_copy_short(to + (tagged ? RTE_VLAN_HLEN : 0), from, size);
	if (tagged) {
		const rte_be32_t tag =
			rte_cpu_to_be_32((uint32_t)RTE_ETHER_TYPE_VLAN << 16 | packet->vlan_tci);

		memcpy(to, from, addresses);
		memcpy(to + addresses, &tag, sizeof(tag));
	}
}

/*
 * Whether a packet may be inlined. The SQ is not sized for inlining every packet, so inlining must
 * leave enough blocks to send one packet by pointer for each free descriptor.
 */
static __rte_always_inline bool
mx5_has_spare_room(const struct mx5_txq *txq)
{
	const struct mx_txq *base = &txq->base;

	return mx_txq_free_blocks(base) >=
	       mx_txq_free_descs(base) * txq->packet_blocks + mx_blocks_for(MX5_MAX_WQE_SEGS);
}

/* The blocks to reserve for a WQE with one data segment. Like a ring's size, it is a power of 2. */
static inline uint16_t
mx5_packet_blocks(unsigned int min_inline)
{
	return rte_align32pow2(mx_blocks_for(mx5_header_segs(min_inline) + 1));
}

/* tx_single.c. Gives each packet a WQE of its own, and returns how many packets it posted. */
uint32_t mx5_post_sends(struct mx5_txq *txq, struct rte_mbuf **pkts, uint32_t n, uint8_t checksums);
/* Posts a packet of any kind; see mx_post_one_fn. */
int mx5_post_one(struct mx_txq *txq, struct rte_mbuf *packet);

#endif
