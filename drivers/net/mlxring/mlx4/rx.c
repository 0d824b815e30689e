/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop. Compiled once for each instruction set. */

#include "burst.h"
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
	.member_id = offsetof(struct mlx4_cqe, vlan_my_qpn),
	.code = mx4_cqe_code,
	.extras = cqe_extras,
	.is_damaged = mx4_cqe_has_bad_fcs,
};

/* Drops the completion at the tail. A bad FCS leaves the queue ready, like a length error. */
static __rte_cold __rte_noinline void
drop(struct mx_rx_ring *ring, bool error)
{
	const struct mlx4_cqe *cqe = mx4_cqe_at(&ring->cq, ring->tail);

	if (!error)
		mx_report(&ring->drop_log, "%s dropped a frame with a bad FCS; check the cable",
			  ring->placement.owner);
	mx_drop(ring, mx_cqe_wqe_index((const uint8_t *)cqe, &format),
		mx_cqe_member((const uint8_t *)cqe, &format),
		error ? mx4_cqe_syndrome(cqe) : MX_SYNDROME_LOCAL_LENGTH);
	ring->tail++;
}

/* An echo is the port's own frame, so no counter includes it. */
static __rte_noinline void
drop_echo(struct mx_rx_ring *ring, const uint8_t *cqe)
{
	mx_discard(ring,
		   ring->settings.kind == MX_RING_PRIVATE
			   ? ring->mbufs[ring->tail & (ring->settings.size - 1)]
			   : mx_take_posted(ring, mx_cqe_wqe_index(cqe, &format), MX_RING_LIST),
		   NULL, MX_NO_MEMBER, 0);
	ring->tail++;
}

static __rte_always_inline uint16_t
receive(struct mx_rx_ring *ring, struct rte_mbuf **first, uint32_t wanted,
	const enum mx_ring_kind kind, const bool extras)
{
	const uint32_t start = ring->tail, end = mx_burst_end(ring, wanted, kind);
	struct rte_mbuf **pkts = first;
	uint8_t status;

	while (ring->tail != end && mx4_cqe_poll(&ring->cq, ring->tail, &status)) {
		const uint8_t *cqe = (const uint8_t *)mx4_cqe_at(&ring->cq, ring->tail);
		uint32_t n = RTE_MIN(end - ring->tail,
				     ring->cq.size - (ring->tail & (ring->cq.size - 1)));

		if (unlikely(mx4_cqe_is_error(status) || mx4_cqe_has_bad_fcs(cqe))) {
			drop(ring, mx4_cqe_is_error(status));
			continue;
		}
		if (extras && ring->extras.drops_echoes) {
			n = mx4_before_echo(ring, n);
			if (n == 0) {
				drop_echo(ring, cqe);
				continue;
			}
		}
		pkts = mx_take_run(ring, cqe, ring->cq.stride, status, pkts, n, &format, kind,
				   extras);
	}
	mx_burst_finish(ring, start, kind);
	return pkts - first;
}

static __rte_noinline uint16_t
receive_other(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	if (path <= MX_RX_FAILED)
		return mx_receive_nothing(rxq, path);
	if (path == MX_RX_EXTRAS)
		return receive(rxq->ring, pkts, n, MX_RING_PRIVATE, true);
	if (!mx_rxq_is_running(rxq))
		return 0;
	return receive(rxq->ring, pkts, n, MX_RING_LIST, mx_group_needs_extras(rxq, path));
}

uint16_t
MX_ISA_NAME(mx4_rx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_rx_ring *ring = ((struct mx_rxq *)queue)->ring;
	const enum mx_rx_path path = mx_ring_path(ring);

	if (path != MX_RX_PLAIN)
		return receive_other(queue, pkts, n, path);
	return receive(ring, pkts, n, MX_RING_PRIVATE, false);
}
