/* SPDX-License-Identifier: BSD-3-Clause */

/* Gives an Rx queue its ring when the port starts, and starts and stops the queue. */

#include <rte_cycles.h>

#include "ops.h"
#include "recovery.h"

#define EXTRA_OFFLOADS (RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP)

static int
create_private(struct mx_rxq *rxq)
{
	struct mx_port *port = rxq->rx->port;
	struct mx_rx_ring *ring;
	const int ret = mx_ring_create(port, &rxq->settings, &rxq->placement, rxq->index, 0,
				       mx_rxq_strips_vlan(rxq), &ring);

	if (ret < 0)
		return ret;
	ring->rearm = mx_rxq_rearm(rxq);
	ring->types = rxq->rx->types;
	ring->addresses = port->data->mac_addrs;
	__atomic_store_n(&rxq->ring, ring, __ATOMIC_RELEASE);
	return 0;
}

int
mx_rxq_create(struct mx_rxq *rxq)
{
	/* A port can be configured again without setting its queues up again. */
	int ret = mx_rxq_plan(rxq);
	struct mx_rx_ring *shared;

	if (ret < 0)
		return ret;
	if (rxq->settings.kind == MX_RING_PRIVATE)
		return create_private(rxq);
	ret = mx_sharers_ring(rxq, &shared);
	return ret < 0 ? ret : mx_group_join(rxq, shared);
}

static void
set_running(struct mx_rxq *rxq, bool running)
{
	__atomic_store_n(&rxq->running, running, __ATOMIC_RELEASE);
	rxq->rx->port->data->rx_queue_state[rxq->index] =
		running ? RTE_ETH_QUEUE_STATE_STARTED : RTE_ETH_QUEUE_STATE_STOPPED;
	if (running || rxq->member != NULL)
		return;
	__atomic_store_n(&rxq->ring->path, MX_RX_STOPPED, __ATOMIC_RELEASE);
	rxq->ring->working_path = MX_RX_STOPPED;
}

struct mx_counters
mx_rxq_counters(const struct mx_rxq *rxq)
{
	return mx_counters_add(rxq->stats.total, rxq->member != NULL
							 ? mx_member_counters(rxq->member)
							 : rxq->ring->counters);
}

void
mx_rxq_destroy(struct mx_rxq *rxq)
{
	struct mx_rx_ring *ring = rxq->ring;

	if (!mx_rxq_has_ring(rxq))
		return;
	if (rxq->running && rxq->member == NULL)
		rxq->rx->dropped_at_stop +=
			mx_rx_families[ring->family]->waiting(ring, MX_NO_MEMBER).frames;
	set_running(rxq, false);
	if (rxq->member != NULL)
		mx_group_leave(rxq->member);
	else
		ring->in_use = false;
	rxq->stats.total = mx_rxq_counters(rxq);
	rxq->member = NULL;
	rxq->has_stopped = true;
	__atomic_store_n(&rxq->ring, &rxq->rx->no_ring, __ATOMIC_RELEASE);
}

/*
 * A ring never goes back to the path without extras, since packets in its CQ may need them. A
 * port's first rule calls this while a burst may be reading the flags. They only ever turn on, and
 * do so before that rule is in force.
 */
void
mx_rxq_choose_path(struct mx_rxq *rxq)
{
	struct mx_rx_ring *ring = rxq->ring;
	const enum mx_rx_path cyclic = ring->settings.enhanced ? MX_RX_ENHANCED : MX_RX_PLAIN;
	const enum mx_rx_path private =
		mx_rx_has_stride_buffers(&ring->settings) ? MX_RX_STRIDING : cyclic;
	const enum mx_rx_path plain = ring->group != NULL ? MX_RX_SHARED : private;
	struct mx_rx_extras *extras = &ring->extras;
	enum mx_rx_path present = mx_ring_path(ring);
	bool has_extras;

	extras->follows_flows |= rxq->rx->follows_flows || mx_rx_minis_lack_hash(&ring->settings);
	extras->has_rarer =
		extras->follows_flows || extras->timestamp_flag != 0 || extras->crc_size != 0;
	extras->has_second_pass =
		extras->has_rarer || extras->has_lro || mx_rx_has_chains(&ring->settings);
	has_extras = (mx_rxq_offloads(rxq) & EXTRA_OFFLOADS) != 0 || extras->has_second_pass ||
		     extras->drops_echoes;
	ring->working_path = ring->settings.mbuf_strides
				     ? MX_RX_MBUF_STRIDES
				     : RTE_MAX(ring->working_path, plain + has_extras);
	if (ring->settings.parts[0].skip != 0)
		ring->working_path = MX_RX_SELECTIVE;
	/* A burst may find an error meanwhile. The recovery then takes the new path. */
	if (present != MX_RX_FAILED && present != MX_RX_SHARED_FAILED)
		__atomic_compare_exchange_n(&ring->path, &present, ring->working_path, false,
					    __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

int
mx_rxq_start(struct mx_rxq *rxq)
{
	int ret = rxq->member == NULL ? mx_ring_fill(rxq->ring, &rxq->rx->shortage) : 0;

	if (ret == 0)
		ret = mx_rxq_resume(rxq);
	if (ret < 0) {
		if (rxq->member == NULL)
			mx_ring_empty(rxq->ring);
		return ret;
	}
	mx_rxq_choose_path(rxq);
	set_running(rxq, true);
	return 0;
}

/* No source tells how exact the adapter's timer is, so this allows it twice its time. */
bool
mx_rxq_await_merges(const struct mx_rxq *rxq)
{
	if (rxq == NULL || !rxq->running || rxq->settings.lro_size == 0)
		return false;
	rte_delay_us_sleep(2 * mx_rx_families[rxq->ring->family]->lro_timeout(rxq->rx->port));
	return true;
}

int
mx_rxq_stop(struct mx_rxq *rxq)
{
	int ret;

	mx_rxq_await_merges(rxq);
	ret = mx_rxq_reset(rxq, &rxq->rx->dropped_at_stop);
	if (ret == 0)
		set_running(rxq, false);
	return ret;
}

/* A queue that is stopped or has failed gets the setting later, in mx_rxq_resume(). */
int
mx_rxq_set_strip(struct mx_rxq *rxq, enum mx_strip strip)
{
	rxq->strip = strip;
	if (!rxq->running)
		return 0;
	mx_rxq_choose_path(rxq);
	if (rxq->member != NULL ? rxq->member->share->failed : mx_ring_has_failed(rxq->ring))
		return 0;
	return mx_rx_families[rxq->ring->family]->strip_vlan(rxq->rx->port, rxq->ring, rxq->member,
							     mx_rxq_strips_vlan(rxq));
}
