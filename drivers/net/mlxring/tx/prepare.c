/* SPDX-License-Identifier: BSD-3-Clause */

/* rte_eth_tx_prepare() */

#include <rte_errno.h>

#include "plan.h"

/* The flags that ask something of the adapter. The others describe the packet. */
#define REQUEST_FLAGS \
	(RTE_MBUF_F_TX_OFFLOAD_MASK & ~(RTE_MBUF_F_TX_IPV4 | RTE_MBUF_F_TX_IPV6 | MX_TUNNEL_FLAGS))

static int
check(const struct mx_txq *txq, const struct rte_mbuf *packet)
{
	struct mx_tx_plan plan;
	uint32_t length = 0, segs;
	int ret;

	if ((packet->ol_flags & REQUEST_FLAGS & ~txq->honoured_flags) != 0)
		return -ENOTSUP;
	ret = rte_validate_tx_offload(packet);
	if (ret == 0)
		ret = mx_tx_plan(txq, packet, 0, &plan);
	if (ret < 0)
		return ret;
	segs = plan.header_segs;
	for (const struct rte_mbuf *mbuf = packet; mbuf != NULL; mbuf = mbuf->next) {
		length += mbuf->data_len;
		segs += mbuf->data_len > 0 && length > plan.copied;
	}
	return length == packet->pkt_len && segs <= txq->shape.max_segs ? 0 : -EINVAL;
}

/* The adapters need no pseudo-header sum, so packets are only checked. */
uint16_t
mx_tx_prepare(void *queue, struct rte_mbuf **pkts, uint16_t n)
{
	for (uint16_t i = 0; i < n; i++) {
		const int ret = check(queue, pkts[i]);

		if (ret < 0) {
			rte_errno = -ret;
			return i;
		}
	}
	return n;
}
