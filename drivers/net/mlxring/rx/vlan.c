/* SPDX-License-Identifier: BSD-3-Clause */

/* Switches the VLAN offloads of a configured port. */

#include "log.h"
#include "port/port.h"

/* A queue that is not ready learns of its setting when it becomes so. */
static int
set_strip(struct mx_port *port, struct mx_rxq *rxq, uint64_t own, uint64_t refused)
{
	const uint64_t was_own = rxq->own_offloads, was_refused = rxq->refused_offloads;
	int ret = 0;

	pthread_mutex_lock(&port->adapter->lock);
	rxq->own_offloads = (was_own & ~RTE_ETH_RX_OFFLOAD_VLAN_STRIP) | own;
	rxq->refused_offloads = refused;
	if (rxq->path != MX_RX_STOPPED) {
		mx_rxq_choose_path(port, rxq);
		ret = port->family->rxq_strip_vlan(port, rxq, mx_rxq_strips_vlan(port, rxq));
	}
	if (ret < 0) {
		rxq->own_offloads = was_own;
		rxq->refused_offloads = was_refused;
	}
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

void
mx_vlan_strip_queue(struct rte_eth_dev *dev, uint16_t queue, int on)
{
	const uint64_t strip = RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	struct mx_port *port = mx_port_of(dev);

	if ((port->limits.rx_offloads & strip) == 0)
		MX_LOG(ERR, "%s: this adapter cannot strip VLAN tags; use rte_vlan_strip()",
		       dev->data->name);
	else if (dev->data->rx_queues[queue] != NULL)
		set_strip(port, dev->data->rx_queues[queue], on ? strip : 0, on ? 0 : strip);
}

int
mx_vlan_offload_set(struct rte_eth_dev *dev, int changed)
{
	struct mx_port *port = mx_port_of(dev);
	int ret = 0;

	for (uint16_t i = 0; ret == 0 && i < dev->data->nb_rx_queues; i++)
		if ((changed & RTE_ETH_VLAN_STRIP_MASK) != 0 && dev->data->rx_queues[i] != NULL)
			ret = set_strip(port, dev->data->rx_queues[i], 0, 0);
	return ret == 0 && (changed & RTE_ETH_VLAN_FILTER_MASK) != 0 ? mx_steer_update(port) : ret;
}
