/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * With SR-IOV the adapter gives a multicast frame to every function that listens to its group,
 * including the sender. Such a frame is an "echo". Linux can turn echoes off for its own receive
 * queues, but not for a user's WQ. So, like mlx4_en on older firmware, this file recognises an echo
 * by its source address.
 */

#include "mlx4.h"
#include "rx/burst.h"

static bool
has_address(const struct rte_ether_addr *own, const struct rte_ether_addr *address)
{

	for (unsigned int i = 0; i < MX_MAX_MAC_ADDRS; i++)
		if (rte_is_same_ether_addr(&own[i], address))
			return !rte_is_zero_ether_addr(address);
	return false;
}

static bool
is_echo(struct mx_rx_ring *ring, uint32_t index)
{
	const struct mlx4_cqe *cqe = mx4_cqe_at(&ring->cq, index);
	const bool shared = ring->settings.kind != MX_RING_PRIVATE;
	const uint32_t slot = shared ? rte_be_to_cpu_16(cqe->wqe_index) : index;
	const struct rte_mbuf *mbuf = ring->mbufs[slot & (ring->settings.size - 1)];
	const struct rte_ether_hdr *header;
	const struct mx_share *share;

	if (mbuf == NULL)
		return false;
	header = RTE_PTR_ADD(mbuf->buf_addr, ring->settings.parts[0].offset);
	if (!rte_is_multicast_ether_addr(&header->dst_addr))
		return false;
	if (!shared)
		return has_address(ring->addresses, &header->src_addr);
	share = mx_share_find(ring->group, cqe->vlan_my_qpn & RTE_BE32(0xffffff));
	return share != NULL && has_address(share->addresses, &header->src_addr);
}

uint32_t
mx4_before_echo(struct mx_rx_ring *ring, uint32_t n)
{
	uint32_t count = 0;
	uint8_t status;

	while (count < n && mx4_cqe_poll(&ring->cq, ring->tail + count, &status) &&
	       !mx4_cqe_is_error(status) && !is_echo(ring, ring->tail + count))
		count++;
	return count;
}
