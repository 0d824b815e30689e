/* SPDX-License-Identifier: BSD-3-Clause */

/* The receive loop. Compiled once for each instruction set. */

#include "burst.h"
#include "rx/burst.h"

#define IP_OK (MLX4_CQE_STATUS_IP_HDR_CSUM_OK >> 24)
#define L4_OK MLX4_CQE_STATUS_TCP_UDP_CSUM_OK

static __rte_always_inline const struct mx_type_fields *
cqe_type(const struct mx_type_fields *types, const void *cqe)
{
	return &types[mx4_cqe_code(cqe)];
}

static const struct mx_cqe_format format = {
	.status = offsetof(struct mlx4_cqe, owner_sr_opcode),
	.hash = offsetof(struct mlx4_cqe, immed_rss_invalid),
	.byte_count = offsetof(struct mlx4_cqe, byte_cnt),
	.wqe_index = offsetof(struct mlx4_cqe, wqe_index),
	.member_id = offsetof(struct mlx4_cqe, vlan_my_qpn),
	/* In a tunnel the status describes the inner packet. */
	.results = offsetof(struct mlx4_cqe, status),
	.flags = {{0, IP_OK, RTE_MBUF_F_RX_IP_CKSUM_GOOD / IP_OK},
		  {3, L4_OK, RTE_MBUF_F_RX_L4_CKSUM_GOOD / L4_OK}},
	.type = cqe_type,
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
	mx_drop(ring, mx_cqe_wqe_index(cqe, &format), mx_cqe_member(cqe, &format),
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
			   : mx_take_posted(mx_posted_of(ring), mx_cqe_wqe_index(cqe, &format),
					    MX_RING_LIST),
		   NULL, MX_NO_MEMBER, 0);
	ring->tail++;
}

/* mx4_cqe_poll(), but if the device has not written entry index, the ring rests on it. */
static __rte_always_inline bool
poll_cq(struct mx_rx_ring *ring, uint32_t index, uint8_t *status)
{
	if (mx4_cqe_poll(&ring->cq, index, status))
		return true;
	mx_ring_rest(ring, &mx4_cqe_at(&ring->cq, index)->owner_sr_opcode, *status);
	return false;
}

static __rte_always_inline uint16_t
receive(struct mx_rx_ring *ring, struct rte_mbuf **first, uint32_t wanted,
	const enum mx_ring_kind kind, const bool extras)
{
	const uint32_t start = ring->tail, end = mx_burst_end(ring, wanted, kind);
	struct rte_mbuf **pkts = first;

	mx_ring_wake(ring);
	while (ring->tail != end) {
		const uint8_t *cqe = (const uint8_t *)mx4_cqe_at(&ring->cq, ring->tail);
		uint32_t n = RTE_MIN(end - ring->tail, mx_cq_row(&ring->cq, ring->tail));
		uint8_t status;

		if (!poll_cq(ring, ring->tail, &status))
			break;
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
		n = mx_run_length(cqe, ring->cq.stride, status, n, &format);
		pkts = mx_take_run(ring, cqe, ring->cq.stride, pkts, n, &format, kind, extras);
	}
	mx_burst_finish(ring, start, kind);
	return pkts - first;
}

static __rte_noinline uint16_t
receive_plain(struct mx_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, false);
}

static __rte_noinline uint16_t
receive_extras(struct mx_rx_ring *ring, struct rte_mbuf **pkts, uint16_t n)
{
	return receive(ring, pkts, n, MX_RING_PRIVATE, true);
}

static __rte_noinline uint16_t
receive_lone(struct mx_rx_ring *ring, struct rte_mbuf **pkts, enum mx_rx_path path)
{
	return mx_receive_lone(ring, mx4_cqe_at(&ring->cq, ring->tail), pkts, path, &format);
}

/* For a ring that was idle. If this is true, the ring now rests on the CQE after the tail. */
static __rte_always_inline bool
has_lone_packet(struct mx_rx_ring *ring)
{
	uint8_t status;

	return !ring->extras.drops_echoes && mx4_cqe_poll(&ring->cq, ring->tail, &status) &&
	       !mx4_cqe_is_error(status) &&
	       !mx4_cqe_has_bad_fcs(mx4_cqe_at(&ring->cq, ring->tail)) &&
	       !poll_cq(ring, ring->tail + 1, &status);
}

static __rte_noinline uint16_t
receive_shared(struct mx_rxq *rxq, struct rte_mbuf **pkts, uint16_t n, enum mx_rx_path path)
{
	if (!mx_rxq_is_running(rxq))
		return 0;
	if (mx_group_needs_extras(rxq, path))
		return receive(rxq->ring, pkts, n, MX_RING_LIST, true);
	return receive(rxq->ring, pkts, n, MX_RING_LIST, false);
}

uint16_t
MX_ISA_NAME(mx4_rx_burst)(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	struct mx_rx_ring *ring = ((struct mx_rxq *)queue)->ring;
	const enum mx_rx_path path = mx_ring_path(ring);

	if (mx_ring_is_idle(ring, path))
		return 0;
	if (mx_may_be_lone(ring, path, n) && has_lone_packet(ring))
		return receive_lone(ring, pkts, path);
	if (path == MX_RX_PLAIN)
		return receive_plain(ring, pkts, n);
	if (path == MX_RX_EXTRAS)
		return receive_extras(ring, pkts, n);
	if (path <= MX_RX_FAILED)
		return mx_receive_nothing(queue, path);
	return receive_shared(queue, pkts, n, path);
}
