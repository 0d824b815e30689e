/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Works out how many mbufs a port needs. A Tx queue frees sent mbufs only when it is given more
 * packets, and an lcore's cache returns mbufs to the pool only when it overflows. If those two come
 * to hold all the mbufs, a forwarder's Rx ring stays empty and it never gets a packet again.
 */

#include <errno.h>

#include "queues.h"

/* A pool with fewer spare mbufs than this was sized for the rings alone, and is refused. */
#define LEAST_SPARE 64u

struct demand {
	unsigned int rings; /* mbufs in all the Rx rings together */
	unsigned int smallest_ring;
	unsigned int per_packet;
	unsigned int per_refill; /* 0 if the mbufs for one packet are enough */
};

static struct demand
demand_on(const struct mx_port *port, const struct rte_mempool *pool)
{
	struct demand demand = {.smallest_ring = UINT_MAX};

	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++) {
		const struct mx_rxq *rxq = port->data->rx_queues[i];
		unsigned int per_packet = 0, ring;

		if (rxq == NULL || mx_rx_has_stride_buffers(&rxq->settings))
			continue;
		for (unsigned int segment = 0; segment < rxq->settings.segments; segment++)
			per_packet += mx_rx_part(&rxq->settings, segment)->pool == pool;
		if (per_packet == 0)
			continue;
		ring = per_packet * (rxq->settings.size - (rxq->settings.kind == MX_RING_LIST));
		demand.rings += ring;
		demand.smallest_ring = RTE_MIN(demand.smallest_ring, ring);
		/* Such a ring has a descriptor for each mbuf, and refills by whole WQEs. */
		if (rxq->settings.mbuf_strides) {
			per_packet = rxq->settings.room / rxq->settings.parts[0].length;
			demand.per_refill = MX_MBUF_STRIDES;
		}
		demand.per_packet = RTE_MAX(demand.per_packet, per_packet);
	}
	return demand;
}

/* How many packets the Tx queues can hold back: the largest when full, the others when idle. */
static unsigned int
packets_in_tx(const struct mx_port *port)
{
	unsigned int idle = 0, most_beyond = 0;

	for (uint16_t i = 0; i < port->data->nb_tx_queues; i++) {
		const struct mx_txq *txq = port->data->tx_queues[i];
		unsigned int unsignalled;

		if (txq == NULL || txq->hairpin != NULL)
			continue;
		unsignalled = RTE_MIN(txq->signal_packets - 1, txq->size);
		idle += unsignalled;
		most_beyond = RTE_MAX(most_beyond, txq->size - unsignalled);
	}
	return idle + most_beyond;
}

/*
 * The mbufs that a pool needs beyond filling the rings, so that even when one queue gets all the
 * traffic, its ring keeps the mbufs for one packet.
 */
static unsigned int
reserve(const struct mx_port *port, const struct rte_mempool *pool, struct demand demand)
{
	/* The polling lcore can draw on its own cache, but not on that of a separate Tx lcore. */
	const unsigned int cached = pool->cache_size > 0 && rte_lcore_count() > 1
					    ? pool->local_cache[0].flushthresh
					    : 0;
	const unsigned int needed =
		(packets_in_tx(port) + 1) * demand.per_packet + demand.per_refill + cached;

	return needed - RTE_MIN(needed, demand.smallest_ring);
}

/*
 * Counts a pool's free mbufs. Some mempool drivers always report 0; then this allocates up to most
 * mbufs to count them, and frees them again.
 */
static unsigned int
count_spare(struct rte_mempool *pool, unsigned int most)
{
	struct rte_mbuf *taken = NULL, *mbuf;
	unsigned int count = rte_mempool_avail_count(pool);

	if (count != 0)
		return count;
	for (; count < most && (mbuf = rte_mbuf_raw_alloc(pool)) != NULL; count++) {
		mbuf->next = taken;
		taken = mbuf;
	}
	rte_pktmbuf_free(taken);
	return count;
}

static int
check_pool(const struct mx_port *port, struct rte_mempool *pool)
{
	const unsigned int needed = reserve(port, pool, demand_on(port, pool));
	const unsigned int spare = count_spare(pool, needed);
	char text[256];

	if (spare >= needed)
		return 0;
	snprintf(
		text, sizeof(text),
		"%s: pool %s has %u mbufs, which Tx queues and caches could keep until Rx starves; "
		"give it at least %u, or use fewer Tx descriptors",
		port->data->name, pool->name, pool->size, pool->size + needed - spare);
	if (spare < LEAST_SPARE)
		return MX_FAIL(ENOMEM, "%s", text);
	MX_LOG(WARNING, "%s", text);
	return 0;
}

static bool
is_first_use(const struct mx_port *port, uint16_t queue, uint16_t part)
{
	const struct rte_mempool *pool =
		mx_rxq_of(mx_dev_of(port), queue)->settings.parts[part].pool;

	for (uint16_t i = 0; i <= queue; i++) {
		const struct mx_rxq *rxq = mx_rxq_of(mx_dev_of(port), i);

		for (int j = 0; j < (i < queue ? rxq->settings.part_count : part); j++)
			if (rxq->settings.parts[j].pool == pool)
				return false;
	}
	return true;
}

int
mx_check_pools(const struct mx_port *port)
{
	int ret = 0;

	for (uint16_t i = 0; i < port->data->nb_rx_queues; i++) {
		const struct mx_rxq *rxq = mx_rxq_of(mx_dev_of(port), i);

		for (uint16_t part = 0; ret == 0 && part < rxq->settings.part_count; part++)
			if (is_first_use(port, i, part))
				ret = check_pool(port, rxq->settings.parts[part].pool);
	}
	return ret;
}

void
mx_report_shortage(struct mx_rx *rx)
{
	const struct mx_shortage shortage = rx->shortage;
	struct demand demand;

	if (shortage.pool == NULL)
		return;
	rx->shortage.pool = NULL;
	demand = demand_on(rx->port, shortage.pool);
	MX_LOG(ERR,
	       "%s: Rx queue %u needs %u mbufs, but pool %s has %u free of %u; "
	       "the port needs %u in all, so enlarge the pool, or use fewer queues or descriptors",
	       rx->port->data->name, shortage.queue, shortage.needed, shortage.pool->name,
	       shortage.found, shortage.pool->size,
	       demand.rings + reserve(rx->port, shortage.pool, demand));
}
