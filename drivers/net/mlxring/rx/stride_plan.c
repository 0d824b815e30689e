/* SPDX-License-Identifier: BSD-3-Clause */

/* Whether an Rx queue strides, and how. The rules and defaults are those of net_mlx5. */

#include <rte_jhash.h>

#include "rxq.h"

#define DEFAULT_LOG_STRIDES 6u
#define DEFAULT_LOG_STRIDE_SIZE 11u
#define MIN_LOG_STRIDE_SIZE 6u
#define MAX_LOG_STRIDE_SIZE 13u
#define MAX_LOG_STRIDES 16u
/* The bytes that a stride needs beyond the MTU. */
#define OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + RTE_ETHER_CRC_LEN + RTE_PKTMBUF_HEADROOM)

/* What a plan has to warn of: at most two corrected devargs, the default strides and an obstacle.
 */
struct warnings {
	char lines[4][128];
	unsigned int count;
};

#define WARN(warnings, ...) \
	snprintf((warnings)->lines[(warnings)->count++], sizeof((warnings)->lines[0]), __VA_ARGS__)

/* A queue is planned again at each start, so it logs only if its last plan had other warnings. */
static void
log_if_changed(const struct mx_port *port, struct mx_rxq *rxq, const struct warnings *warnings)
{
	const uint32_t digest = rte_jhash(warnings, sizeof(*warnings), 0);

	for (unsigned int i = 0; digest != rxq->stride_warnings && i < warnings->count; i++)
		MX_LOG(WARNING, "%s: Rx queue %u %s", port->data->name, rxq->index,
		       warnings->lines[i]);
	rxq->stride_warnings = digest;
}

static unsigned int
within(struct warnings *warnings, const char *devarg, unsigned int value, unsigned int least,
       unsigned int most, unsigned int fallback)
{
	if (value >= least && value <= most)
		return value;
	WARN(warnings, "takes %s=%u in place of %u; give %u to %u", devarg, fallback, value, least,
	     most);
	return fallback;
}

/* choose_geometry() and find_obstacle() return why the queue cannot stride, or NULL. */
static const char *
choose_geometry(const struct mx_port *port, struct mx_rxq *rxq, struct warnings *warnings)
{
	const struct mx_limits *limits = &port->limits;
	const unsigned int usual = RTE_MAX(DEFAULT_LOG_STRIDES, limits->log_min_strides);
	const unsigned int least = RTE_MAX(MIN_LOG_STRIDE_SIZE, rte_log2_u32(RTE_PKTMBUF_HEADROOM));
	unsigned int count = port->args.mprq_log_stride_num, size = port->args.mprq_log_stride_size;

	if (size == MX_UNSET) {
		size = rte_log2_u32(port->data->mtu + OVERHEAD);
		if (size > MAX_LOG_STRIDE_SIZE)
			return "no stride holds a frame of this MTU; give mprq_log_stride_size";
	}
	/*
	 * The end of a stride is the next frame's headroom, so a stride must be at least as long.
	 */
	size = within(warnings, "mprq_log_stride_size", size, least, MAX_LOG_STRIDE_SIZE,
		      size >= MIN_LOG_STRIDE_SIZE && size < least ? least
								  : DEFAULT_LOG_STRIDE_SIZE);
	count = within(warnings, "mprq_log_stride_num", count != MX_UNSET ? count : usual,
		       limits->log_min_strides, MAX_LOG_STRIDES, usual);
	if (count + size < limits->log_min_stride_buffer) {
		WARN(warnings, "takes the default strides; give it at least %u bytes for each WQE",
		     1u << limits->log_min_stride_buffer);
		count = usual;
		size = DEFAULT_LOG_STRIDE_SIZE;
	}
	if (count + size < limits->log_min_stride_buffer ||
	    port->data->mtu + OVERHEAD > (int)(1u << (count + size)))
		return "a WQE's buffer would be too small; raise mprq_log_stride_num";
	/* With one WQE, the adapter would have no buffer while the driver posts that WQE again. */
	if (rxq->settings.descs <= 1u << count)
		return "it needs more descriptors than a WQE has strides; add some, or lower "
		       "mprq_log_stride_num";
	rxq->settings.log_strides = count;
	rxq->settings.log_stride_size = size;
	return NULL;
}

static const char *
find_obstacle(const struct mx_port *port, const struct mx_rxq *rxq)
{
	if (port->limits.log_min_strides == 0)
		return "the adapter has no striding RQ; leave mprq_en out";
	if (port->data->nb_rx_queues < port->args.rxqs_min_mprq)
		return "the port has too few Rx queues; lower rxqs_min_mprq";
	if (rxq->settings.kind != MX_RING_PRIVATE)
		return "it is shared; give it no share group";
	if (rxq->settings.part_count > 1 || rxq->settings.parts[0].offset != RTE_PKTMBUF_HEADROOM)
		return "it splits its buffers; give it one pool";
	if (mx_pool_is_pinned(rxq->settings.pool))
		return "its pool has pinned buffers; give it an ordinary one";
	return NULL;
}

bool
mx_strides_plan(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rx_settings *settings = &rxq->settings;
	struct warnings warnings = {0};
	const char *obstacle;

	settings->log_strides = 0;
	if (!port->limits.striding)
		return false;
	obstacle = find_obstacle(port, rxq);
	if (obstacle == NULL)
		obstacle = choose_geometry(port, rxq, &warnings);
	if (obstacle != NULL)
		WARN(&warnings, "does not stride, since %s", obstacle);
	log_if_changed(port, rxq, &warnings);
	if (obstacle != NULL)
		return false;
	/* A completion takes at least one stride, so the CQ gets a slot for each. */
	settings->size = rxq->settings.descs;
	settings->segments = 1;
	settings->free_thresh = 1u << settings->log_strides;
	rxq->settings.room = mx_strides_span(settings) - RTE_PKTMBUF_HEADROOM;
	return true;
}
