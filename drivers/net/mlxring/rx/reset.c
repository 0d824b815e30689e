/* SPDX-License-Identifier: BSD-3-Clause */

/* Ends and resumes a queue's reception, and passes over what the queue had received. */

#include "port/port.h"
#include "strides.h"

/* A cyclic ring's WQEs are taken in order, so the device still has those from taken to head. */
static void
free_taken(struct mx_rxq *group, uint32_t taken)
{
	uint32_t posted = 0;

	for (uint32_t i = 0; i < group->settings.size; i++) {
		struct rte_mbuf **slot = &group->mbufs[(taken + i) & (group->settings.size - 1)];

		if (*slot != NULL && i >= group->head - taken) {
			rte_mempool_put(group->settings.pool, *slot);
			*slot = NULL;
		}
		posted += *slot != NULL;
	}
	group->refused = posted - (group->head - taken);
}

/* Asks the device where its next completion will go. */
static int
ask_for_end(struct mx_port *port, struct mx_rxq *ring, uint32_t *end)
{
	const int produced = port->family->rx_produced(port, ring);
	const uint32_t ahead = (produced - ring->tail) & MX_CQ_INDEX_MASK;

	if (produced < 0)
		return produced;
	*end = ring->tail + ahead;
	/* A false block can have led the tail past the device, through slots now marked empty. */
	if (ahead > ring->cq.size)
		*end -= MX_CQ_INDEX_MASK + 1;
	else
		ring->stats.total.errors += ahead;
	ring->lost_track = false;
	return 0;
}

int
mx_rxq_skip_completions(struct mx_port *port, struct mx_rxq *ring, uint64_t *dropped)
{
	uint32_t end = ring->tail;

	if (ring->lost_track) {
		const int ret = ask_for_end(port, ring, &end);

		if (ret < 0)
			return ret;
	} else {
		const struct mx_waiting waiting = port->family->rx_waiting(ring, MX_NO_TAG);

		end += waiting.completions;
		*dropped += waiting.frames;
	}
	if (ring->settings.ring == MX_RING_PRIVATE) {
		mx_rxq_empty(ring);
		ring->head = end;
	} else {
		free_taken(ring, end);
	}
	if (port->family->rx_discard != NULL)
		port->family->rx_discard(ring, RTE_MAX((int32_t)(end - ring->tail), 0));
	ring->tail = end;
	mx_cq_release(&ring->cq, end);
	return 0;
}

int
mx_rxq_reset(struct mx_port *port, struct mx_rxq *rxq, uint64_t *dropped)
{
	int ret = port->family->rxq_set_ready(port, rxq, false);

	/* The CQ outlives the reset. */
	if (ret == 0 && rxq->settings.ring == MX_RING_PRIVATE)
		ret = mx_rxq_skip_completions(port, rxq, dropped);
	return ret;
}

/* Every shipping driver holds the doorbell record at 0 until the queue is ready. */
int
mx_rxq_resume(struct mx_port *port, struct mx_rxq *rxq)
{
	int ret;

	if (rxq->settings.ring != MX_RING_PRIVATE)
		return port->family->rxq_set_ready(port, rxq, true);
	*rxq->record = 0;
	ret = port->family->rxq_set_ready(port, rxq, true);
	if (ret == 0 && mx_rxq_is_striding(rxq))
		mx_strides_publish(rxq);
	else if (ret == 0)
		mx_rxq_publish(rxq);
	return ret;
}
