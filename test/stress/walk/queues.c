/* SPDX-License-Identifier: BSD-3-Clause */

/* Sets single queues up, and starts and stops them, also in a started port. */

#include <errno.h>

#include <rte_version.h>

#include "walk.h"

#if RTE_VERSION >= RTE_VERSION_NUM(26, 7, 0, 0)
#define offers_selective_rx(port) (port)->info.rx_seg_capa.selective_rx
#else
#define offers_selective_rx(port) false
#endif

static struct rxq_setup
random_setup(const struct port *port, uint16_t queue)
{
	const struct rxq *peer = &neighbour(port)->rxqs[queue];
	const bool can_share = has(port->info.dev_capa, RTE_ETH_DEV_CAPA_RXQ_SHARE);
	const uint64_t offered = port->info.rx_queue_offload_capa;
	struct rxq_setup setup = {0};

	setup.pool = one_in(3) ? POOL_PLAIN : roll(POOL_PLAIN, POOL_SMALL);
	setup.descs = 16 << roll(0, 3);
	setup.in_group = can_share && one_in(3);
	setup.offloads = one_in(4) ? RTE_ETH_RX_OFFLOAD_SCATTER : 0;
	setup.offloads |= one_in(6) ? offered & RTE_ETH_RX_OFFLOAD_TCP_LRO : 0;
	if (!setup.in_group && has(offered, RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT) && one_in(6)) {
		setup.split = roll(RTE_ETHER_MIN_LEN, 200);
		setup.offloads |= RTE_ETH_RX_OFFLOAD_BUFFER_SPLIT;
		setup.discards = offers_selective_rx(port) && one_in(2);
		setup.pool = !setup.discards && walk.has_gpu && one_in(2) ? POOL_GPU : setup.pool;
	}
	if (can_share && peer->set_up && peer->setup.in_group && !one_in(4))
		setup = peer->setup;
	setup.deferred = one_in(10);
	return setup;
}

static int
call_rx_setup(const struct port *port, uint16_t queue, const struct rxq_setup *setup)
{
	union rte_eth_rxseg parts[] = {
		{.split = {.mp = walk.pools[POOL_SMALL], .length = setup->split}},
		{.split = {.mp = setup->discards ? NULL : walk.pools[setup->pool]}},
	};
	const struct rte_eth_rxconf conf = {
		.rx_deferred_start = setup->deferred,
		.rx_nseg = setup->split != 0 ? RTE_DIM(parts) : 0,
		.rx_seg = setup->split != 0 ? parts : NULL,
		.share_group = setup->in_group,
		.share_qid = setup->in_group ? queue : 0,
		.offloads = setup->offloads,
	};

	call_begin(ANY_COMMAND, "rte_eth_rx_queue_setup(%c, %u, %u, %s), split at %u%s%s%s%s",
		   port->name, queue, setup->descs,
		   setup->discards ? "no pool" : walk.pools[setup->pool]->name, setup->split,
		   has(setup->offloads, RTE_ETH_RX_OFFLOAD_SCATTER) ? ", scatter" : "",
		   has(setup->offloads, RTE_ETH_RX_OFFLOAD_TCP_LRO) ? ", LRO" : "",
		   setup->in_group ? ", shared" : "", setup->deferred ? ", deferred" : "");
	return rte_eth_rx_queue_setup(port->id, queue, setup->descs, rte_socket_id(), &conf,
				      setup->split != 0 ? NULL : walk.pools[setup->pool]);
}

void
rxq_set_up(struct port *port, uint16_t queue)
{
	const bool runtime = has(port->info.dev_capa, RTE_ETH_DEV_CAPA_RUNTIME_RX_QUEUE_SETUP);
	struct rxq *rxq = &port->rxqs[queue];
	struct rxq_setup setup = random_setup(port, queue);
	bool may_refuse, worked;

	/* Most queues should be ones that can work. */
	for (int i = roll(0, 8); i > 0 && !ring_is_possible(port, queue, &setup); i--)
		setup = random_setup(port, queue);
	if (port->started && (rxq->running || !runtime)) {
		call_end_refused(call_rx_setup(port, queue, &setup), EBUSY);
		return;
	}
	area_prepare_for_stop(port);
	may_refuse = !ring_is_possible(port, queue, &setup) ||
		     (port->started &&
		      (port->config.interrupts || setup.in_group || rxq->setup.in_group));
	ledger_before_clearing(port);
	worked = call_end(call_rx_setup(port, queue, &setup), may_refuse);
	if (!worked && port->started) {
		tally("failed Rx set-ups in a started port");
		return;
	}
	ledger_after_clearing(port);
	if (port->started)
		ring_leave(port, queue);
	/* ethdev gives the queue only the offloads that its port lacks. */
	setup.offloads &= ~port->config.rx_offloads;
	*rxq = (struct rxq){.set_up = worked, .setup = setup};
	if (port->started)
		ring_join(port, queue);
}

void
txq_set_up(struct port *port, uint16_t queue)
{
	const struct rte_eth_txconf conf = {.tx_deferred_start = one_in(10)};
	const uint16_t descs = 64 << roll(0, 2);
	struct txq *txq = &port->txqs[queue];
	bool worked;
	int ret;

	ledger_before_clearing(port);
	call_begin(ANY_COMMAND, "rte_eth_tx_queue_setup(%c, %u, %u)%s", port->name, queue, descs,
		   conf.tx_deferred_start ? ", deferred" : "");
	ret = rte_eth_tx_queue_setup(port->id, queue, descs, rte_socket_id(), &conf);
	if (txq->running) {
		call_end_refused(ret, EBUSY);
		return;
	}
	worked = call_end(ret, false);
	if (!worked && port->started)
		return;
	ledger_after_clearing(port);
	txq->set_up = worked;
	txq->descs = descs;
	txq->deferred = conf.tx_deferred_start;
}

static void
rxq_stop(struct port *port, uint16_t queue)
{
	struct rxq *rxq = &port->rxqs[queue];

	call_begin(ANY_COMMAND, "rte_eth_dev_rx_queue_stop(%c, %u)", port->name, queue);
	if (!call_end(rte_eth_dev_rx_queue_stop(port->id, queue), false))
		return;
	rxq->running = false;
	if (!rxq->ring->shared)
		ring_drop_waiting(rxq->ring);
}

void
txq_stop(struct port *port, uint16_t queue, enum hazard hazard)
{
	struct rte_eth_txq_info info;
	bool stopped;

	call_begin(hazard, "rte_eth_dev_tx_queue_stop(%c, %u)", port->name, queue);
	stopped = call_end(rte_eth_dev_tx_queue_stop(port->id, queue), false);
	/* As for a port, a destroy that the adapter refuses gives an error after the stop. */
	if (!stopped) {
		CHECK_EQ(rte_eth_tx_queue_info_get(port->id, queue, &info), 0);
		stopped = info.queue_state == RTE_ETH_QUEUE_STATE_STOPPED;
	}
	if (stopped && port->txqs[queue].running)
		txq_stopped(port, &port->txqs[queue]);
}

void
step_set_up_queue(struct port *port)
{
	const bool rx = one_in(2), stops = port->started && !one_in(8);
	const uint16_t queue = roll(0, (rx ? port->config.rx_queues : port->config.tx_queues) - 1);

	if (rx && stops)
		rxq_stop(port, queue);
	else if (stops)
		txq_stop(port, queue, ANY_COMMAND);
	(rx ? rxq_set_up : txq_set_up)(port, queue);
}

/* A stopped queue is more likely to start than a running one is to stop. */
void
step_switch_rx_queue(struct port *port)
{
	const uint16_t queue = roll(0, port->config.rx_queues - 1);
	struct rxq *rxq = &port->rxqs[queue];

	if (one_in(3)) {
		rxq_stop(port, queue);
		return;
	}
	call_begin(ANY_COMMAND, "rte_eth_dev_rx_queue_start(%c, %u)", port->name, queue);
	if (!call_end(rte_eth_dev_rx_queue_start(port->id, queue), false) || rxq->running)
		return;
	rxq->running = true;
	/* A shared ring may still hold the error that the member had before its stop. */
	rxq->suspect &= rxq->ring->shared;
}

void
step_switch_tx_queue(struct port *port)
{
	const uint16_t queue = roll(0, port->config.tx_queues - 1);

	if (one_in(3)) {
		send_some(port, queue);
		txq_stop(port, queue, ANY_COMMAND);
		return;
	}
	call_begin(ANY_COMMAND, "rte_eth_dev_tx_queue_start(%c, %u)", port->name, queue);
	if (call_end(rte_eth_dev_tx_queue_start(port->id, queue), false) &&
	    !port->txqs[queue].running)
		txq_started(&port->txqs[queue]);
}
