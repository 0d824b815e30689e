/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The primary process's answers to its secondaries. They run on EAL's thread for messages, so none
 * may allocate from EAL, which would wait for replies that only this thread can receive.
 */

#include <errno.h>

#include "base/netdev.h"
#include "memory/keys.h"
#include "processes.h"
#include "stats.h"

static int
restart(struct rte_eth_dev *dev, enum mx_topic topic, uint16_t index)
{
	const struct rte_eth_dev_data *data = dev->data;
	const bool rx = topic == MX_ASK_RESTART_RX;
	void *queue = NULL;

	if (index < (rx ? data->nb_rx_queues : data->nb_tx_queues))
		queue = (rx ? data->rx_queues : data->tx_queues)[index];
	if (queue == NULL)
		return -EIO;
	return mx_try_restart(mx_port_of(dev), rx ? mx_rxq_restart : mx_txq_restart, queue);
}

static int
answer_locked(struct rte_eth_dev *dev, const struct mx_message *message)
{
	struct mx_port_stats *own = &mx_ethdev_of(dev)->stats;
	struct mx_stats stats = {0};

	switch (message->topic) {
	case MX_ASK_STATS:
		mx_stats_read(dev, &stats);
		own->answer = stats;
		return 0;
	case MX_ASK_XSTATS:
		return mx_xstats_get(dev, own->xstats_answer, MX_MAX_XSTATS);
	case MX_ASK_STATS_RESET:
		return mx_stats_reset(dev);
	case MX_ASK_XSTATS_RESET:
		return mx_xstats_reset(dev);
	default:
		return restart(dev, message->topic, message->index);
	}
}

int
mx_primary_answer(struct rte_eth_dev *dev, struct mx_message *message, int *fd)
{
	struct mx_key_request *request = MX_PAYLOAD(message, struct mx_key_request);
	struct mx_port *port = mx_port_of(dev);
	int ret;

	switch (message->topic) {
	case MX_ASK_ATTACH:
		port->shared.followed = true;
		*fd = port->adapter->context->cmd_fd;
		return 0;
	case MX_ASK_INDEX:
		*fd = mx_indexes[port->adapter->domain][message->index % MX_INDEX_KINDS].fd;
		return 0;
	case MX_ASK_KEY:
		return mx_mr_key(request->table, &request->data, &request->key) ? 0 : -EFAULT;
	case MX_ASK_DROP_POOL:
		return mx_mr_drop_pool(port->adapter->mrs, request->data.pool);
	case MX_ASK_LINK:
		return mx_link_read(dev);
	case MX_ASK_ETHTOOL:
		return mx_netdev_ethtool(port->ifindex, message->payload, NULL);
	default:
		/*
		 * The lock's holder may be allocating from EAL, and so waiting for this thread.
		 * Waiting here would deadlock, so the secondary is told to ask again.
		 */
		if (pthread_mutex_trylock(&port->adapter->lock) != 0)
			return -EAGAIN;
		ret = answer_locked(dev, message);
		pthread_mutex_unlock(&port->adapter->lock);
		return ret;
	}
}
