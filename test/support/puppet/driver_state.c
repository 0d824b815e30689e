/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Failures without the model's help, for net_mlxring only. The driver has no test mode, so these
 * commands reach into its structs.
 */

#include "mlx5/rx.h"
#include "port/port.h"
#include "puppet.h"
#include "rx/strides.h"

/* A key's last byte is a tag that the adapter compares, so the result names no other region. */
#define SPOIL RTE_BE32(0x55)

static struct mx_rxq *
rxq_of(uint16_t port, uint16_t queue)
{
	return rte_eth_devices[port].data->rx_queues[queue];
}

/*
 * Of a private queue's newest WQE, which the adapter is least likely to have fetched. A refill
 * writes only addresses, so the key is still wrong on the next lap.
 */
COMMAND(spoil_rx_key)
{
	struct mx_rxq *rxq = rxq_of(port, queue);
	const bool striding = mx_rxq_is_striding(rxq);
	const uint32_t wqes = rxq->settings.size >> rxq->settings.log_strides;
	const uint32_t next = striding ? rxq->strides->wqe : rxq->head - rxq->origin;

	/* A striding WQE has a header before its data segment. */
	rxq->wqes[((next - 1) & (wqes - 1)) * rxq->wqe_segs + striding].lkey ^= SPOIL;
	return json_integer(0);
}

/* A plain ring keeps its keys through a recovery, too. */
COMMAND(mend_rx_keys)
{
	struct mx_rxq *rxq = rxq_of(port, queue);

	for (uint32_t i = 0; !mx_rxq_is_striding(rxq) && i < rxq->settings.size; i++)
		rxq->wqes[i * rxq->wqe_segs].lkey = rxq->keys.current.lkey;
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
	const struct mx_rxq *rxq = rxq_of(port, queue);
	struct rte_mbuf *mbuf;

	while (rxq->path != MX_RX_FAILED && rte_eth_rx_burst(port, queue, &mbuf, 1) > 0)
		rte_pktmbuf_free(mbuf);
	if (rxq->path != MX_RX_FAILED)
		return json_null();
	return json_pack("[ii]",
			 rte_be_to_cpu_32(mx5_cqe_at(&rxq->cq, rxq->tail)->byte_count) >> 16 &
				 0x3fff,
			 (1u << rxq->settings.log_strides) - rxq->strides->used);
}

/* Whether a compressed block waits in an mlx5 queue's CQ. */
COMMAND(block_waits)
{
	const struct mx_rxq *rxq = rxq_of(port, queue);

	for (uint32_t index = rxq->tail; index != rxq->head; index++) {
		const uint8_t op_own = mx5_cqe_op_own(mx5_cqe_at(&rxq->cq, index));

		if (!mx5_cqe_is_ready(&rxq->cq, index, op_own))
			break;
		if ((op_own & MX5_CQE_FORMAT_MASK) == MX5_CQE_COMPRESSED)
			return json_true();
	}
	return json_false();
}

/* Leaves a private queue as an impossible completion does. */
COMMAND(lose_track)
{
	struct mx_rxq *rxq = rxq_of(port, queue);

	rxq->lost_track = true;
	rxq->path = MX_RX_FAILED;
	return json_integer(0);
}

COMMAND(query_fails_with_eio)
{
	struct ibv_context *context = mx_port_of(&rte_eth_devices[port])->adapter->context;
	struct ibv_device_attr attr;

	return json_boolean(ibv_query_device(context, &attr) == EIO);
}
