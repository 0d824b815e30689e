/* SPDX-License-Identifier: BSD-3-Clause */

/* Switches the VLAN offloads of a configured port. */

#include "queues.h"

/* If the adapter refuses, the queue's next burst restarts it with this setting. */
static void
force_strip(struct mx_rxq *rxq, enum mx_strip strip)
{
	if (mx_rxq_set_strip(rxq, strip) < 0)
		mx_rxq_restart_later(rxq);
}

void
mx_vlan_strip_queue(struct rte_eth_dev *dev, uint16_t queue, int on)
{
	struct mx_rxq *rxq = mx_rxq_of(dev, queue);
	struct mx_port *port = mx_port_of(dev);

	if ((port->limits.rx_offloads & RTE_ETH_RX_OFFLOAD_VLAN_STRIP) == 0) {
		MX_LOG(ERR, "%s: this adapter cannot strip VLAN tags; use rte_vlan_strip()",
		       dev->data->name);
	} else if (rxq != NULL && rxq->hairpin != NULL) {
		MX_LOG(ERR, "%s: hairpin queue %u strips no VLAN tags; use a rule with of_pop_vlan",
		       dev->data->name, queue);
	} else if (rxq != NULL) {
		/* ethdev has no way to report a failure here, so the setting has to take effect. */
		mx_lock(dev);
		force_strip(rxq, on ? MX_STRIP_ON : MX_STRIP_OFF);
		mx_unlock(dev);
	}
}

int
mx_vlan_offload_set(struct rte_eth_dev *dev, int changed)
{
	const bool strip_changed = (changed & RTE_ETH_VLAN_STRIP_MASK) != 0;
	enum mx_strip before[RTE_MAX_QUEUES_PER_PORT];
	uint16_t done = 0;
	int ret = 0;

	mx_lock(dev);
	for (; ret == 0 && strip_changed && done < dev->data->nb_rx_queues; done++) {
		struct mx_rxq *rxq = mx_rxq_of(dev, done);

		before[done] = rxq != NULL ? rxq->strip : MX_STRIP_AS_PORT;
		if (rxq != NULL)
			ret = mx_rxq_set_strip(rxq, MX_STRIP_AS_PORT);
	}
	if (ret == 0 && (changed & RTE_ETH_VLAN_FILTER_MASK) != 0)
		ret = mx_steer_update(mx_steering_of(dev));
	/* ethdev restores the port's setting only after this call, but the undo below reads it. */
	if (ret < 0 && strip_changed)
		dev->data->dev_conf.rxmode.offloads ^= RTE_ETH_RX_OFFLOAD_VLAN_STRIP;
	while (ret < 0 && done-- > 0)
		if (mx_rxq_of(dev, done) != NULL)
			force_strip(mx_rxq_of(dev, done), before[done]);
	mx_unlock(dev);
	return ret;
}
