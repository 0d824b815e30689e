/* SPDX-License-Identifier: BSD-3-Clause */

/* Switches the VLAN offloads of a configured port. */

#include "log.h"
#include "port/port.h"

/* A queue that is not ready, or has failed, learns of its setting when it becomes ready. */
static int
set_strip(struct mx_port *port, struct mx_rxq *rxq, enum mx_strip strip)
{
	rxq->strip = strip;
	if (rxq->path == MX_RX_STOPPED)
		return 0;
	mx_rxq_choose_path(port, rxq);
	if (rxq->group != NULL ? mx_member_slot(rxq)->failed : mx_rxq_path(rxq) == MX_RX_FAILED)
		return 0;
	return port->family->rxq_strip_vlan(port, rxq, mx_rxq_strips_vlan(port, rxq));
}

/* If the adapter refuses, the queue's next burst restarts it with this setting. */
static void
force_strip(struct mx_port *port, struct mx_rxq *rxq, enum mx_strip strip)
{
	if (set_strip(port, rxq, strip) < 0)
		mx_rxq_restart_later(rxq);
}

void
mx_vlan_strip_queue(struct rte_eth_dev *dev, uint16_t queue, int on)
{
	struct mx_rxq *rxq = dev->data->rx_queues[queue];
	struct mx_port *port = mx_port_of(dev);

	if ((port->limits.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) == 0) {
		MX_LOG(ERR, "%s: this adapter cannot strip VLAN tags; use rte_vlan_strip()",
		       dev->data->name);
	} else if (rxq != NULL) {
		/* ethdev has no way to report a failure here, so the setting has to take effect. */
		pthread_mutex_lock(&port->adapter->lock);
		force_strip(port, rxq, on ? MX_STRIP_ON : MX_STRIP_OFF);
		pthread_mutex_unlock(&port->adapter->lock);
	}
}

int
mx_vlan_offload_set(struct rte_eth_dev *dev, int changed)
{
	const bool strip_changed = (changed & RTE_ETH_VLAN_STRIP_MASK) != 0;
	struct mx_rxq **queues = (struct mx_rxq **)dev->data->rx_queues;
	enum mx_strip before[RTE_MAX_QUEUES_PER_PORT];
	struct mx_port *port = mx_port_of(dev);
	uint16_t done = 0;
	int ret = 0;

	pthread_mutex_lock(&port->adapter->lock);
	for (; ret == 0 && strip_changed && done < dev->data->nb_rx_queues; done++) {
		before[done] = queues[done] != NULL ? queues[done]->strip : MX_STRIP_AS_PORT;
		if (queues[done] != NULL)
			ret = set_strip(port, queues[done], MX_STRIP_AS_PORT);
	}
	if (ret == 0 && (changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		ret = mx_steer_update(port);
	/* ethdev takes the port's setting back only after this call, and the queues need it now. */
	if (ret < 0 && strip_changed)
		dev->data->dev_conf.rxmode.offloads ^= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	while (ret < 0 && done-- > 0)
		if (queues[done] != NULL)
			force_strip(port, queues[done], before[done]);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}
