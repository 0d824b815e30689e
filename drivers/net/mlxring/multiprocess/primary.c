/* SPDX-License-Identifier: BSD-3-Clause */

/* What the primary process tells its secondaries, and its answers to their requests. */

#include <errno.h>

#include "ipc.h"

static void
note_segment(void *outside, const struct mlxring_segment_info *segment,
	     const struct mlxring_buf_info *buf __rte_unused)
{
	*(bool *)outside |= segment->memzone == NULL;
}

/* A policy that can fall back counts too, since a queue may be set up while the port runs. */
static bool
has_private_rings(const struct mx_adapter *adapter)
{
	bool outside = false;

	for (int kind = 0; kind < MLXRING_KINDS; kind++)
		outside |= adapter->policies[kind] > MLXRING_POLICY_CONTIG;
	mlxring_heap_walk(adapter->heap, note_segment, &outside);
	return outside;
}

void
mx_primary_announce(struct mx_port *port, bool running)
{
	port->shared.private_rings = has_private_rings(port->adapter);
	port->shared.running = running;
	mx_ipc_tell(port, MX_TELL_CHANGED);
}

/*
 * Whoever holds the adapter's lock may be allocating memory, which waits for replies that only
 * this thread can receive. So the secondary has to ask again.
 */
static int
count(struct rte_eth_dev *dev, enum mx_topic topic)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_stats stats = {0};
	int ret;

	if (pthread_mutex_trylock(&port->adapter->lock) != 0)
		return -EAGAIN;
	if (topic == MX_ASK_STATS) {
		ret = mx_stats_read(dev, &stats);
		port->shared.stats = stats;
	} else if (topic == MX_ASK_XSTATS) {
		ret = mx_xstats_get(dev, port->shared.xstats, MX_MAX_XSTATS);
	} else {
		ret = topic == MX_ASK_STATS_RESET ? mx_stats_reset(dev) : mx_xstats_reset(dev);
	}
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

int
mx_primary_answer(struct mx_port *port, struct mx_message *message, int *fd)
{
	struct rte_eth_dev *dev = &rte_eth_devices[port->data->port_id];

	switch (message->topic) {
	case MX_ASK_ATTACH:
		port->shared.followed = true;
		*fd = port->adapter->context->cmd_fd;
		return 0;
	case MX_ASK_INDEX:
		*fd = mx_indexes[port->adapter->domain][message->queue % MX_INDEX_KINDS].fd;
		return 0;
	case MX_ASK_KEY:
		return mx_mr_key(message->table, &message->data, &message->key) ? 0 : -EFAULT;
	case MX_ASK_DROP_POOL:
		mx_mr_drop_pool(port->adapter->mrs, message->data.pool);
		return 0;
	case MX_ASK_RESTART_RX:
	case MX_ASK_RESTART_TX:
		return mx_restart_queue(message->port_id, message->topic == MX_ASK_RESTART_RX,
					message->queue);
	case MX_ASK_LINK:
		return mx_link_read(dev);
	case MX_ASK_FLOW_CTRL:
		return mx_flow_ctrl_get(dev, &message->flow_ctrl);
	default:
		return count(dev, message->topic);
	}
}
