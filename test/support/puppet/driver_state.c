/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Failures without the model's help, for net_mlxring only. The driver has no test mode, so these
 * commands reach into its structs.
 */

#include "ethdev/ethdev.h"
#include "mlx5/rx.h"
#include "mlx5/tx.h"
#include "puppet.h"
#include "rx/strides.h"

/* A key's last byte is a tag that the adapter compares, so the result names no other region. */
#define SPOIL RTE_BE32(0x55)

static struct mx_rx_ring *
ring_of(uint16_t port, uint16_t queue)
{
	const struct mx_rxq *rxq = rte_eth_devices[port].data->rx_queues[queue];

	return rxq->ring;
}

/*
 * Of a private queue's newest WQE, which the adapter is least likely to have fetched. A refill
 * writes only addresses, so the key is still wrong on the next lap.
 */
COMMAND(spoil_rx_key)
{
	struct mx_rx_ring *ring = ring_of(port, queue);
	const bool striding = mx_rx_has_stride_buffers(&ring->settings);
	const uint32_t wqes = ring->settings.size >> ring->settings.log_strides;
	const uint32_t next = striding ? ring->strides->wqe : ring->head - ring->origin;

	/* A striding WQE has a header before its data segment. */
	ring->wqes[((next - 1) & (wqes - 1)) * ring->wqe_segs + striding].lkey ^= SPOIL;
	return json_integer(0);
}

/* A plain ring keeps its keys through a recovery, too. */
COMMAND(mend_rx_keys)
{
	struct mx_rx_ring *ring = ring_of(port, queue);

	for (uint32_t i = 0; !mx_rx_is_striding(&ring->settings) && i < ring->settings.size; i++)
		ring->wqes[i * ring->wqe_segs].lkey = ring->keys.current.lkey;
	return json_integer(0);
}

/* Of the memory that the queue last sent from. A second call mends it. */
COMMAND(spoil_tx_key)
{
	struct mx_txq *txq = rte_eth_devices[port].data->tx_queues[queue];

	txq->keys.current.lkey ^= SPOIL;
	return json_integer(0);
}

/*
 * Polls a striding queue without compression until it is empty, and answers null, or until it has
 * failed. It then answers with the strides of the error completion, and those left in its WQE.
 */
COMMAND(error_strides)
{
	const struct mx_rx_ring *ring = ring_of(port, queue);
	struct rte_mbuf *mbuf;

	while (ring->path != MX_RX_FAILED && rte_eth_rx_burst(port, queue, &mbuf, 1) > 0)
		rte_pktmbuf_free(mbuf);
	if (ring->path != MX_RX_FAILED)
		return json_null();
	return json_pack("[ii]",
			 rte_be_to_cpu_32(mx5_cqe_at(&ring->cq, ring->tail)->byte_count) >> 16 &
				 0x3fff,
			 (1u << ring->settings.log_strides) - ring->strides->used);
}

/* Whether a compressed block waits in an mlx5 queue's CQ. */
COMMAND(block_waits)
{
	const struct mx_rx_ring *ring = ring_of(port, queue);

	for (uint32_t index = ring->tail; index != ring->head; index++) {
		uint8_t validity, op_own;

		if (!mx5_look_at(&ring->cq, index, &validity, &op_own, ring->settings.enhanced))
			break;
		if (mx5_is_compressed(op_own))
			return json_true();
	}
	return json_false();
}

/* Whether bursts prefetch frames, which no model sees. */
COMMAND(prefetches)
{
	return json_boolean(ring_of(port, queue)->prefetches);
}

/* Leaves a private queue as an impossible completion does. */
COMMAND(lose_track)
{
	struct mx_rx_ring *ring = ring_of(port, queue);

	ring->lost_track = true;
	ring->path = MX_RX_FAILED;
	return json_integer(0);
}

COMMAND(query_fails_with_eio)
{
	struct ibv_context *context = mx_port_of(&rte_eth_devices[port])->adapter->context;
	struct ibv_device_attr attr;

	return json_boolean(ibv_query_device(context, &attr) == EIO);
}

/* Takes the adapter's lock as a long control call would, or gives it back. */
COMMAND(lock_adapter)
{
	(get_number(request, "on", 1) ? mx_lock : mx_unlock)(&rte_eth_devices[port]);
	return json_integer(0);
}

/* Whether a barrier would follow an mlx5 doorbell for this many packets, which no model sees. */
COMMAND(doorbell_flushes)
{
	struct mx5_txq copy = *(struct mx5_txq *)rte_eth_devices[port].data->tx_queues[queue];

	copy.base.stats.total.packets += get_number(request, "packets", 0);
	return json_boolean(mx5_doorbell_needs_flush(&copy));
}
