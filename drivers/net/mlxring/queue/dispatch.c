/* SPDX-License-Identifier: BSD-3-Clause */

/* Which burst functions a port uses, and where they find its doorbell. */

#include <unistd.h>

#include <rte_string_fns.h>

#include "port/port.h"
#include "rx/strides.h"
#include "tx/plan.h"
#include "vector.h"

volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

void
mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page)
{
	mx_doorbells[port->data->port_id] = doorbell;
	port->queues.doorbell_page = page;
	port->queues.doorbell_offset = (uintptr_t)doorbell % getpagesize();
}

static bool
uses_vectors(const struct mx_port *port)
{
	return port->args.rx_vec_en && mx_vector_usable();
}

void
mx_queues_install(struct rte_eth_dev *dev, const struct mx_family *family)
{
	dev->rx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_burst = rte_eth_pkt_burst_dummy;
	dev->tx_pkt_prepare = mx_tx_prepare;
	dev->rx_queue_count = mx_rx_count;
	dev->rx_descriptor_status = mx_rx_descriptor_status;
	dev->tx_descriptor_status = mx_tx_descriptor_status;
	if (family == NULL)
		return;
	dev->rx_pkt_burst = uses_vectors(mx_port_of(dev)) ? family->rx_vector : family->rx_scalar;
	dev->tx_pkt_burst = mx_vector_usable() ? family->tx_vector : family->tx_scalar;
}

int
mx_rx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode)
{
	const struct mx_rxq *rxq = dev->data->rx_queues[queue];
	const char *usual = uses_vectors(mx_port_of(dev)) ? MX_VECTOR_NAME : "Scalar";

	if (rxq == NULL)
		return -EINVAL;
	rte_strlcpy(mode->info, mx_rxq_is_striding(rxq) ? "Striding RQ" : usual,
		    sizeof(mode->info));
	return 0;
}

int
mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue, struct rte_eth_burst_mode *mode)
{
	if (dev->data->tx_queues[queue] == NULL)
		return -EINVAL;
	rte_strlcpy(mode->info, mx_port_of(dev)->limits.multi_packet ? "Enhanced MPW" : "SEND",
		    sizeof(mode->info));
	return 0;
}
