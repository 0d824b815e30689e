/* SPDX-License-Identifier: BSD-3-Clause */

/* Looks at an Rx queue without taking anything from it. */

#include <errno.h>

#include <rte_power_intrinsics.h>

#include "family.h"
#include "rxq.h"

static uint32_t
waiting(struct mx_rxq *rxq)
{
	if (mx_rxq_path(rxq) == MX_RX_STOPPED)
		return 0;
	return mx_family_by_id(rxq->family)->rx_waiting(mx_rxq_ring(rxq));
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
	return waiting(queue) * descs_per_wqe(queue);
}

int
mx_rx_descriptor_status(void *queue, uint16_t offset)
{
	const struct mx_rxq *ring = mx_rxq_ring(queue);
	const uint32_t wqe = offset / descs_per_wqe(ring);

	if (offset >= ring->descs)
		return -EINVAL;
	if (wqe < waiting(queue))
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
	const struct mx_rxq *ring = mx_rxq_ring(queue);
	volatile uint8_t *status;

	if (!((struct mx_rxq *)queue)->created)
		return -EINVAL;
	status = mx_cq_entry(&ring->cq, ring->tail) + mx_family_by_id(ring->family)->cqe_status;
	*condition = (struct rte_power_monitor_cond){
		.addr = status, .size = sizeof(*status), .fn = must_wake};
	condition->opaque[SEEN_STATUS] = *status;
	rte_io_rmb(); /* A completion that the next look misses must differ from the first. */
	condition->opaque[NEEDS_POLL] = waiting(queue) > 0 || mx_rxq_path(ring) == MX_RX_FAILED;
	return 0;
}
