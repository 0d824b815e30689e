/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port's hairpin queues. In ethdev's arrays, each is an ordinary queue that never starts and that
 * points to its struct mx_hairpin. So a burst on one moves nothing, and its counters stay 0.
 */

#ifndef MX_ETHDEV_HAIRPIN_H
#define MX_ETHDEV_HAIRPIN_H

#include "ethdev.h"
#include "queue/hairpin.h"
#include "tx/txq.h"

/* hairpin.c: ethdev's operations, and then steps for callers that hold the adapter's lock. */
int mx_hairpin_caps(struct rte_eth_dev *dev, struct rte_eth_hairpin_cap *caps);
int mx_hairpin_rx_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs,
			const struct rte_eth_hairpin_conf *conf);
int mx_hairpin_tx_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs,
			const struct rte_eth_hairpin_conf *conf);
int mx_hairpin_peer_ports(struct rte_eth_dev *dev, uint16_t *ports, size_t room, uint32_t sends);
/* Takes the hairpin part from a queue that is being released, if it has one. */
void mx_hairpin_release(struct rte_eth_dev *dev, struct mx_hairpin **part);
int mx_hairpin_check_mtu(const struct mx_hairpin *queue, uint16_t mtu);
int mx_hairpin_create(struct mx_hairpin *queue);
/* Destroys the objects of the port's hairpin queues, and of the adapter's released ones. */
int mx_hairpins_destroy(struct rte_eth_dev *dev);
/* The same, after the queues' release. Leaves further tries to the adapter's other ports. */
int mx_hairpins_close(struct rte_eth_dev *dev);

/* hairpin_pairs.c. These two are for a port whose hairpin queues all have their objects. */
/* Lets the queues be bound, and binds those that are not left to the application. */
int mx_pairs_start(struct rte_eth_dev *dev);
/* Unbinds every pair that has a queue in this port. Accepts a port that has not started. */
void mx_pairs_stop(struct rte_eth_dev *dev);
int mx_hairpin_bind(struct rte_eth_dev *dev, uint16_t rx_port);
int mx_hairpin_unbind(struct rte_eth_dev *dev, uint16_t rx_port);
int mx_hairpin_peer_update(struct rte_eth_dev *dev, uint16_t index,
			   struct rte_hairpin_peer_info *asker,
			   struct rte_hairpin_peer_info *answer, uint32_t asker_sends);
int mx_hairpin_peer_bind(struct rte_eth_dev *dev, uint16_t index,
			 struct rte_hairpin_peer_info *peer, uint32_t sends);
int mx_hairpin_peer_unbind(struct rte_eth_dev *dev, uint16_t index, uint32_t sends);
/* Fails unless a port of this driver has that id. */
int mx_hairpin_check_peer(const struct rte_eth_dev *dev, uint16_t port_id);

static inline uint16_t
mx_queue_total(const struct rte_eth_dev_data *data, bool sends)
{
	return sends ? data->nb_tx_queues : data->nb_rx_queues;
}

/* NULL for any other queue. Those can be replaced while the port runs, so this reads none. */
static inline struct mx_hairpin *
mx_hairpin_of(const struct rte_eth_dev_data *data, bool sends, uint16_t index)
{
	const uint8_t *states = sends ? data->tx_queue_state : data->rx_queue_state;

	if (index >= mx_queue_total(data, sends) || states[index] != RTE_ETH_QUEUE_STATE_HAIRPIN)
		return NULL;
	return sends ? ((struct mx_txq *)data->tx_queues[index])->hairpin
		     : ((struct mx_rxq *)data->rx_queues[index])->hairpin;
}

/* Visits a port's hairpin queues of one direction. */
#define MX_HAIRPIN_FOREACH(queue, data, sends)                                    \
	for (uint16_t index_ = 0; index_ < mx_queue_total(data, sends); index_++) \
		if (((queue) = mx_hairpin_of(data, sends, index_)) != NULL)

static inline const struct mx_hairpin_ops *
mx_hairpin_ops_of(const struct mx_port *port)
{
	return port->adapter->family->hairpin;
}

#endif
