/* SPDX-License-Identifier: BSD-3-Clause */

/* Looks at an Rx queue without taking anything from it. */

#include <errno.h>

#include <rte_power_intrinsics.h>

#include "family.h"
#include "rxq.h"

static struct mx_waiting
waiting(struct mx_rxq *rxq)
{
	if (mx_rxq_path(rxq) == MX_RX_STOPPED)
		return (struct mx_waiting){0};
	return mx_family_by_id(rxq->family)->rx_waiting(mx_rxq_ring(rxq), MX_NO_TAG);
}

/* A WQE of several segments stands for that many descriptors. */
static uint32_t
descs_per_wqe(const struct mx_rxq *rxq)
{
	return rxq->descs / rxq->settings.size;
}

mx_queue_count_t
mx_rx_count(void *queue)
{
	return queue != NULL ? (int)(waiting(queue).frames * descs_per_wqe(queue)) : -EINVAL;
}

int
mx_rx_descriptor_status(void *queue, uint16_t offset)
{
	const struct mx_rxq *ring = queue != NULL ? mx_rxq_ring(queue) : NULL;
	uint32_t wqe;

	if (ring == NULL || offset >= ring->descs)
		return -EINVAL;
	wqe = offset / descs_per_wqe(ring);
	if (wqe < waiting(queue).frames)
		return RTE_ETH_RX_DESC_DONE;
	return wqe < mx_rxq_posted(ring, ring->settings.ring) ? RTE_ETH_RX_DESC_AVAIL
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
mx_rx_monitor(void *queue, struct rte_power_monitor_cond *condition)
{
	const struct mx_rxq *ring = queue != NULL ? mx_rxq_ring(queue) : NULL;
	volatile uint8_t *status;

	if (ring == NULL || !ring->holds_pools)
		return -EINVAL;
	status = mx_cq_entry(&ring->cq, ring->tail) + mx_family_by_id(ring->family)->cqe_status;
	*condition = (struct rte_power_monitor_cond){
		.addr = status, .size = sizeof(*status), .fn = must_wake};
	condition->opaque[SEEN_STATUS] = *status;
	rte_io_rmb(); /* A completion that the next look misses must differ from the first. */
	condition->opaque[NEEDS_POLL] =
		waiting(queue).completions > 0 || mx_rxq_path(ring) == MX_RX_FAILED;
	return 0;
}
