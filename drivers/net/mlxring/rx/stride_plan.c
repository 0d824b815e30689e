/* SPDX-License-Identifier: BSD-3-Clause */

/* Whether an Rx queue strides, and how. Stride buffers have the rules and defaults of net_mlx5. */

#include <rte_jhash.h>

#include "rxq.h"

#define DEFAULT_LOG_STRIDES 6u
#define DEFAULT_LOG_STRIDE_SIZE 11u
#define MIN_LOG_STRIDE_SIZE 6u
#define MAX_LOG_STRIDE_SIZE 13u
#define MAX_LOG_STRIDES 16u
/* The bytes that a stride needs beyond the MTU. */
#define OVERHEAD (RTE_ETHER_HDR_LEN + RTE_VLAN_HLEN + RTE_ETHER_CRC_LEN + RTE_PKTMBUF_HEADROOM)

/*
 * What a plan has to warn of: at most two corrected devargs, the default strides and an obstacle.
 */
struct warnings {
	char lines[4][128];
	unsigned int count;
};

#define WARN(warnings, ...) \
	snprintf((warnings)->lines[(warnings)->count++], sizeof((warnings)->lines[0]), __VA_ARGS__)

/* A queue is planned again at each start, so it logs only if its last plan had other warnings. */
static void
log_if_changed(const struct mx_port *port, const struct mx_rxq *rxq,
	       const struct warnings *warnings, uint32_t *last_digest)
{
	const uint32_t digest = rte_jhash(warnings, sizeof(*warnings), 0);

	for (unsigned int i = 0; digest != *last_digest && i < warnings->count; i++)
		MX_LOG(WARNING, "%s: Rx queue %u %s", port->data->name, rxq->index,
		       warnings->lines[i]);
	*last_digest = digest;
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

/* This function, and those that find obstacles, return why the queue cannot stride, or NULL. */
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
find_obstacle_to_any(const struct mx_rx_settings *settings)
{
	if (settings->kind != MX_RING_PRIVATE)
		return "it is shared; give it no share group";
	if (mx_rx_splits(settings) || settings->parts[0].offset != RTE_PKTMBUF_HEADROOM)
		return "it splits its buffers; give it one pool";
	return NULL;
}

static const char *
find_obstacle(const struct mx_port *port, const struct mx_rxq *rxq)
{
	if (port->limits.log_min_strides == 0)
		return "the adapter has no striding RQ; leave mprq_en out";
	if (port->data->nb_rx_queues < port->args.rxqs_min_mprq)
		return "the port has too few Rx queues; lower rxqs_min_mprq";
	if (mx_pool_is_pinned(rxq->settings.pool))
		return "its pool has pinned buffers; give it an ordinary one";
	return find_obstacle_to_any(&rxq->settings);
}

bool
mx_strides_plan(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rx_settings *settings = &rxq->settings;
	struct warnings warnings = {0};
	const char *obstacle;

	settings->log_strides = 0;
	settings->mbuf_strides = false;
	if (!port->limits.striding)
		return false;
	obstacle = find_obstacle(port, rxq);
	if (obstacle == NULL)
		obstacle = choose_geometry(port, rxq, &warnings);
	if (obstacle != NULL)
		WARN(&warnings, "does not stride, since %s", obstacle);
	log_if_changed(port, rxq, &warnings, &rxq->stride_warnings);
	if (obstacle != NULL)
		return false;
	/* A completion takes at least one stride, so the CQ gets a slot for each. */
	settings->size = rxq->settings.descs;
	settings->segments = 1;
	settings->free_thresh = 1u << settings->log_strides;
	rxq->settings.room = mx_strides_span(settings) - RTE_PKTMBUF_HEADROOM;
	return true;
}

static const char *
find_obstacle_to_mbuf_strides(const struct mx_limits *limits, const struct mx_rx_settings *settings)
{
	const uint32_t length = settings->parts[0].length;

	if (limits->log_min_strides == 0 || 1u << limits->log_min_strides > MX_MBUF_STRIDES ||
	    limits->rx_segments <= MX_MBUF_STRIDES)
		return "the adapter cannot; leave rx_mbuf_strides out";
	if (!rte_is_power_of_2(length) || length > 1u << MAX_LOG_STRIDE_SIZE ||
	    length * MX_MBUF_STRIDES < 1u << limits->log_min_stride_buffer)
		return "their size is unfit; give them 2048 bytes beyond the headroom";
	if (settings->room > length * MX_MBUF_STRIDES)
		return "a frame would need over 16; enlarge them";
	if (settings->descs < 2 * MX_MBUF_STRIDES)
		return "it has under 32 descriptors; add some";
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0)
		return "it keeps the FCS; turn KEEP_CRC off";
	return find_obstacle_to_any(settings);
}

void
mx_mbuf_strides_plan(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rx_settings *settings = &rxq->settings;
	const uint32_t length = settings->parts[0].length;
	struct mx_rx_settings wanted = *settings;
	struct warnings warnings = {0};
	const char *obstacle;

	if (!port->args.rx_mbuf_strides || settings->segments == 1)
		return;
	/* Every mbuf keeps its headroom, since any of them may start a frame. */
	wanted.room = RTE_ALIGN_MUL_CEIL(mx_rxq_frame_size(rxq, port->data->mtu), length);
	obstacle = find_obstacle_to_mbuf_strides(&port->limits, &wanted);
	if (obstacle != NULL)
		WARN(&warnings, "does not take mbufs as strides, since %s", obstacle);
	log_if_changed(port, rxq, &warnings, &rxq->mbuf_stride_warnings);
	if (obstacle != NULL)
		return;
	settings->mbuf_strides = true;
	settings->room = RTE_MIN(RTE_ALIGN_MUL_CEIL(mx_rxq_packet_size(rxq), length),
				 length * MX_MBUF_STRIDES);
	settings->size = settings->descs;
	settings->segments = 1;
	/* ASSUMED: a WQE may have a data segment for each of this many strides. */
	settings->log_strides = rte_log2_u32(MX_MBUF_STRIDES);
	settings->log_stride_size = rte_log2_u32(length);
	settings->free_thresh =
		RTE_MAX(RTE_MIN(rxq->wanted_thresh, settings->size / 4), MX_MBUF_STRIDES);
}
