/* SPDX-License-Identifier: BSD-3-Clause */

/* Creates and destroys receive rings. */

#include <errno.h>

#include <rte_errno.h>
#include <rte_malloc.h>
#include <rte_mbuf_dyn.h>

#include "ops.h"
#include "strides.h"

const struct mx_rx_ops *mx_rx_families[MX_FAMILIES];

int
mx_ring_geometry(const struct mx_rx_ring *ring, struct mlxring_geometry *geometry)
{
	const struct mx_rx_settings *settings = &ring->settings;

	/* A striding WQE has a header in place of its first segment. */
	if (mx_rx_is_striding(&ring->settings))
		return mlxring_rq_geometry(ring->family, settings->size >> settings->log_strides,
					   1 + (settings->mbuf_strides ? MX_MBUF_STRIDES : 1),
					   geometry);
	/* A list needs no spare WQEs for page faults, since the mbufs' memory is pinned. */
	if (settings->kind == MX_RING_LIST)
		return mlxring_srq_geometry(ring->family, settings->size - 1, settings->segments, 0,
					    geometry);
	return mlxring_rq_geometry(ring->family, settings->size,
				   settings->segments + settings->holes, geometry);
}

int
mx_ring_adopt(struct mx_rx_ring *ring, const struct mlxring_geometry *geometry, void *slots,
	      void *record)
{
	ring->wqes = slots;
	ring->wqe_segs = geometry->sges;
	ring->record = record;
	if (ring->settings.kind == MX_RING_LIST &&
	    mlxring_srq_open(geometry, slots, record, ring->placement.socket, &ring->list) < 0)
		return MX_FAIL(
			ENOMEM,
			"port %u: socket %d is out of memory; raise --socket-mem or --socket-limit",
			ring->port_id, ring->placement.socket);
	return 0;
}

static int
prepare_extras(const struct mx_port *port, struct mx_rx_ring *ring)
{
	const uint64_t offloads = ring->settings.offloads;
	struct mx_rx_extras *extras = &ring->extras;

	*extras = (struct mx_rx_extras){.result_flags =
						RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_VLAN_STRIPPED,
					.drops_echoes = port->limits.echoes};
	/* Any Rx checksum offload turns on both the IP and the L4 flag, as in the stock drivers. */
	if ((offloads & RTE_ETH_RX_OFFLOAD_CHECKSUM) != 0)
		extras->result_flags |= RTE_MBUF_F_RX_IP_CKSUM_GOOD | RTE_MBUF_F_RX_L4_CKSUM_GOOD;
	extras->closes_holes = ring->settings.holes > ring->settings.discards_rest;
	if ((offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0)
		extras->crc_size = RTE_ETHER_CRC_LEN;
	extras->has_lro = (offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0;
	extras->clock_gap = port->limits.clock.gap;
	if ((offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0 &&
	    rte_mbuf_dyn_rx_timestamp_register(&extras->timestamp_offset, &extras->timestamp_flag) <
		    0)
		return MX_FAIL(
			rte_errno,
			"%s: mbufs have no room for a timestamp; register fewer dynamic fields",
			port->data->name);
	return 0;
}

static void
release_pools(struct mx_adapter *adapter, struct mx_rx_ring *ring, uint16_t parts)
{
	while (parts > 0)
		mx_mr_release_pool(adapter->mrs, ring->settings.parts[--parts].pool);
	mx_strides_close(ring);
	ring->holds_pools = false;
}

static int
open_ring(struct mx_port *port, struct mx_rx_ring *ring, bool strip)
{
	int ret = prepare_extras(port, ring);
	uint16_t held = 0;

	while (ret == 0 && held < ring->settings.part_count) {
		ret = mx_mr_hold_pool(port->adapter->mrs, ring->settings.parts[held].pool);
		held += ret == 0;
	}
	if (ret == 0 && mx_rx_has_stride_buffers(&ring->settings))
		ret = mx_strides_open(port, ring);
	if (ret == 0)
		ret = mx_rx_families[ring->family]->create(port, ring, strip);
	if (ret < 0)
		release_pools(port->adapter, ring, held);
	return ret;
}

int
mx_ring_create(struct mx_port *port, const struct mx_rx_settings *settings,
	       const struct mx_placement *placement, uint16_t index, size_t extra, bool strip,
	       struct mx_rx_ring **created)
{
	const size_t size = mx_rx_families[port->family]->ring_size;
	const size_t mbufs_end = extra + settings->descs * sizeof(struct rte_mbuf *);
	struct mx_rx_ring *ring = mx_queue_alloc(
		port, size, mbufs_end + (mx_rx_has_chains(settings) ? settings->size : 0),
		placement->socket);
	int ret;

	if (ring == NULL)
		return -ENOMEM;
	*ring = (struct mx_rx_ring){
		/*
		 * In a stride buffer, each length is checked against the frame's strides instead.
		 */
		.longest = mx_rx_has_stride_buffers(settings)
				   ? UINT16_MAX
				   : RTE_MIN(settings->room, (uint32_t)UINT16_MAX),
		.prefetches = port->args.rx_prefetch &&
			      !mx_mr_is_device_pool(port->adapter->mrs, settings->pool),
		.null_key = port->limits.null_key,
		.mbufs = RTE_PTR_ADD(mx_queue_trailer(ring, size), extra),
		.unused = RTE_PTR_ADD(mx_queue_trailer(ring, size), mbufs_end),
		.settings = *settings,
		.holds_pools = true,
		.in_use = true,
		.family = port->family,
		.port_id = port->data->port_id,
		.index = index,
		.placement = *placement,
	};
	mx_keys_init(&ring->keys, port->adapter->mrs);
	ret = open_ring(port, ring, strip);
	if (ret < 0) {
		rte_free(ring);
		return ret;
	}
	ring->idle = (struct mx_idle){ring->cq.cqes, MX_NOT_IDLE};
	LIST_INSERT_HEAD(&port->adapter->rings, ring, link);
	*created = ring;
	return 0;
}

static int
close_ring(struct mx_port *port, struct mx_rx_ring *ring)
{
	const struct mx_rx_ops *ops = mx_rx_families[ring->family];
	const int ret = ops->destroy(port, ring);

	mlxring_srq_close(ring->list);
	ring->list = NULL;
	/*
	 * Even a ring that the adapter would not destroy frees its mbufs, provided that the device
	 * can no longer write to them: a group has no members left, and a private ring is reset
	 * here.
	 */
	if (!ring->holds_pools ||
	    (ret < 0 && ring->group == NULL && ops->set_ready(port, ring, NULL, false) < 0))
		return ret;
	mx_ring_empty(ring);
	/* The stride pool is about to be freed, so it must first be deregistered. */
	if (ring->strides != NULL && ring->strides->users == 1 &&
	    mx_mr_drop_pool(port->adapter->mrs, ring->strides->pool) < 0)
		return -EBUSY;
	release_pools(port->adapter, ring, ring->settings.part_count);
	return ret;
}

int
mx_rings_sweep(struct mx_port *port)
{
	struct mx_rx_ring *ring, *next;
	int result = 0;

	for (ring = LIST_FIRST(&port->adapter->rings); ring != NULL; ring = next) {
		const int ret = ring->in_use ? 0 : close_ring(port, ring);

		next = LIST_NEXT(ring, link);
		if (ring->port_id == port->data->port_id)
			result = mx_first_error(result, ret);
		if (!ring->in_use && ret == 0) {
			LIST_REMOVE(ring, link);
			rte_free(ring);
		}
	}
	return result;
}

void
mx_rings_forget_pool(struct mx_adapter *adapter, const struct rte_mempool *pool)
{
	struct mx_rx_ring *ring;

	LIST_FOREACH(ring, &adapter->rings, link)
		for (uint16_t i = 0; ring->holds_pools && i < ring->settings.part_count; i++)
			if (ring->settings.parts[i].pool == pool)
				release_pools(adapter, ring, ring->settings.part_count);
}
