/* SPDX-License-Identifier: BSD-3-Clause */

/* Shows that the checks in this folder notice what they are there to notice. */

#include <stdlib.h>
#include <unistd.h>

#include <rte_eal.h>
#include <rte_ip.h>
#include <rte_malloc.h>
#include <rte_net.h>

#include "frame.h"
#include "leak.h"

static void
test_every_byte_is_compared(struct rte_mempool *pool, const struct frame *frame)
{
	struct rte_mbuf *mbuf = frame_to_mbuf(frame, pool);
	uint8_t *bytes = rte_pktmbuf_mtod(mbuf, uint8_t *);

	RTE_VERIFY(frame_compare(frame, mbuf) == -1);
	for (int i = 0; i < frame->length; i++) {
		bytes[i] ^= 1;
		RTE_VERIFY(frame_compare(frame, mbuf) == i);
		bytes[i] ^= 1;
	}
	RTE_VERIFY(rte_pktmbuf_trim(mbuf, 1) == 0);
	RTE_VERIFY(frame_compare(frame, mbuf) == frame->length - 1);
	rte_pktmbuf_free(mbuf);
}

static void
test_chain_holds_the_frame(struct rte_mempool *pool, const struct frame *frame)
{
	uint64_t rng = frame->length;
	struct rte_mbuf *mbuf = frame_to_chain(frame, pool, 20, &rng);

	RTE_VERIFY(mbuf->pkt_len == frame->length && mbuf->nb_segs == RTE_MIN(frame->length, 20));
	RTE_VERIFY(frame_compare(frame, mbuf) == -1);
	rte_pktmbuf_free(mbuf);
}

static void
test_dpdk_parses_the_frame(struct rte_mempool *pool, const struct frame *frame)
{
	struct rte_mbuf *mbuf = frame_to_mbuf(frame, pool);
	const void *ip = rte_pktmbuf_mtod_offset(mbuf, void *, RTE_ETHER_HDR_LEN);
	struct rte_net_hdr_lens lengths;
	const uint32_t parsed = rte_net_get_ptype(mbuf, &lengths, RTE_PTYPE_ALL_MASK);
	const uint32_t promised = frame_packet_type(frame);
	const uint32_t l4 = promised & RTE_PTYPE_L4_MASK;

	RTE_VERIFY(RTE_ETH_IS_IPV4_HDR(parsed) == RTE_ETH_IS_IPV4_HDR(promised));
	RTE_VERIFY(RTE_ETH_IS_IPV6_HDR(parsed) == RTE_ETH_IS_IPV6_HDR(promised));
	RTE_VERIFY((parsed & RTE_PTYPE_L4_MASK) == (l4 == RTE_PTYPE_L4_NONFRAG ? 0 : l4));
	if (RTE_ETH_IS_IPV4_HDR(parsed))
		RTE_VERIFY(rte_raw_cksum(ip, lengths.l3_len) == UINT16_MAX);
	if (l4 == RTE_PTYPE_L4_UDP || l4 == RTE_PTYPE_L4_TCP) {
		const uint16_t offset = RTE_ETHER_HDR_LEN + lengths.l3_len;
		uint32_t sum = RTE_ETH_IS_IPV4_HDR(parsed) ? rte_ipv4_phdr_cksum(ip, 0)
							   : rte_ipv6_phdr_cksum(ip, 0);

		sum += rte_raw_cksum(rte_pktmbuf_mtod_offset(mbuf, void *, offset),
				     frame->length - offset);
		RTE_VERIFY(sum % UINT16_MAX == 0);
	}
	rte_pktmbuf_free(mbuf);
}

static void
test_leaks_are_counted(void)
{
	const struct leak_counts baseline = leak_baseline();
	const struct rte_memzone *zone = rte_memzone_reserve("leak", 4096, SOCKET_ID_ANY, 0);
	void *block = rte_malloc(NULL, 8192, 0);
	const int fd = dup(STDERR_FILENO);
	struct leak_counts leaks = leak_since(&baseline);

	RTE_VERIFY(leaks.memzones == 1 && leaks.file_descriptors == 1);
	RTE_VERIFY(leaks.heap_bytes >= 4096 + 8192);
	close(fd);
	rte_free(block);
	rte_memzone_free(zone);
	leaks = leak_since(&baseline);
	RTE_VERIFY(leaks.memzones == 0 && leaks.file_descriptors == 0 && leaks.heap_bytes == 0);
}

static void
test_a_double_free_does_not_hide_a_leak(struct rte_mempool *pool)
{
	struct pool_audit audit = leak_audit_pool(pool);
	struct rte_mbuf *mbufs[3];

	RTE_VERIFY(audit.missing == 0 && audit.duplicated == 0 && audit.dirty == 0);
	RTE_VERIFY(rte_pktmbuf_alloc_bulk(pool, mbufs, RTE_DIM(mbufs)) == 0);
	mbufs[0]->nb_segs = 2;
	rte_mempool_put(pool, mbufs[0]);
	rte_mempool_put(pool, mbufs[1]);
	rte_mempool_put(pool, mbufs[1]);
	audit = leak_audit_pool(pool);
	RTE_VERIFY(audit.missing == 1 && audit.duplicated == 1 && audit.dirty == 1);
}

int
main(int argc, char **argv)
{
	struct rte_mempool *pool;

	RTE_VERIFY(rte_eal_init(argc, argv) >= 0);
	pool = rte_pktmbuf_pool_create("pool", 255, 32, 0, RTE_MBUF_DEFAULT_BUF_SIZE,
				       SOCKET_ID_ANY);
	RTE_VERIFY(pool != NULL);
	for (enum frame_kind kind = 0; kind < FRAME_KINDS; kind++) {
		for (uint16_t length = frame_min_length(kind); length < 100; length++) {
			const struct frame frame = {.kind = kind, .length = length, .seq = length};

			test_every_byte_is_compared(pool, &frame);
			test_chain_holds_the_frame(pool, &frame);
			test_dpdk_parses_the_frame(pool, &frame);
		}
	}
	test_leaks_are_counted();
	test_a_double_free_does_not_hide_a_leak(pool);
	rte_mempool_free(pool);
	rte_eal_cleanup();
	puts("all checks held");
	return EXIT_SUCCESS;
}
