/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop. Compiled once for each instruction set. */

#include "burst.h"
#include "log.h"
#include "rx/burst.h"

/* In a tunnel the status describes the inner packet. */
static __rte_always_inline struct mx_cqe_extras
cqe_extras(const void *entry)
{
	const uint32_t status = rte_be_to_cpu_32(((const struct mlx4_cqe *)entry)->status);
	struct mx_cqe_extras extras = {0};

	if ((status & MLX4_CQE_STATUS_IP_HDR_CSUM_OK) != 0)
		extras.checksum_flags |= RTE_MBUF_F_RX_IP_CKSUM_GOOD;
	if ((status & MLX4_CQE_STATUS_TCP_UDP_CSUM_OK) != 0)
		extras.checksum_flags |= RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	return extras;
}

static const struct mx_cqe_format format = {
	.status = offsetof(struct mlx4_cqe, owner_sr_opcode),
	.hash = offsetof(struct mlx4_cqe, immed_rss_invalid),
	.byte_count = offsetof(struct mlx4_cqe, byte_cnt),
	.wqe_index = offsetof(struct mlx4_cqe, wqe_index),
	.tag = offsetof(struct mlx4_cqe, vlan_my_qpn),
	.class = mx4_cqe_class,
	.extras = cqe_extras,
	.is_damaged = mx4_cqe_has_bad_fcs,
};

/* A frame with a bad FCS is an error that leaves the queue ready, as one of a bad length is. */
static __rte_cold __rte_noinline void
drop(struct mx_rxq *rxq, bool error)
{
	const struct mlx4_cqe *cqe = mx4_cqe_at(&rxq->cq, rxq->tail);

	if (!error)
		mx_report(&rxq->drop_log, "%s dropped a frame with a bad FCS; check the cable",
			  rxq->home.owner);
	mx_drop(rxq, mx_cqe_wqe_index((const uint8_t *)cqe, &format),
		mx_cqe_tag((const uint8_t *)cqe, &format),
		error ? mx4_cqe_syndrome(cqe) : MX_SYNDROME_LOCAL_LENGTH);
	rxq->tail++;
}

/* An echo never came from the cable, so it counts nowhere. */
static __rte_noinline void
drop_echo(struct mx_rxq *rxq, const uint8_t *cqe)
{
	mx_discard(rxq,
		   rxq->settings.ring == MX_RING_PRIVATE
			   ? rxq->mbufs[rxq->tail & (rxq->settings.size - 1)]
			   : mx_claim(rxq, mx_cqe_wqe_index(cqe, &format), MX_RING_LIST),
		   NULL, MX_NO_TAG, 0);
	rxq->tail++;
}

static __rte_always_inline uint16_t
receive(struct mx_rxq *rxq, struct rte_mbuf **first, uint32_t wanted, const enum mx_ring ring,
	const bool extras)
{
	const uint32_t start = rxq->tail, end = mx_burst_end(rxq, wanted, ring);
	struct rte_mbuf **pkts = first;
	uint8_t status;

	while (rxq->tail != end && mx4_cqe_poll(&rxq->cq, rxq->tail, &status)) {
		const uint8_t *cqe = (const uint8_t *)mx4_cqe_at(&rxq->cq, rxq->tail);
		uint32_t n =
			RTE_MIN(end - rxq->tail, rxq->cq.size - (rxq->tail & (rxq->cq.size - 1)));

		if (unlikely(mx4_cqe_is_error(status) || mx4_cqe_has_bad_fcs(cqe))) {
			drop(rxq, mx4_cqe_is_error(status));
			continue;
		}
		if (extras && rxq->extras.drops_echoes) {
			n = mx4_before_echo(rxq, n);
			if (n == 0) {
				drop_echo(rxq, cqe);
				continue;
			}
		}
		pkts = mx_take_run(rxq, cqe, rxq->cq.stride, status, pkts, n, &format, ring,
				   extras);
	}
	mx_burst_finish(rxq, start, ring);
	return pkts - first;
}

static __rte_noinline uint16_t
receive_other(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	if (path <= MX_RX_FAILED)
		return mx_receive_nothing(rxq, path);
	if (path == MX_RX_EXTRAS)
		return receive(rxq, pkts, n, MX_RING_PRIVATE, true);
	return receive(rxq->group, pkts, n, MX_RING_LIST, mx_group_needs_extras(rxq));
}

uint16_t
MX_ISA_NAME(mx4_rx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	const enum mx_rx_path path = mx_rxq_path(queue);

	if (path != MX_RX_PLAIN)
		return receive_other(queue, pkts, n, path);
	return receive(queue, pkts, n, MX_RING_PRIVATE, false);
}
