/* SPDX-License-Identifier: BSD-3-Clause */

#include <ctype.h>
#include <errno.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "log.h"
#include "port/port.h"
#include "rx/strides.h"
#include "tx/plan.h"
#include "vector.h"

#define DEFAULT_DESCS 256
#define BEST_BURST 32

volatile void *mx_doorbells[RTE_MAX_ETHPORTS];

/* An inlined header takes the place of data segments. */
static uint16_t
tx_segments(const struct mx_port *port)
{
	const uint64_t offloads = port->data->dev_conf.txmode.offloads;

	if ((offloads & MX_TX_TSO) != 0)
		return port->limits.tx_segments - mx_segs_for(MX_MAX_TSO_HEADER + RTE_VLAN_HLEN);
	return port->limits.tx_segments - ((offloads & RTE_ETH_TX_OFFLOAD_VLAN_INSERT) != 0);
}

void
mx_queues_info(const struct mx_port *port, struct rte_eth_dev_info *info)
{
	const struct mx_limits *limits = &port->limits;
	const struct rte_eth_dev_portconf preferred = {
		.burst_size = BEST_BURST, .ring_size = DEFAULT_DESCS, .nb_queues = 1};

	info->min_rx_bufsize = RTE_ETHER_MIN_LEN;
	info->max_rx_queues = RTE_MIN(limits->rx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->max_tx_queues = RTE_MIN(limits->tx_queues, RTE_MAX_QUEUES_PER_PORT);
	info->dev_capa |= limits->can_share ? RTE_ETH_DEV_CAPA_RXQ_SHARE : 0;
	info->dev_capa |= RTE_ETH_DEV_CAPA_RUNTIME_TX_QUEUE_SETUP;
	info->dev_capa |= limits->replaces_queues ? RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP : 0;
	info->rx_queue_offload_capa = RTE_ETH_RX_OFFLOAD_SCATTER | limits->rx_offloads;
	info->rx_offload_capa |= info->rx_queue_offload_capa;
	info->tx_queue_offload_capa = RTE_ETH_TX_OFFLOAD_MULTI_SEGS | limits->tx_offloads;
	info->tx_queue_offload_capa |= limits->attaches ? 0 : RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE;
	info->tx_offload_capa = info->tx_queue_offload_capa;
	if ((limits->rx_offloads & RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) != 0)
		info->rx_seg_capa = (struct rte_eth_rxseg_capa){
			.multi_pools = 1, .offset_allowed = 1, .max_nseg = MX_MAX_SPLIT};
	info->rx_desc_lim.nb_max = limits->rx_descs;
	/* A list's link takes the place of one segment. */
	info->rx_desc_lim.nb_seg_max = limits->rx_segments - (port->args.srq == MX_RING_LIST);
	info->rx_desc_lim.nb_mtu_seg_max = info->rx_desc_lim.nb_seg_max;
	info->tx_desc_lim.nb_max = limits->tx_descs;
	info->tx_desc_lim.nb_seg_max = tx_segments(port);
	info->tx_desc_lim.nb_mtu_seg_max = tx_segments(port);
	info->default_rxconf.rx_drop_en = 1;
	info->default_rxportconf = preferred;
	info->default_txportconf = preferred;
}

void
mx_set_doorbell(struct mx_port *port, void *doorbell, off_t page)
{
	mx_doorbells[port->data->port_id] = doorbell;
	port->queues.doorbell_page = page;
	port->queues.doorbell_offset = (uintptr_t)doorbell % getpagesize();
}

struct mx_rxq *
mx_port_rxq(const struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];

	if (rxq == NULL)
		LIST_FOREACH(rxq, &port->queues.released, released)
			if (rxq->index == index)
				break;
	return rxq;
}

void
mx_queues_follow_flows(struct mx_port *port, bool follow)
{
	pthread_mutex_lock(&port->adapter->lock);
	port->queues.follows_flows = follow;
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++) {
		struct mx_rxq *rxq = port->data->rx_queues[i];

		if (rxq != NULL && rxq->path != MX_RX_STOPPED)
			mx_rxq_choose_path(port, rxq);
	}
	pthread_mutex_unlock(&port->adapter->lock);
}

static int
not_set_up(const struct mx_port *port, char direction, uint16_t index)
{
	return MX_FAIL(EINVAL, "%s: %cx queue %u is not set up; call rte_eth_%cx_queue_setup()",
		       port->data->name, direction, index, tolower(direction));
}

static int
start_txq(struct mx_port *port, uint16_t index)
{
	struct mx_txq *txq = port->data->tx_queues[index];
	int ret = txq != NULL ? mx_txq_create(port, txq) : not_set_up(port, 'T', index);

	if (ret == 0 && !txq->deferred)
		mx_txq_run(port, txq);
	return ret;
}

static int
start_rxq(struct mx_port *port, uint16_t index)
{
	struct mx_rxq *rxq = port->data->rx_queues[index];
	int ret = rxq != NULL ? mx_rxq_create(port, rxq) : not_set_up(port, 'R', index);

	return ret == 0 && !rxq->deferred ? mx_rxq_run(port, rxq) : ret;
}

int
mx_queues_start(struct mx_port *port)
{
	int ret = 0;

	mx_fill_classes(port);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_tx_queues; i++)
		ret = start_txq(port, i);
	for (uint16_t i = 0; ret == 0 && i < port->data->nb_rx_queues; i++)
		ret = start_rxq(port, i);
	if (ret == 0)
		ret = mx_check_pools(port);
	if (ret == 0)
		ret = mx_interrupts_open(port);
	if (ret == 0)
		ret = mx_steer_start(port);
	if (ret < 0)
		mx_queues_stop(port);
	return ret;
}

void
mx_queues_stop(struct mx_port *port)
{
	struct mx_rxq *rxq;

	mx_steer_stop(port);
	mx_interrupts_close(port);
	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++)
		mx_rxq_destroy(port, mx_port_rxq(port, i));
	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++)
		mx_txq_destroy(port, port->data->tx_queues[i]);
	while ((rxq = LIST_FIRST(&port->queues.released)) != NULL) {
		LIST_REMOVE(rxq, released);
		mx_rxq_free(rxq);
	}
}

int
mx_read_clock(struct rte_eth_dev *dev, uint64_t *clock)
{
	struct ibv_values_ex values = {.comp_mask = IBV_VALUES_MASK_RAW_CLOCK};
	const struct mx_port *port = mx_port_of(dev);
	int error = ENOTSUP;

	if ((port->limits.rx_offloads & RTE_ETH_RX_OFFLOAD_TIMESTAMP) != 0)
		error = ibv_query_rt_values_ex(port->adapter->context, &values);
	*clock = values.raw_clock.tv_nsec;
	return -error;
}

void
mx_queues_release(struct rte_eth_dev *dev)
{
	for (uint16_t i = 0; i < dev->data->nb_rx_queues; i++)
		mx_rxq_release(dev, i);
	for (uint16_t i = 0; i < dev->data->nb_tx_queues; i++)
		mx_txq_release(dev, i);
}

int
mx_queues_check_mtu(const struct mx_port *port, uint16_t mtu)
{
	int ret = 0;

	/* A stopped port may yet get other pools; start checks them. */
	for (uint16_t i = 0; ret == 0 && port->data->dev_started && i < port->data->nb_rx_queues;
	     i++)
		ret = mx_rxq_check_mtu(port, mx_port_rxq(port, i), mtu);
	return ret;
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

	rte_strlcpy(mode->info, rxq != NULL && mx_rxq_is_striding(rxq) ? "Striding RQ" : usual,
		    sizeof(mode->info));
	return 0;
}

int
mx_tx_burst_mode(struct rte_eth_dev *dev, uint16_t queue __rte_unused,
		 struct rte_eth_burst_mode *mode)
{
	rte_strlcpy(mode->info, mx_port_of(dev)->limits.multi_packet ? "Enhanced MPW" : "SEND",
		    sizeof(mode->info));
	return 0;
}
