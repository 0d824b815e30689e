/* SPDX-License-Identifier: BSD-3-Clause */

/* Received mbufs that the application keeps, changes, sends on and frees later. */

#include <pthread.h>
#include <string.h>

#include "puppet.h"

#define MAX_HELD 4096
#define BURST 32

static struct rte_mbuf *held[MAX_HELD];
static unsigned int held_count;

/* Polls until the queue is empty. Answers how many packets are now held. */
COMMAND(hold)
{
	uint16_t n;

	do {
		n = rte_eth_rx_burst(port, queue, &held[held_count],
				     RTE_MIN(MAX_HELD - held_count, (unsigned int)BURST));
		held_count += n;
	} while (n > 0);
	return json_integer(held_count);
}

COMMAND(held)
{
	static uint8_t copy[UINT16_MAX];
	json_t *packets = json_array();

	for (unsigned int i = 0; i < held_count; i++) {
		const struct rte_mbuf *mbuf = held[i];
		const void *data = rte_pktmbuf_read(mbuf, 0, mbuf->pkt_len, copy);

		rte_mbuf_sanity_check(mbuf, 1);
		json_array_append_new(
			packets,
			json_pack("{so sb sb si}", "data", to_hex(data, mbuf->pkt_len), "external",
				  RTE_MBUF_HAS_EXTBUF(mbuf) != 0, "true_iova",
				  rte_mbuf_iova_get(mbuf) == rte_mem_virt2iova(mbuf->buf_addr),
				  "headroom", rte_pktmbuf_headroom(mbuf)));
	}
	return packets;
}

/* Overwrites all the room around the data, which is the application's to use. */
COMMAND(scribble)
{
	for (unsigned int i = 0; i < held_count; i++) {
		for (struct rte_mbuf *mbuf = held[i]; mbuf != NULL; mbuf = mbuf->next) {
			memset(mbuf->buf_addr, UINT8_MAX, rte_pktmbuf_headroom(mbuf));
			memset(rte_pktmbuf_mtod_offset(mbuf, void *, mbuf->data_len), UINT8_MAX,
			       rte_pktmbuf_tailroom(mbuf));
		}
	}
	return json_integer(0);
}

static void *
free_held(void *arg __rte_unused)
{
	rte_pktmbuf_free_bulk(held, held_count);
	held_count = 0;
	return NULL;
}

/* Frees them on a thread that EAL does not know. */
COMMAND(release)
{
	pthread_t thread;

	RTE_VERIFY(pthread_create(&thread, NULL, free_held, NULL) == 0);
	return json_integer(-pthread_join(thread, NULL));
}

/* Sends them in one burst. Answers how many the port took; the rest are freed. */
COMMAND(forward)
{
	const uint16_t sent = rte_eth_tx_burst(port, queue, held, held_count);

	rte_pktmbuf_free_bulk(&held[sent], held_count - sent);
	held_count = 0;
	model_step();
	return json_integer(sent);
}
