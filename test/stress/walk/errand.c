/* SPDX-License-Identifier: BSD-3-Clause */

#include "errand.h"

#include <errno.h>
#include <string.h>

#include "history.h"

struct errand *errand;

static void
sight(struct rte_mbuf *mbuf, struct sighting *sighting)
{
	sighting->head = *mbuf;
	sighting->chain_bytes = sighting->chain_segments = 0;
	for (const struct rte_mbuf *part = mbuf; part != NULL; part = part->next) {
		EXPECT(sighting->chain_bytes + part->data_len <= PACKET_MAX_LEN &&
			       part->data_off + part->data_len <= part->buf_len,
		       "a received segment is longer than its buffer or than any frame");
		memcpy(sighting->bytes + sighting->chain_bytes, data_of(part), part->data_len);
		sighting->chain_bytes += part->data_len;
		sighting->chain_segments++;
	}
	sighting->kept = rte_eal_process_type() == RTE_PROC_PRIMARY ? mbuf : NULL;
	if (sighting->kept == NULL)
		rte_pktmbuf_free(mbuf);
}

static void
receive(void)
{
	struct rte_mbuf *mbufs[BURST];

	errand->count = rte_eth_rx_burst(errand->port, errand->queue, mbufs, errand->count);
	for (unsigned int i = 0; i < errand->count; i++)
		sight(mbufs[i], &errand->sightings[i]);
}

static void
transmit(void)
{
	const uint16_t offered = errand->count;
	struct rte_mbuf *mbufs[BURST];

	for (unsigned int i = 0; i < offered; i++)
		mbufs[i] = order_build(&errand->orders[i]);
	errand->count = rte_eth_tx_burst(errand->port, errand->queue, mbufs, offered);
	for (unsigned int i = errand->count; i < offered; i++)
		rte_pktmbuf_free(mbufs[i]);
}

/* As dpdk-proc-info does. Only the secondary looks, so a change has to be refused. */
static void
look(void)
{
	struct rte_eth_xstat xstats[256];
	struct rte_eth_dev_info info;
	struct rte_eth_link link;

	expect_equal(rte_eth_dev_info_get(errand->port, &info), 0, "rte_eth_dev_info_get()");
	expect_equal(rte_eth_link_get_nowait(errand->port, &link), 0, "rte_eth_link_get_nowait()");
	expect_equal(rte_eth_stats_get(errand->port, &errand->stats), 0, "rte_eth_stats_get()");
	EXPECT(rte_eth_xstats_get(errand->port, xstats, RTE_DIM(xstats)) > 0, "no xstats");
	expect_equal(rte_eth_dev_set_link_down(errand->port), -ENOTSUP, "a change of the link");
}

void
errand_run(void)
{
	if (errand->kind == RECEIVE)
		receive();
	else if (errand->kind == SEND)
		transmit();
	else
		look();
}
