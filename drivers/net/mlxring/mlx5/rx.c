/* SPDX-License-Identifier: BSD-3-Clause */

/* The scalar receive path. It is the reference: every other one must return the same mbufs. */

#include "rx.h"

static __rte_always_inline void
fill_mbuf(struct mx_rxq *rxq, struct rte_mbuf *mbuf, const struct mx5_class_fields *class,
	  rte_be32_t byte_count, rte_be32_t hash)
{
	uint32_t length = rte_be_to_cpu_32(byte_count);

	memcpy(RTE_PTR_ADD(mbuf, offsetof(struct rte_mbuf, rearm_data)), &rxq->rearm,
	       sizeof(rxq->rearm));
	mbuf->ol_flags = rxq->ol_flags | class->ol_flags;
	mbuf->packet_type = class->packet_type;
	mbuf->pkt_len = length;
	mbuf->data_len = length;
	mbuf->vlan_tci = 0;
	mbuf->hash.rss = rte_be_to_cpu_32(hash);
	rxq->stats.total.bytes += length;
}

static __rte_always_inline uint32_t
take_plain(struct mx5_rxq *rxq, uint32_t slot, uint8_t op_own, struct rte_mbuf **pkts, uint32_t n)
{
	const struct mx5_cqe *cqes = &rxq->cqes[slot];
	uint32_t i;

	for (i = 0; i < n && mx5_cqe_op_own(&cqes[i]) == op_own; i++) {
		rte_io_rmb(); /* The other fields are valid only once op_own says so. */
		rte_prefetch0(&cqes[i + MX5_PREFETCH_CQES]);
		pkts[i] = rxq->base.mbufs[slot + i];
		fill_mbuf(&rxq->base, pkts[i], &rxq->classes[mx5_cqe_class(&cqes[i])],
			  cqes[i].byte_count, cqes[i].hash);
	}
	return i;
}

static __rte_always_inline void
take_minis(struct mx5_rxq *rxq, uint32_t slot, struct rte_mbuf **pkts, uint32_t n)
{
	const struct mx5_mini_cqe *minis = &rxq->block.minis[rxq->block.next];

	for (uint32_t i = 0; i < n; i++) {
		pkts[i] = rxq->base.mbufs[slot + i];
		fill_mbuf(&rxq->base, pkts[i], rxq->block.class, minis[i].byte_count,
			  minis[i].hash);
		mx5_cqe_invalidate(&rxq->cqes[slot + i]);
	}
}

void
mx5_rx_drop(struct mx5_rxq *rxq)
{
	struct mx_rxq *base = &rxq->base;
	uint32_t slot = base->tail & (base->size - 1);
	struct mx5_cqe *cqe = &rxq->cqes[slot];

	rte_mempool_put(base->pool, base->mbufs[slot]);
	base->stats.total.errors++;
	if (rxq->block.left > 0) {
		mx5_cqe_invalidate(cqe);
		mx5_block_advance(rxq, 1);
		return;
	}
	base->tail++;
	/* Other errors, such as an oversize frame, cost one WQE and leave the RQ ready. */
	if (MX5_CQE_OPCODE(cqe->op_own) == MLX5_CQE_RESP_ERR &&
	    (cqe->syndrome == MLX5_CQE_SYNDROME_LOCAL_QP_OP_ERR ||
	     cqe->syndrome == MLX5_CQE_SYNDROME_LOCAL_PROT_ERR ||
	     cqe->syndrome == MLX5_CQE_SYNDROME_WR_FLUSH_ERR))
		mx_rxq_fail(base, "syndrome", cqe->syndrome);
}

uint16_t
mx5_rx_burst(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	return mx5_rx_loop(queue, pkts, n, take_plain, take_minis, mx_post_scalar);
}
