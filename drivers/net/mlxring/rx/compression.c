/* SPDX-License-Identifier: BSD-3-Clause */

/* Chooses the layout of an Rx queue's compressed blocks, and the format of their mini CQEs. */

#include "rxq.h"

static enum mx_mini_format
choose_format(const struct mx_rxq *rxq, unsigned int asked)
{
	const struct mx_port *port = rxq->rx->port;
	const char *obstacle;

	/* net_mlx5's other format trades the hash for a checksum, which no mbuf can hold. */
	if (asked != MX_MINI_MARK && asked != MX_MINI_TYPE)
		return MX_MINI_HASH;
	if ((port->limits.mini_formats & asked) == 0)
		obstacle = "the adapter lacks that format";
	else if ((mx_rxq_offloads(rxq) & RTE_ETH_RX_OFFLOAD_RSS_HASH) != 0)
		obstacle = "the port has the offload RSS_HASH";
	else
		return asked;
	MX_LOG(INFO, "%s: Rx queue %u has mini CQEs of format 1 in place of %u, since %s",
	       port->data->name, rxq->index, asked, obstacle);
	return MX_MINI_HASH;
}

void
mx_rxq_plan_blocks(struct mx_rxq *rxq)
{
	const struct mx_port *port = rxq->rx->port;
	struct mx_rx_settings *settings = &rxq->settings;
	unsigned int asked = port->args.rxq_cqe_comp_en;

	/*
	 * The enhanced layout is the faster one, and Linux chooses it wherever it can. But Linux
	 * shares no ring, and net_mlx5 uses that layout only when it is told to.
	 */
	if (asked == MX_UNSET)
		asked = settings->kind == MX_RING_PRIVATE ? MX_ENHANCED_LAYOUT : 0;
	settings->enhanced = settings->compress && port->limits.enhanced_layout &&
			     (asked & MX_ENHANCED_LAYOUT) != 0;
	settings->mini_format =
		settings->compress ? choose_format(rxq, asked & ~MX_ENHANCED_LAYOUT) : 0;
}
