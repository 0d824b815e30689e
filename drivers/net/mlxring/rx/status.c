/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "ops.h"
#include "status.h"

static struct mx_waiting
waiting(const struct mx_rxq *rxq)
{
	if (!mx_rxq_is_running(rxq))
		return (struct mx_waiting){0};
	return mx_rx_families[rxq->ring->family]->waiting(rxq->ring, MX_NO_MEMBER);
}

/* A WQE of several segments stands for that many descriptors. */
static uint32_t
descs_per_wqe(const struct mx_rxq *rxq)
{
	return rxq->settings.descs / rxq->settings.size;
}

int
mx_rxq_count(void *queue)
{
	return queue != NULL ? (int)(waiting(queue).frames * descs_per_wqe(queue)) : -EINVAL;
}

int
mx_rxq_descriptor_status(void *queue, uint16_t offset)
{
	const struct mx_rxq *rxq = queue;
	uint32_t wqe;

	if (rxq == NULL || offset >= rxq->settings.descs)
		return -EINVAL;
	wqe = offset / descs_per_wqe(rxq);
	if (wqe < waiting(rxq).frames)
		return RTE_ETH_RX_DESC_DONE;
	return wqe < mx_ring_posted(rxq->ring, rxq->settings.kind) ? RTE_ETH_RX_DESC_AVAIL
								   : RTE_ETH_RX_DESC_UNAVAIL;
}

enum {
	SEEN_STATUS,
	NEEDS_POLL
};

static int
must_wake(const uint64_t status, const uint64_t opaque[RTE_POWER_MONITOR_OPAQUE_SZ])
{
	return opaque[NEEDS_POLL] || status != opaque[SEEN_STATUS] ? -1 : 0;
}

int
mx_rxq_monitor(void *queue, struct rte_power_monitor_cond *condition)
{
	const struct mx_rxq *rxq = queue;
	const struct mx_rx_ring *ring;
	volatile uint8_t *status;

	if (rxq == NULL || !mx_rxq_has_ring(rxq))
		return -EINVAL;
	ring = rxq->ring;
	status = mx_cq_entry(&ring->cq, ring->tail) + ring->validity;
	*condition = (struct rte_power_monitor_cond){
		.addr = status, .size = sizeof(*status), .fn = must_wake};
	condition->opaque[SEEN_STATUS] = *status;
	/* Read status before the CQ, so that a CQE that waiting() misses changes it. */
	rte_io_rmb();
	condition->opaque[NEEDS_POLL] = waiting(rxq).completions > 0 || mx_ring_has_failed(ring);
	return 0;
}
