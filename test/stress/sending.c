/* SPDX-License-Identifier: BSD-3-Clause */

#include <ethdev_driver.h>

#include "rig.h"
#include "tx/txq.h"

#define MOST_BLOCKS (4 * DESCS)
#define LONGEST_INLINED 300

static uint16_t
nth_length(unsigned int n)
{
	return n <= LONGEST_INLINED ? n : RIG_MAX_LENGTH + n - LONGEST_INLINED - 1;
}

/* A packet alone and one in company take different kinds of WQE. */
CASE(every_length_leaves_from_every_block)
{
	const unsigned int sends = 2 * (LONGEST_INLINED + 3);
	unsigned int done[MOST_BLOCKS] = {0};
	const struct mx_txq *txq;

	rig_init();
	rig_open();
	txq = rte_eth_devices[rig.ports[0].port].data->tx_queues[0];
	CHECK(txq->blocks <= MOST_BLOCKS);
	for (unsigned int left = sends * txq->blocks; left > 0;) {
		unsigned int *count = &done[txq->head.blocks % txq->blocks];
		const unsigned int n =
			*count < sends ? (left--, (*count)++) : rig_random(0, sends - 1);
		struct rte_mbuf *pkts[2] = {rig_packet(nth_length(n / 2), 1)};
		/* Some adapters need 18 bytes, and the longest frame fits no Rx buffer. */
		const bool must_arrive =
			pkts[0]->pkt_len >= 18 && pkts[0]->pkt_len <= RIG_MAX_LENGTH;

		if (n % 2 == 1)
			pkts[1] = rig_packet(RTE_ETHER_MIN_LEN, 1);
		CHECK_EQ(rig_transmit(pkts, 1 + n % 2), 1 + n % 2);
		CHECK(rig_drain() >= must_arrive + n % 2);
	}
	rig_balance();
	rig_close();
}

CASE(awkward_packets_are_sent_or_counted)
{
	rig_init();
	rig_open();
	for (uint64_t round = rig_scaled(1200); round > 0; round--) {
		rig_send_awkward(rig_random(1, 16));
		rig_drain();
		if (round % 16 == 0)
			rig_pass(1);
	}
	rig_balance();
	rig_close();
}
