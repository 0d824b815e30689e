/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Counters that wrap. The driver has no test mode, so a case adds an offset to the counters in its
 * queue structs. The device still counts from 0, so the case checks each CQ doorbell record itself
 * and passes it on without the offset.
 */

#include <ethdev_driver.h>

#include "rig.h"
#include "rx/rxq.h"
#include "tx/txq.h"

#define CQ_MASK 0xffffff
#define LEAD (2 * DESCS) /* whole pairs of laps keep the owner bits */
#define SQ_LEAD (1u << 16) /* an mlx5 WQE carries that much of its index */

static struct relay {
	const uint32_t *counter;
	uint32_t offset;
	volatile rte_be32_t written, *record;
} relays[2];

static void
relay_records(void)
{
	for (struct relay *relay = relays; relay < relays + RTE_DIM(relays); relay++) {
		CHECK_EQ(rte_be_to_cpu_32(relay->written), *relay->counter & CQ_MASK);
		*relay->record = rte_cpu_to_be_32((*relay->counter - relay->offset) & CQ_MASK);
	}
}

static void
divert(struct relay *relay, struct mx_cq *cq, uint32_t *counter, uint32_t offset)
{
	*counter += offset;
	*relay = (struct relay){counter, offset, rte_cpu_to_be_32(*counter & CQ_MASK), cq->record};
	cq->record = &relay->written;
}

/* Bursts of each size, each way. Those longer than the ring overflow it. */
static unsigned int
exchange(void)
{
	static const unsigned int bursts[] = {1, 1, 1, 1, 1, 1, 3, 3, 3, 32, 33, DESCS + 36};
	const unsigned int burst = RIG_PICK(bursts);
	unsigned int received = 0, n;

	CHECK(rig_send(burst) > 0);
	rig_step();
	while ((n = rig_poll(RIG_PICK(bursts))) > 0)
		received += n;
	return received;
}

static void
cross(uint32_t wrap)
{
	const struct rte_eth_dev_data *data = rte_eth_devices[rig.ports[0].port].data;
	struct mx_rx_ring *ring = ((struct mx_rxq *)data->rx_queues[0])->ring;
	struct mx_txq *txq = data->tx_queues[0];

	ring->head += wrap - LEAD;
	ring->origin += wrap - LEAD;
	divert(&relays[0], &ring->cq, &ring->tail, wrap - LEAD);
	txq->head = txq->tail = txq->signalled = (struct mx_tx_place){wrap - LEAD, wrap - SQ_LEAD};
	txq->cq_head += wrap - 2 * txq->cq.size;
	divert(&relays[1], &txq->cq, &txq->cq_tail, wrap - 2 * txq->cq.size);
	rig.before_step = relay_records;
	while ((int32_t)(txq->tail.blocks - wrap) < LEAD || (int32_t)(ring->tail - wrap) < 1 << 16)
		exchange();
	CHECK((int32_t)(txq->cq_tail - wrap) > 0);
	rig_balance();
	rig.before_step = NULL;
}

CASE(counters_cross_2_to_the_24_and_32)
{
	static const uint32_t wraps[] = {1u << 24, 0};

	rig_init();
	for (size_t i = 0; i < RTE_DIM(wraps); i++) {
		rig_open();
		cross(wraps[i]);
		rig_close();
	}
}

/* With nothing preset. A scale of 85 passes 2^24 completions. */
CASE(bursts_of_every_size_wrap_the_rings)
{
	const uint64_t packets = rig_scaled(200000);

	rig_init();
	rig_open();
	for (uint64_t received = 0; received < packets;)
		received += exchange();
	rig_balance();
	rig_close();
}
