/* SPDX-License-Identifier: BSD-3-Clause */

/* A port as a secondary process has it: the primary's queues, and a doorbell mapping of its own. */

#include <errno.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <unistd.h>

#include "device/clock.h"
#include "memory/keys.h"
#include "processes.h"
#include "queues.h"
#include "tx/senders.h"

static struct attachment {
	bool attached;
	uint16_t adapter;
	int fd;
	void *page; /* NULL until the port first runs */
	void *clock_page; /* NULL if the port has none */
} attachments[RTE_MAX_ETHPORTS];
/*
 * EAL's message thread takes this lock, and also receives the primary's replies. So a holder that
 * sent the primary a request would deadlock.
 */
static pthread_mutex_t attachments_lock = PTHREAD_MUTEX_INITIALIZER;

/* Only the process that frees a pool gets this callback, so a secondary tells the primary. */
static void
on_pool_event(enum rte_mempool_event event, struct rte_mempool *pool, void *dev)
{
	const struct rte_eth_dev_data *data = ((struct rte_eth_dev *)dev)->data;
	const bool in_use = mx_pool_sample(pool) != NULL && !rte_mempool_full(pool);
	struct mx_message message = {.topic = MX_ASK_DROP_POOL, .port_id = data->port_id};
	bool waited = false;

	if (event != RTE_MEMPOOL_EVENT_DESTROY)
		return;
	for (uint16_t i = 0; in_use && mx_port_of(dev)->shared.running && i < data->nb_tx_queues;
	     i++)
		if (data->tx_queues[i] != NULL)
			mx_txq_forget_pool(data->tx_queues[i], pool, &waited);
	MX_PAYLOAD(&message, struct mx_key_request)->data.pool = pool;
	mx_ipc_ask(&message, NULL);
}

/*
 * Closes an adapter's indexes of keys, unless another attached port uses them. The caller holds
 * attachments_lock.
 */
static void
put_indexes(uint16_t adapter)
{
	for (size_t id = 0; id < RTE_DIM(attachments); id++)
		if (attachments[id].attached && attachments[id].adapter == adapter)
			return;
	for (int kind = 0; kind < MX_INDEX_KINDS; kind++)
		mx_index_close(&mx_indexes[adapter][kind]);
}

static int
get_index(const struct mx_port *port, enum mx_index_kind kind)
{
	struct mx_message message = {
		.topic = MX_ASK_INDEX, .port_id = port->data->port_id, .index = kind};
	struct mx_index *index = &mx_indexes[port->shared.domain][kind];
	int fd = -1, ret;

	if (index->ranges != NULL)
		return 0;
	ret = mx_ipc_ask(&message, &fd);
	return ret < 0 ? ret : mx_index_attach(index, fd);
}

static int
reach_clock(const struct mx_port *port)
{
	struct attachment *own = &attachments[port->data->port_id];
	const struct mx_clock *clock = &port->limits.clock;
	void *page;

	if (clock->page == 0)
		return 0;
	page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, own->fd, clock->page);
	if (page == MAP_FAILED)
		return -errno;
	own->clock_page = page;
	mx_clocks[port->data->port_id] = RTE_PTR_ADD(page, clock->offset);
	return 0;
}

/* A started port has one unless all its Tx queues are hairpin queues. */
static bool
has_doorbell(const struct mx_port *port)
{
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		if (port->data->tx_queue_state[i] != RTE_ETH_QUEUE_STATE_HAIRPIN)
			return true;
	return false;
}

/* Maps the port's send doorbell. Once is enough, since it stays the same until the port closes. */
static int
reach_rings(const struct mx_port *port)
{
	struct attachment *own = &attachments[port->data->port_id];
	void *page;

	if (port->shared.private_rings)
		return MX_FAIL(ENOTSUP,
			       "%s: its rings can lie outside EAL's memory, so a secondary process "
			       "moves no packets; give the primary alloc=eal, huge or contig",
			       port->data->name);
	if (own->page != NULL || !has_doorbell(port))
		return 0;
	page = mmap(NULL, getpagesize(), PROT_WRITE, MAP_SHARED, own->fd,
		    port->shared.doorbell_page);
	if (page == MAP_FAILED)
		return mx_verbs_failed(port->data->name, "map the doorbell in a secondary process");
	own->page = page;
	mx_doorbells[port->data->port_id] = RTE_PTR_ADD(page, port->shared.doorbell_offset);
	return 0;
}

/* From DPDK 25.11 on, ethdev calls these two operations without a check for NULL. */
static mx_queue_count_t
no_count(void *queue __rte_unused)
{
	return -ENOTSUP;
}

static int
no_status(void *queue __rte_unused, uint16_t offset __rte_unused)
{
	return -ENOTSUP;
}

bool
mx_secondary_reaches_rings(uint16_t port_id)
{
	return rte_eth_devices[port_id].rx_queue_count != no_count;
}

/* ethdev updates its fast-path table only in the process that starts a port. */
void
mx_secondary_follow(struct rte_eth_dev *dev)
{
	static void *no_queues[RTE_MAX_QUEUES_PER_PORT];
	const size_t id = dev - rte_eth_devices;
	struct rte_eth_fp_ops *ops = &rte_eth_fp_ops[id];

	pthread_mutex_lock(&attachments_lock);
	if (attachments[id].attached) {
		const struct mx_port *port = mx_port_of(dev);
		bool usable = port->shared.running && reach_rings(port) == 0;

		mx_queues_install(dev, usable ? &mx_families[port->family] : NULL);
		if (usable) {
			mx_secondary_bursts[id] = dev->tx_pkt_burst;
			dev->tx_pkt_burst = mx_secondary_tx_burst;
		} else {
			dev->rx_queue_count = no_count;
			dev->rx_descriptor_status = no_status;
			dev->tx_descriptor_status = no_status;
		}
		ops->rxq.data = dev->data->rx_queues != NULL ? dev->data->rx_queues : no_queues;
		ops->txq.data = dev->data->tx_queues != NULL ? dev->data->tx_queues : no_queues;
		ops->rxq.clbk = (void **)dev->post_rx_burst_cbs;
		ops->txq.clbk = (void **)dev->pre_tx_burst_cbs;
		rte_wmb(); /* The queues and doorbell come before the functions that use them. */
		ops->rx_pkt_burst = dev->rx_pkt_burst;
		ops->tx_pkt_burst = dev->tx_pkt_burst;
		ops->tx_pkt_prepare = dev->tx_pkt_prepare;
		ops->rx_queue_count = dev->rx_queue_count;
		ops->rx_descriptor_status = dev->rx_descriptor_status;
		ops->tx_descriptor_status = dev->tx_descriptor_status;
	}
	pthread_mutex_unlock(&attachments_lock);
}

bool
mx_secondary_detach(struct rte_eth_dev *dev)
{
	struct attachment own;

	pthread_mutex_lock(&attachments_lock);
	own = attachments[dev - rte_eth_devices];
	attachments[dev - rte_eth_devices] = (struct attachment){0};
	if (own.attached)
		put_indexes(own.adapter);
	pthread_mutex_unlock(&attachments_lock);
	if (!own.attached)
		return false;
	mx_port_of(dev)->shared.secondaries--;
	rte_mempool_event_callback_unregister(on_pool_event, dev);
	if (own.page != NULL)
		munmap(own.page, getpagesize());
	mx_clocks[dev - rte_eth_devices] = NULL;
	if (own.clock_page != NULL)
		munmap(own.clock_page, getpagesize());
	close(own.fd);
	return true;
}

void
mx_secondary_hear(const struct mx_message *message)
{
	struct rte_eth_dev *dev = &rte_eth_devices[message->port_id];

	if (message->topic == MX_TELL_CHANGED)
		mx_secondary_follow(dev);
	else if (mx_secondary_detach(dev))
		rte_eth_dev_release_port(dev);
}

int
mx_secondary_attach(struct rte_device *device, const char *name, const struct eth_dev_ops *ops)
{
	struct rte_eth_dev *dev = rte_eth_dev_attach_secondary(name);
	struct mx_message message = {.topic = MX_ASK_ATTACH};
	int fd = -1, ret;

	if (dev == NULL || !mx_is_ours(dev))
		return 0;
	message.port_id = dev->data->port_id;
	if (attachments[message.port_id].attached)
		return 1;
	ret = mx_ipc_ask(&message, &fd);
	if (ret < 0)
		return MX_FAIL(-ret, "%s: the primary process does not serve it; probe it there",
			       name);
	while (mx_sender == 0 && getrandom(&mx_sender, sizeof(mx_sender), 0) > 0)
		continue;
	mx_port_of(dev)->shared.secondaries++;
	dev->device = device;
	dev->device->numa_node = dev->data->numa_node;
	dev->dev_ops = ops;
	rte_mempool_event_callback_register(on_pool_event, dev);
	mx_queues_install(dev, NULL);
	pthread_mutex_lock(&attachments_lock);
	attachments[message.port_id] = (struct attachment){
		.attached = true, .adapter = mx_port_of(dev)->shared.domain, .fd = fd};
	pthread_mutex_unlock(&attachments_lock);
	ret = reach_clock(mx_port_of(dev));
	for (int kind = 0; ret == 0 && kind < MX_INDEX_KINDS; kind++)
		ret = get_index(mx_port_of(dev), kind);
	if (ret < 0) {
		mx_secondary_detach(dev);
		return MX_FAIL(-ret, "%s: cannot map its keys or its clock: %s", name,
			       rte_strerror(-ret));
	}
	rte_eth_dev_probing_finish(dev);
	mx_secondary_follow(dev);
	return 1;
}
