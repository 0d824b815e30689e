/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets hairpin queues up, gives them device objects, and releases them. */

#include <errno.h>

#include <rte_malloc.h>

#include "hairpin.h"

/* These two are net_mlx5's. As there, the number of descriptors has no effect. */
#define USUAL_LOG_BYTES 16
#define MAX_DESCS 8192
/* By net_mlx5's guide, a frame can fill no more than this part of the buffer. */
#define FRAMES_PER_BUFFER 4

int
mx_hairpin_caps(struct rte_eth_dev *dev, struct rte_eth_hairpin_cap *caps)
{
	const struct mx_hairpin_limits *limits = &mx_port_of(dev)->limits.hairpin;

	if (limits->queues == 0)
		return -ENOTSUP;
	caps->max_nb_queues = limits->queues;
	caps->max_rx_2_tx = caps->max_tx_2_rx = 1;
	caps->max_nb_desc = MAX_DESCS;
	caps->rx_cap.locked_device_memory = limits->locks_buffers;
	caps->tx_cap.rte_memory = limits->has_host_rings;
	return 0;
}

/* Returns the logarithm of a buffer's size, or a negative errno. */
static int
choose_size(const struct mx_port *port)
{
	const struct mx_hairpin_limits *limits = &port->limits.hairpin;
	const uint16_t given = port->args.hp_buf_log_sz;

	if (given == MX_UNSET)
		return RTE_MAX(RTE_MIN(USUAL_LOG_BYTES, limits->log_max_bytes),
			       limits->log_min_bytes);
	if (given >= limits->log_min_bytes && given <= limits->log_max_bytes)
		return given;
	return MX_FAIL(ERANGE,
		       "%s: this adapter has no hairpin buffers of the size of hp_buf_log_sz; give "
		       "%u to %u",
		       port->data->name, limits->log_min_bytes, limits->log_max_bytes);
}

/* Another port may be probed or configured later, so binding checks the rest. */
static int
check_conf(const struct rte_eth_dev *dev, bool sends, const struct rte_eth_hairpin_conf *conf)
{
	const struct rte_eth_hairpin_peer *peer = &conf->peers[0];

	if (peer->port == dev->data->port_id && peer->queue >= mx_queue_total(dev->data, !sends))
		return MX_FAIL(EINVAL,
			       "%s: a hairpin queue's peer is %cx queue %u, which the port lacks; "
			       "configure more queues",
			       dev->data->name, sends ? 'R' : 'T', peer->queue);
	if (peer->port == dev->data->port_id)
		return 0;
	if (!conf->manual_bind || !conf->tx_explicit)
		return MX_FAIL(
			EINVAL,
			"%s: a hairpin queue whose peer is in another port needs manual_bind "
			"and tx_explicit; set both (testpmd: --hairpin-mode=0x12)",
			dev->data->name);
	if (peer->port < RTE_MAX_ETHPORTS && !rte_eth_dev_is_valid_port(peer->port))
		return 0;
	return mx_hairpin_check_peer(dev, peer->port);
}

static int
new_hairpin(struct rte_eth_dev *dev, bool sends, uint16_t index,
	    const struct rte_eth_hairpin_conf *conf, struct mx_hairpin **made)
{
	struct mx_port *port = mx_port_of(dev);
	const int ret = check_conf(dev, sends, conf);
	const int log_bytes = ret < 0 ? ret : choose_size(port);
	struct mx_hairpin *queue;

	if (log_bytes < 0)
		return log_bytes;
	queue = mx_queue_alloc(port, mx_hairpin_ops_of(port)->size, 0, SOCKET_ID_ANY);
	if (queue == NULL)
		return -ENOMEM;
	*queue = (struct mx_hairpin){
		.end = {.self = {dev->data->port_id, index},
			.peer = conf->peers[0],
			.card = port->adapter->card,
			.log_bytes = log_bytes,
			.is_manual = conf->manual_bind,
			.is_explicit = conf->tx_explicit},
		.port = port,
		.placement.socket = dev->data->numa_node,
		.sends = sends,
		.wishes_memory = conf->use_locked_device_memory || conf->use_rte_memory,
		.insists = conf->force_memory,
	};
	snprintf(queue->placement.owner, sizeof(queue->placement.owner), "port %u %cxq %u",
		 dev->data->port_id, sends ? 't' : 'r', index);
	*made = queue;
	return 0;
}

int
mx_hairpin_rx_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs __rte_unused,
		    const struct rte_eth_hairpin_conf *conf)
{
	struct mx_ethdev *eth = mx_ethdev_of(dev);
	struct mx_hairpin *queue;
	struct mx_rxq *rxq;
	const int ret = new_hairpin(dev, false, index, conf, &queue);

	if (ret < 0)
		return ret;
	rxq = mx_queue_alloc(&eth->port, sizeof(*rxq), 0, SOCKET_ID_ANY);
	if (rxq == NULL) {
		rte_free(queue);
		return -ENOMEM;
	}
	/* rte_eth_rx_queue_count() divides by the size. */
	*rxq = (struct mx_rxq){.ring = &eth->rx.no_ring,
			       .rx = &eth->rx,
			       .index = index,
			       .settings.size = 1,
			       .hairpin = queue};
	mx_lock(dev);
	dev->data->rx_queues[index] = rxq;
	mx_steer_note_hairpin(&eth->steering, index, true);
	mx_unlock(dev);
	return 0;
}

int
mx_hairpin_tx_setup(struct rte_eth_dev *dev, uint16_t index, uint16_t descs __rte_unused,
		    const struct rte_eth_hairpin_conf *conf)
{
	struct mx_hairpin *queue;
	struct mx_txq *txq;
	const int ret = new_hairpin(dev, true, index, conf, &queue);

	if (ret < 0)
		return ret;
	txq = mx_txq_setup(mx_port_of(dev), index, 0, SOCKET_ID_ANY, &(struct rte_eth_txconf){0});
	if (txq == NULL) {
		rte_free(queue);
		return -ENOMEM;
	}
	txq->hairpin = queue;
	mx_lock(dev);
	dev->data->tx_queues[index] = txq;
	mx_unlock(dev);
	return 0;
}

int
mx_hairpin_peer_ports(struct rte_eth_dev *dev, uint16_t *ports, size_t room, uint32_t sends)
{
	bool is_peer[RTE_MAX_ETHPORTS] = {0};
	const struct mx_hairpin *queue;
	size_t count = 0;

	MX_HAIRPIN_FOREACH(queue, dev->data, sends != 0)
		is_peer[queue->end.peer.port] = true;
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++) {
		if (is_peer[id] && count == room)
			return -E2BIG;
		if (is_peer[id])
			ports[count++] = id;
	}
	return count;
}

void
mx_hairpin_release(struct rte_eth_dev *dev, struct mx_hairpin **part)
{
	struct mx_adapter *adapter = mx_port_of(dev)->adapter;
	struct mx_hairpin *queue = *part;
	uint8_t *states;

	if (queue == NULL)
		return;
	*part = NULL;
	/* ethdev would go on taking the next queue at this index for a hairpin queue. */
	states = queue->sends ? dev->data->tx_queue_state : dev->data->rx_queue_state;
	states[queue->end.self.queue] = RTE_ETH_QUEUE_STATE_STOPPED;
	if (!queue->sends)
		mx_steer_note_hairpin(mx_steering_of(dev), queue->end.self.queue, false);
	if (adapter->family->hairpin->destroy(adapter, queue) == 0)
		rte_free(queue);
	else
		LIST_INSERT_HEAD(&adapter->released_hairpins, queue, released);
}

int
mx_hairpin_check_mtu(const struct mx_hairpin *queue, uint16_t mtu)
{
	const unsigned int frame = mtu + RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN;
	const unsigned int needed = rte_log2_u32(frame * FRAMES_PER_BUFFER);

	if (needed <= queue->end.log_bytes)
		return 0;
	return MX_FAIL(EINVAL,
		       "%s: frames of MTU %u are too long for its hairpin buffers; lower the MTU, "
		       "or give hp_buf_log_sz=%u",
		       queue->port->data->name, mtu, needed);
}

int
mx_hairpin_create(struct mx_hairpin *queue)
{
	const struct mx_port *port = queue->port;
	const char *wish = queue->sends ? "host memory" : "locked memory";
	int ret = queue->sends ? 0 : mx_hairpin_check_mtu(queue, port->data->mtu);

	if (ret < 0)
		return ret;
	queue->is_ready = false;
	ret = mx_hairpin_ops_of(port)->create(queue, queue->wishes_memory);
	if (ret == 0 || !queue->wishes_memory)
		return ret;
	if (queue->insists)
		return MX_FAIL(
			-ret,
			"%s gets no %s; lower hp_buf_log_sz, or clear the queue's force_memory",
			queue->placement.owner, wish);
	MX_LOG(WARNING, "%s gets no %s, and uses the adapter's common memory",
	       queue->placement.owner, wish);
	return mx_hairpin_ops_of(port)->create(queue, false);
}

/* Fails only for a queue of this port. */
static int
free_released(struct mx_port *port)
{
	struct mx_hairpin *queue, *next;
	int result = 0;

	for (queue = LIST_FIRST(&port->adapter->released_hairpins); queue != NULL; queue = next) {
		const int ret = mx_hairpin_ops_of(port)->destroy(port->adapter, queue);

		next = LIST_NEXT(queue, released);
		if (queue->port == port)
			result = mx_first_error(result, ret);
		if (ret == 0) {
			LIST_REMOVE(queue, released);
			rte_free(queue);
		}
	}
	return result;
}

int
mx_hairpins_destroy(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	struct mx_hairpin *queue;
	int ret = free_released(port);

	for (int sends = 0; sends <= 1; sends++)
		MX_HAIRPIN_FOREACH(queue, dev->data, sends)
			ret = mx_first_error(
				ret, mx_hairpin_ops_of(port)->destroy(port->adapter, queue));
	return ret;
}

/* The kernel destroys all objects after the adapter's last port. */
int
mx_hairpins_close(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	const int ret = free_released(port);
	struct mx_hairpin *queue, *next;

	for (queue = LIST_FIRST(&port->adapter->released_hairpins); queue != NULL; queue = next) {
		next = LIST_NEXT(queue, released);
		if (queue->port == port)
			queue->port = NULL;
		if (LIST_EMPTY(&port->adapter->probed)) {
			LIST_REMOVE(queue, released);
			rte_free(queue);
		}
	}
	return ret;
}
