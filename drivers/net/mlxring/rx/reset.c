/* SPDX-License-Identifier: BSD-3-Clause */

/* Resets and resumes an Rx queue, and skips the completions that a reset leaves in the CQ. */

#include "mbuf_strides.h"
#include "ops.h"
#include "recovery.h"
#include "strides.h"

/*
 * Frees the mbufs of the WQEs that the device has used. It takes a cyclic ring's WQEs in order, so
 * only the WQEs from index taken up to head are still posted.
 */
static void
free_taken(struct mx_rx_ring *ring, uint32_t taken)
{
	uint32_t posted = 0;

	for (uint32_t i = 0; i < ring->settings.size; i++) {
		struct rte_mbuf **slot = &ring->mbufs[(taken + i) & (ring->settings.size - 1)];

		if (*slot != NULL && i >= ring->head - taken) {
			rte_mempool_put(ring->settings.pool, *slot);
			*slot = NULL;
		}
		posted += *slot != NULL;
	}
	ring->refused = posted - (ring->head - taken);
}

/* Asks the device where its next completion will go. */
static int
ask_for_end(struct mx_port *port, struct mx_rx_ring *ring, uint32_t *end)
{
	const int produced = mx_rx_families[ring->family]->produced(port, ring);
	const uint32_t ahead = (produced - ring->tail) & MX_CQ_INDEX_MASK;

	if (produced < 0)
		return produced;
	*end = ring->tail + ahead;
	/*
	 * A corrupt compressed block can move the tail past the device's position. The end then
	 * lies behind the tail, and the slots between the two are already marked empty.
	 */
	if (ahead > ring->cq.size)
		*end -= MX_CQ_INDEX_MASK + 1;
	else
		ring->counters.errors += ahead;
	ring->lost_track = false;
	return 0;
}

int
mx_ring_skip_completions(struct mx_port *port, struct mx_rx_ring *ring, uint64_t *dropped)
{
	uint32_t end = ring->tail;

	if (ring->lost_track) {
		const int ret = ask_for_end(port, ring, &end);

		if (ret < 0)
			return ret;
	} else {
		const struct mx_waiting waiting =
			mx_rx_families[ring->family]->waiting(ring, MX_NO_MEMBER);

		end += waiting.completions;
		*dropped += waiting.frames;
	}
	if (ring->settings.kind == MX_RING_PRIVATE) {
		mx_ring_empty(ring);
		ring->head = end;
	} else {
		free_taken(ring, end);
	}
	if (mx_rx_families[ring->family]->discard != NULL)
		mx_rx_families[ring->family]->discard(ring,
						      RTE_MAX((int32_t)(end - ring->tail), 0));
	ring->tail = end;
	mx_ring_wake(ring);
	mx_cq_release(&ring->cq, end);
	return 0;
}

int
mx_rxq_reset(struct mx_rxq *rxq, uint64_t *dropped)
{
	struct mx_port *port = rxq->rx->port;
	int ret = mx_rx_families[port->family]->set_ready(port, rxq->ring, rxq->member, false);

	/* A reset leaves the completions in the CQ. In a group, other members' polls take them. */
	if (ret == 0 && rxq->member == NULL)
		ret = mx_ring_skip_completions(port, rxq->ring, dropped);
	return ret;
}

/* Shipping drivers change VLAN stripping only in a ready queue, so this does the same. */
static int
make_ready(struct mx_rxq *rxq)
{
	struct mx_port *port = rxq->rx->port;
	const struct mx_rx_ops *ops = mx_rx_families[port->family];
	int ret = ops->set_ready(port, rxq->ring, rxq->member, true);

	if (ret < 0 || ops->strip_vlan == NULL)
		return ret;
	ret = ops->strip_vlan(port, rxq->ring, rxq->member, mx_rxq_strips_vlan(rxq));
	if (ret < 0)
		ops->set_ready(port, rxq->ring, rxq->member, false);
	return ret;
}

/* Every shipping driver holds the doorbell record at 0 until the queue is ready. */
int
mx_rxq_resume(struct mx_rxq *rxq)
{
	struct mx_rx_ring *ring = rxq->ring;
	int ret;

	if (rxq->member != NULL)
		return make_ready(rxq);
	*ring->record = 0;
	ret = make_ready(rxq);
	if (ret == 0 && mx_rx_has_stride_buffers(&ring->settings))
		mx_strides_publish(ring);
	else if (ret == 0 && ring->settings.mbuf_strides)
		mx_mbuf_strides_publish(ring);
	else if (ret == 0)
		mx_ring_publish(ring);
	return ret;
}
