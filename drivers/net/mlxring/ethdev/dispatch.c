/* SPDX-License-Identifier: BSD-3-Clause */

/* Which burst functions a port uses. */

#include <rte_string_fns.h>

#include "base/vector.h"
#include "queues.h"
#include "rx/status.h"
#include "tx/plan.h"

static bool
uses_vectors(const struct mx_port *port)
{
	return port->args.rx_vec_en && mx_vector_usable();
}

static mx_queue_count_t
rx_count(void *queue)
{
	return mx_rxq_count(queue);
}

void
mx_queues_install(struct rte_eth_dev *dev, const struct mx_family *family)
{
	dev->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_prepare = mx_tx_prepare;
	dev->rx_queue_count = rx_count;
	dev->rx_descriptor_status = mx_rxq_descriptor_status;
	dev->tx_descriptor_status = mx_tx_descriptor_status;
	if (family == NULL)
		return;
	dev->rx_pkt_burst = uses_vectors(mx_port_of(dev)) ? family->rx->vector : family->rx->scalar;
	dev->tx_pkt_burst = mx_vector_usable() ? family->tx->vector : family->tx->scalar;
}

int
mx_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode)
{
	const struct mx_rxq *rxq = dev->data->rx_queues[queue];
	const char *usual = uses_vectors(mx_port_of(dev)) ? MX_VECTOR_NAME : "Scalar";

	if (rxq == NULL || rxq->hairpin != NULL)
		return -EINVAL;
	rte_strlcpy(mode->info, mx_rx_is_striding(&rxq->settings) ? "Striding RQ" : usual,
		    sizeof(mode->info));
	return 0;
}

int
mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode)
{
	const struct mx_txq *txq = dev->data->tx_queues[queue];

	if (txq == NULL || txq->hairpin != NULL)
		return -EINVAL;
	rte_strlcpy(mode->info, mx_port_of(dev)->limits.multi_packet ? "Enhanced MPW" : "SEND",
		    sizeof(mode->info));
	return 0;
}
