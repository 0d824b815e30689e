/* SPDX-License-Identifier: BSD-3-Clause */

/* Where the parts of a packet go: to which pools, or nowhere, and what that rules out. */

#include <errno.h>

#include "rxq.h"

static struct mx_rx_part
part_of(struct rte_mempool *pool, uint16_t offset, uint16_t length)
{
	return (struct mx_rx_part){
		.pool = pool,
		.offset = offset,
		.length = length != 0 ? length : rte_pktmbuf_data_room_size(pool) - offset};
}

/* Segments without a pool become one hole, up to the next segment that has one. */
static int
read_split(const struct mx_port *port, struct mx_rx_settings *settings,
	   const struct rte_eth_rxconf *conf)
{
	uint32_t skip = 0;

	for (uint16_t i = 0; i < conf->rx_nseg; i++) {
		const struct rte_eth_rxseg_split *split = &conf->rx_seg[i].split;
		struct mx_rx_part *part = &settings->parts[settings->part_count];

		if (split->mp == NULL) {
			skip += split->length != 0 ? split->length : MX_REST_OF_FRAME;
			continue;
		}
		if (skip >= MX_REST_OF_FRAME)
			return MX_FAIL(EINVAL,
				       "%s: nothing of a frame is left for segment %u; give each "
				       "discarded segment before it a shorter length than the MTU, "
				       "and not 0",
				       port->data->name, i);
		/* Only a packet's first segment has headroom. */
		*part = part_of(split->mp, split->offset + (i == 0 ? RTE_PKTMBUF_HEADROOM : 0),
				split->length);
		part->skip = skip;
		settings->part_count++;
		settings->holes += skip != 0;
		skip = 0;
	}
	settings->discards_rest = skip != 0;
	settings->holes += settings->discards_rest;
	if (settings->part_count == 0)
		return MX_FAIL(EINVAL, "%s: every segment would be discarded; give one a pool",
			       port->data->name);
	return 0;
}

int
mx_parts_read(const struct mx_port *port, struct mx_rx_settings *settings,
	      const struct rte_eth_rxconf *conf, struct rte_mempool *pool)
{
	int ret = 0;

	if (pool != NULL)
		settings->parts[settings->part_count++] = part_of(pool, RTE_PKTMBUF_HEADROOM, 0);
	else if (conf->rx_nseg == 0 || conf->share_group != 0)
		ret = MX_FAIL(ENOTSUP, "%s: %s; give the queue one pool", port->data->name,
			      conf->rx_nseg == 0 ? "the adapter cannot choose a pool by size"
						 : "a shared queue cannot split its buffers");
	else
		ret = read_split(port, settings, conf);
	if (ret < 0)
		return ret;
	for (uint16_t i = 0; i < settings->part_count; i++)
		if (settings->parts[i].length == 0)
			return MX_FAIL(EINVAL,
				       "%s: pool %s has no room for segment %u; enlarge its mbufs",
				       port->data->name, settings->parts[i].pool->name, i);
	settings->parts[settings->part_count] =
		part_of(settings->parts[settings->part_count - 1].pool, 0, 0);
	settings->pool = settings->parts[0].pool;
	return 0;
}

static bool
has_device_memory(const struct mx_port *port, const struct mx_rx_settings *settings, uint16_t parts)
{
	for (uint16_t i = 0; i < parts; i++)
		if (mx_mr_is_device_pool(port->adapter->mrs, settings->parts[i].pool))
			return true;
	return false;
}

/* This function and the next return why the queue cannot work, or NULL. */
static const char *
find_obstacle_to_holes(const struct mx_rx_settings *settings)
{
	if (settings->holes == 0)
		return NULL;
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0)
		return "might discard the CRC; turn KEEP_CRC off, or give every segment a pool";
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0)
		return "cannot discard parts of merged packets; turn TCP_LRO off, or give every "
		       "segment a pool";
	return NULL;
}

static const char *
find_obstacle_to_device_memory(const struct mx_port *port, const struct mx_rx_settings *settings,
			       unsigned int segments)
{
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0 && segments > 1 &&
	    has_device_memory(port, settings, settings->part_count))
		return "would have to join a CRC in device memory; turn KEEP_CRC off, or let each "
		       "frame fit one mbuf";
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) != 0 &&
	    has_device_memory(port, settings, 1))
		return "would have to mend headers in device memory; turn TCP_LRO off, or split "
		       "the headers into an ordinary pool";
	if (port->limits.echoes && has_device_memory(port, settings, 1))
		return "would have to read device memory, to drop the multicast that SR-IOV loops "
		       "back; give it an ordinary pool";
	return NULL;
}

int
mx_parts_check(const struct mx_port *port, const struct mx_rxq *rxq, unsigned int segments)
{
	const char *obstacle = find_obstacle_to_holes(&rxq->settings);

	if (obstacle == NULL)
		obstacle = find_obstacle_to_device_memory(port, &rxq->settings, segments);
	return obstacle == NULL ? 0
				: MX_FAIL(ENOTSUP, "%s: Rx queue %u %s", port->data->name,
					  rxq->index, obstacle);
}
