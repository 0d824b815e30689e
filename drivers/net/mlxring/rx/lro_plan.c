/* SPDX-License-Identifier: BSD-3-Clause */

/* Whether an Rx queue can have large receive offload, and how long its merged packets may be. */

#include <errno.h>

#include "rxq.h"

int
mx_lro_plan(const struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rx_settings *settings = &rxq->settings;
	const uint32_t size =
		RTE_MIN(port->data->dev_conf.rxmode.max_lro_pkt_size, MX_MAX_LRO_SIZE);
	const bool is_new = size != settings->lro_size;

	settings->lro_size = 0;
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_TCP_LRO) == 0)
		return 0;
	if ((settings->offloads & RTE_ETH_RX_OFFLOAD_KEEP_CRC) != 0)
		return MX_FAIL(EINVAL,
			       "%s: Rx queue %u has LRO, and a merged packet has no CRC to keep; "
			       "turn KEEP_CRC or TCP_LRO off",
			       port->data->name, rxq->index);
	if (settings->parts[0].length < MX_LRO_HEADERS)
		return MX_FAIL(
			EINVAL,
			"%s: Rx queue %u has LRO, whose headers must lie in the first segment; "
			"give that %u bytes, not %u",
			port->data->name, rxq->index, MX_LRO_HEADERS, settings->parts[0].length);
	/* ethdev's default is the size of one frame, and the adapter rounds the size down. */
	if (is_new && size < 2u * port->data->mtu + MX_LRO_SIZE_UNIT)
		MX_LOG(WARNING,
		       "%s: Rx queue %u will merge little or nothing into %u bytes; raise "
		       "max_lro_pkt_size (testpmd: --max-lro-pkt-size)",
		       port->data->name, rxq->index, size);
	settings->lro_size = size;
	/* A mini CQE has none of the fields from which the headers are mended. */
	settings->compress = false;
	return 0;
}

int
mx_lro_check_room(const struct mx_port *port, const struct mx_rxq *rxq, bool has_too_many_mbufs)
{
	const struct mx_rx_settings *settings = &rxq->settings;

	if (settings->lro_size <= mx_rxq_frame_size(rxq, port->data->mtu) ||
	    (settings->lro_size <= settings->room && !has_too_many_mbufs))
		return 0;
	return MX_FAIL(EINVAL,
		       "%s: max_lro_pkt_size %u is more than the mbufs for a packet of Rx queue %u "
		       "hold; lower it, or enlarge them (testpmd: --mbuf-size)%s",
		       port->data->name, settings->lro_size, rxq->index,
		       has_too_many_mbufs ? "" : ", or enable scatter");
}
