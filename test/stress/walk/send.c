/* SPDX-License-Identifier: BSD-3-Clause */

/* Bursts of every kind of packet that a queue's offloads allow. They stay in flight. */

#include "walk.h"

#define TOO_SHORT 10
#define TOO_LONG 10001
#define L2_INLINE 18

static const struct rte_ether_addr far_end = {{0x02, 0, 0, 0x77, 0xff, 0}};
static const char *const buffer_names[] = {"", ", cloned", ", in the heap", ", in mapped memory"};

static bool
offers(const struct port *port, uint64_t offload)
{
	return has(port->config.tx_offloads, offload);
}

static struct order
plain_order(struct port *port, uint16_t queue, uint16_t length)
{
	struct txq *txq = &port->txqs[queue];
	struct order order = {.packet = packet_new(&far_end, length, NO_VLAN)};
	enum pool pool = POOL_TX;

	if (offers(port, RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE)) {
		txq->sole_pool = txq->sole_pool == POOLS ? POOL_TX : txq->sole_pool;
		pool = txq->sole_pool;
	}
	order.packet.sender = txq_sender(port, queue);
	order.pool = walk.pools[pool];
	pacing_choose_time(port, &order);
	return order;
}

static void
choose_memory(struct order *order, enum process process)
{
	enum pool pool = roll(POOL_PLAIN, process == PRIMARY ? POOL_MAPPED : POOL_PINNED);

	order->buffer = roll(OWN_BUFFER, process == PRIMARY ? MAPPED_BUFFER : HEAP_BUFFER);
	/* DPDK frees a clone of a pinned mbuf with a callback in the process that made the pool. */
	if (pool_is_pinned(pool) &&
	    order->buffer > (process == PRIMARY ? CLONED_BUFFER : OWN_BUFFER))
		return;
	if (pool_can_spare(pool))
		order->pool = walk.pools[pool];
}

static struct order
random_order(struct port *port, uint16_t queue, enum process process, bool own_memory)
{
	const bool chains = offers(port, RTE_ETH_TX_OFFLOAD_MULTI_SEGS);
	const bool too_long = chains && one_in(100);
	const unsigned int longest = one_in(2) ? 300 : chains && one_in(3) ? MAX_MTU : PIECE;
	struct order order =
		plain_order(port, queue, too_long ? TOO_LONG : roll(RTE_ETHER_MIN_LEN, longest));

	if (!own_memory)
		choose_memory(&order, process);
	if (!own_memory && walk.has_gpu && process == PRIMARY && order.buffer <= CLONED_BUFFER &&
	    pool_can_spare(POOL_GPU) && one_in(2))
		order.payload_pool = walk.pools[POOL_GPU];
	if (one_in(100)) {
		order.cut_to = TOO_SHORT;
		return order;
	}
	if (chains && one_in(4))
		order.first_cut = roll(1, 100);
	if (offers(port, RTE_ETH_TX_OFFLOAD_VLAN_INSERT) && one_in(3))
		order.packet.vlan = PICK(vlan_ids);
	if (offers(port, RTE_ETH_TX_OFFLOAD_TCP_TSO) && one_in(4)) {
		packet_make_tcp(&order.packet);
		order.packet.mss = roll(500, 1460);
	}
	order.leaves_checksums =
		order.packet.mss != 0 || (offers(port, RTE_ETH_TX_OFFLOAD_TCP_CKSUM) && one_in(2));
	return order;
}

/* A callback, or memory that only the primary has mapped, ties a packet to its process. */
static bool
is_tied(const struct order *order)
{
	if (order->ready != NULL || order->payload_pool != NULL)
		return true;
	return order->buffer > CLONED_BUFFER || order->pool == walk.pools[POOL_MAPPED] ||
	       (order->buffer == CLONED_BUFFER && order->pool == walk.pools[POOL_PINNED]);
}

/* Whether the driver would have to read device memory to send the packet. */
static bool
is_unreadable(const struct order *order)
{
	const struct packet *packet = &order->packet;
	const unsigned int headers = packet_ip_version(packet) == 4 ? 14 + 20 + 20 : 14 + 40 + 20;
	const unsigned int needed = packet->mss != 0 ? headers : walk.inlines_l2 ? L2_INLINE : 0;

	return order->payload_pool != NULL && order->first_cut < needed;
}

static void
record(struct port *port, struct txq *txq, const struct order *order, enum process process)
{
	const struct packet *packet = &order->packet;
	const bool bad = order->cut_to != 0 || (packet->length >= TOO_LONG && packet->mss == 0) ||
			 is_unreadable(order);
	const bool unmapped = order->buffer == MAPPED_BUFFER && !port->has_mapped;

	note("    took %s, %s%s%s%s", packet_text(packet),
	     order->ready != NULL ? "as received" : order->pool->name, buffer_names[order->buffer],
	     order->first_cut != 0 ? ", cut" : "", bad ? ", which cannot be sent" : "");
	CHECK(txq->head - txq->tail < BACKLOG);
	/* A packet needs no key if it is inlined, and the neighbour's mapping may serve too. */
	txq->departures[txq->head++ % BACKLOG] = (struct departure){
		.packet = *packet,
		.time = order->time,
		.may_leave = !bad,
		.may_be_dropped = bad || unmapped || call_was_struck(),
	};
	if (order->payload_pool != NULL)
		tally(bad ? "payloads refused in device memory"
			  : "payloads sent from device memory");
	if (process == SECONDARY)
		tally("packets sent by the secondary");
	if (order->buffer != OWN_BUFFER)
		tally("cloned or external packets sent");
}

static void
send_orders(struct port *port, uint16_t queue, uint16_t count, enum process process,
	    enum hazard hazard)
{
	struct txq *txq = &port->txqs[queue];
	const bool idle = txq->running && !txq->suspect && txq->head == txq->tail;

	errand->kind = SEND;
	errand->port = port->id;
	errand->queue = queue;
	errand->count = count;
	errand->clone_pool = walk.pools[POOL_TX];
	call_begin(hazard, "%c%u is given %u packets%s", port->name, queue, count,
		   process == SECONDARY ? " by the secondary" : "");
	errand_do(process);
	call_end(0, false);
	EXPECT(errand->count <= (txq->running ? count : 0) && (errand->count > 0 || !idle),
	       "the queue took %u", errand->count);
	for (unsigned int i = 0; i < errand->count; i++) {
		record(port, txq, &errand->orders[i], process);
		txq->user = is_tied(&errand->orders[i]) ? process : txq->user;
	}
}

static enum process
sender(const struct txq *txq)
{
	return txq->user != EITHER_PROCESS ? txq->user : any_process();
}

void
send_some(struct port *port, uint16_t queue)
{
	const struct txq *txq = &port->txqs[queue];
	const enum process process = sender(txq);
	const bool own_memory = offers(port, RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE) || one_in(2);
	const bool plain = one_in(4);
	const uint16_t count = roll(1, one_in(5) ? BURST : 5);

	if (txq->head - txq->tail + count > BACKLOG || !pool_can_spare(POOL_TX))
		return;
	for (unsigned int i = 0; i < count; i++)
		errand->orders[i] = plain ? plain_order(port, queue, roll(RTE_ETHER_MIN_LEN, 400))
					  : random_order(port, queue, process, own_memory);
	send_orders(port, queue, count, process,
		    walk.stalled || one_in(2) ? NO_COMMAND : ANY_BUT_DESTROYS);
}

/* A queue that a fault has stopped must come back if it is given packets. */
void
txq_revive(struct port *port, uint16_t queue)
{
	const struct txq *txq = &port->txqs[queue];
	struct order probe;

	if (!txq->running || !txq->suspect)
		return;
	probe = plain_order(port, queue, RTE_ETHER_MIN_LEN);
	for (unsigned int round = 0; txq->suspect; round++) {
		if (round > 2)
			be_patient(round, "a Tx queue to recover");
		errand->orders[0] = probe;
		send_orders(port, queue, 1, txq->user == SECONDARY ? SECONDARY : PRIMARY,
			    NO_COMMAND);
		cable_step();
	}
}

void
step_send(struct port *port)
{
	send_some(port, roll(0, port->config.tx_queues - 1));
}

/* With fast free, an application promises mbufs of one pool, but cannot know about strides. */
static bool
can_forward(const struct port *port, struct txq *txq, const struct rte_mbuf *mbuf)
{
	const enum pool pool = pool_of(mbuf);

	if (mbuf->nb_segs > 1 && !offers(port, RTE_ETH_TX_OFFLOAD_MULTI_SEGS))
		return false;
	if (!offers(port, RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE))
		return true;
	if (txq->sole_pool == POOLS && pool <= POOL_JUMBO)
		txq->sole_pool = pool;
	return txq->sole_pool == pool && mbuf->nb_segs == 1;
}

void
step_forward(struct port *port)
{
	const uint16_t queue = roll(0, port->config.tx_queues - 1);
	struct txq *txq = &port->txqs[queue];
	struct order *order = errand->orders;

	if (txq->user == SECONDARY || txq->head - txq->tail + BURST > BACKLOG)
		return;
	/* A forwarded frame keeps its address, which may be one of the adapter's own. */
	if (port->config.loopback || (neighbour(port)->started && neighbour(port)->config.loopback))
		return;
	while (kept_take(order)) {
		if (!can_forward(port, txq, order->ready)) {
			rte_pktmbuf_free(order->ready);
			continue;
		}
		order->packet.sender = txq_sender(port, queue);
		rte_pktmbuf_mtod(order->ready, uint8_t *)[SENDER_OFFSET] = order->packet.sender;
		order++;
		tally("packets forwarded");
	}
	if (order > errand->orders)
		send_orders(port, queue, order - errand->orders, PRIMARY, NO_COMMAND);
}

/* A queue with a deferred start exists in the adapter already. */
static void
suspect_all(void)
{
	FOR_EACH_PORT(port)
		for (unsigned int i = 0; i < QUEUES; i++)
			port->txqs[i].suspect = port->started && port->txqs[i].set_up;
}

void
step_tx_error(struct port *port)
{
	step_send(port);
	if (one_in(2))
		fault_add("tx-queue-error");
	else
		fault_add("tx-error,at=%u", roll(1, 4));
	/* The packets that leave in this pass do not show that their queue has survived it. */
	walk.tx_fault_is_set = true;
	suspect_all();
	cable_step();
	walk.tx_fault_is_set = false;
	model_get()->clear_faults();
}
