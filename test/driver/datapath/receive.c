/* SPDX-License-Identifier: BSD-3-Clause */

/* Receive under shortage and errors, and the vector path against the scalar one. */

#include <string.h>

#include "support/fixture.h"

CASE(receive_resumes_after_the_pool_ran_dry)
{
	static const unsigned int releases[] = {1, 3, DESCS - 1, DESCS};
	struct fixture fixture = fixture_start(new_pool(DESCS + 1));
	/* Start insists on one more than the ring holds. */
	struct rte_mbuf *spare = rte_pktmbuf_alloc(fixture.config.pool);
	struct frame frame = fixture_frame(&fixture, 0, 64);
	struct rte_mbuf *held[DESCS];
	unsigned int posted = DESCS;
	uint64_t offered = 0;

	for (unsigned int round = 0; round < 1000; round++) {
		uint64_t no_mbuf = stats_of(&fixture).rx_nombuf;

		for (unsigned int i = 0; i <= posted; i++, offered++)
			inject(&fixture, &frame);
		for (unsigned int i = 0; i < posted; i++)
			held[i] = expect_frame(&fixture, &frame);
		expect_nothing(&fixture);
		CHECK(stats_of(&fixture).rx_nombuf > no_mbuf);
		posted = releases[round % RTE_DIM(releases)];
		rte_pktmbuf_free_bulk(held, posted);
		expect_nothing(&fixture);
	}
	check_missed(&fixture, 1000);
	CHECK_EQ(stats_of(&fixture).ipackets, offered - 1000);
	rte_pktmbuf_free(spare);
	fixture_finish(&fixture);
}

CASE(an_oversize_frame_costs_only_itself)
{
	struct rte_mempool *pool = rte_pktmbuf_pool_create(
		"short", 256, 0, 0, RTE_PKTMBUF_HEADROOM + RTE_ETHER_MAX_LEN - 4, 0);
	struct fixture fixture = fixture_start(pool);
	struct frame good = fixture_frame(&fixture, 0, 1514),
		     bad = fixture_frame(&fixture, 1, 1515);
	struct rte_mbuf *mbufs[3];

	for (int i = 0; i < 1000; i++) {
		inject(&fixture, &bad);
		inject(&fixture, &bad);
		inject(&fixture, &good);
		CHECK_EQ(rte_eth_rx_burst(fixture.port, 0, mbufs, RTE_DIM(mbufs)), 1);
		CHECK(mbufs[0]->pkt_len == good.length && frame_compare(&good, mbufs[0]) == -1);
		rte_pktmbuf_free(mbufs[0]);
	}
	CHECK_EQ(stats_of(&fixture).ierrors, 2000);
	fixture_finish(&fixture);
}

CASE(only_configured_types_get_a_hash)
{
	static const uint64_t choices[] = {0, RTE_ETH_RSS_IPV4, RTE_ETH_RSS_UDP,
					   RTE_ETH_RSS_IPV6 | RTE_ETH_RSS_NONFRAG_IPV4_TCP};
	/* mlx4 hashes one set of fields, whatever the frame. */
	static const uint64_t widened[] = {0, RTE_ETH_RSS_IPV4, RTE_ETH_RSS_IP | RTE_ETH_RSS_UDP,
					   RTE_ETH_RSS_IP | RTE_ETH_RSS_TCP};
	struct fixture fixture = fixture_probe(0, "", new_pool(512));

	for (size_t i = 0; i < RTE_DIM(choices); i++) {
		uint64_t types = is_mlx4(&fixture) ? widened[i] : choices[i];

		fixture.config.rss_types = choices[i];
		CHECK_EQ(port_stop(fixture.port), 0);
		fixture_run(&fixture);
		for (int kind = 0; kind < FRAME_KINDS; kind++) {
			struct frame frame = fixture_frame(&fixture, kind, 200);
			struct rte_mbuf *mbuf;
			uint32_t hash;
			bool hashed;

			frame.kind = kind;
			hashed = frame_rss_hash(&frame, types, port_rss_key, &hash);
			inject(&fixture, &frame);
			mbuf = expect_frame(&fixture, &frame);
			CHECK_EQ(mbuf->packet_type, frame_packet_type(&frame));
			CHECK_EQ(mbuf->ol_flags, hashed ? RTE_MBUF_F_RX_RSS_HASH : 0);
			CHECK(!hashed || mbuf->hash.rss == hash);
			rte_pktmbuf_free(mbuf);
		}
	}
	fixture_finish(&fixture);
}

/* An idle poll looks at one byte of the CQ, which a restart leaves behind. */
CASE(an_idle_queue_receives_after_a_restart)
{
	struct fixture fixture = fixture_start(new_pool(512));

	for (uint32_t seq = 0; seq < 3 * DESCS; seq++) {
		const struct frame frame = fixture_frame(&fixture, seq, 64);

		expect_nothing(&fixture);
		for (uint32_t lost = seq % 5; lost > 0; lost--)
			inject(&fixture, &frame);
		CHECK_EQ(rte_eth_dev_rx_queue_stop(fixture.port, 0), 0);
		CHECK_EQ(rte_eth_dev_rx_queue_start(fixture.port, 0), 0);
		inject(&fixture, &frame);
		rte_pktmbuf_free(expect_frame(&fixture, &frame));
	}
	fixture_finish(&fixture);
}

CASE(a_poll_for_no_packets_takes_none_from_an_idle_queue)
{
	struct fixture fixture = fixture_start(new_pool(512));
	const struct frame frame = fixture_frame(&fixture, 0, 64);

	expect_nothing(&fixture);
	inject(&fixture, &frame);
	CHECK_EQ(rte_eth_rx_burst(fixture.port, 0, NULL, 0), 0);
	rte_pktmbuf_free(expect_frame(&fixture, &frame));
	fixture_finish(&fixture);
}

/* Spoils every field that receive must set. */
static void
free_dirty(struct rte_mbuf *mbuf)
{
	mbuf->data_off = mbuf->port = mbuf->data_len = mbuf->vlan_tci = 0x5a5;
	mbuf->packet_type = mbuf->pkt_len = mbuf->hash.rss = 0xa5a5a5a5;
	mbuf->ol_flags |= RTE_MBUF_F_RX_VLAN | RTE_MBUF_F_RX_RSS_HASH;
	rte_pktmbuf_free(mbuf);
}

static void
compare_bursts(const struct fixture sides[2], uint16_t burst, uint32_t *pending)
{
	const size_t from = offsetof(struct rte_mbuf, rearm_data),
		     to = offsetof(struct rte_mbuf, pool);
	struct rte_mbuf *mbufs[2][2 * DESCS];
	uint16_t n = RTE_MIN(burst, *pending);

	for (int side = 0; side < 2; side++)
		CHECK_EQ(rte_eth_rx_burst(sides[side].port, 0, mbufs[side], burst), n);
	for (uint16_t i = 0; i < n; i++) {
		struct rte_mbuf *scalar = mbufs[0][i], *vector = mbufs[1][i];

		CHECK(scalar->port == sides[0].port && vector->port == sides[1].port);
		vector->port = scalar->port;
		CHECK_EQ(memcmp((char *)scalar + from, (char *)vector + from, to - from), 0);
		CHECK_EQ(memcmp(rte_pktmbuf_mtod(scalar, void *), rte_pktmbuf_mtod(vector, void *),
				scalar->data_len),
			 0);
		free_dirty(scalar);
		free_dirty(vector);
	}
	*pending -= n;
}

#ifdef RTE_ARCH_ARM64
#define VECTOR_MODE "Vector Neon"
#else
#define VECTOR_MODE "Vector AVX2"
#endif

static void
start_for_comparison(struct fixture *side, const char *expected_mode, uint64_t offloads)
{
	struct rte_eth_burst_mode mode;
	struct rte_eth_dev_info info;

	CHECK_EQ(port_stop(side->port), 0);
	CHECK_EQ(rte_eth_dev_info_get(side->port, &info), 0);
	side->config.rss_types = PORT_RSS_TYPES & info.flow_type_rss_offloads;
	side->config.share_group = strstr(case_argument, "srq=") != NULL;
	side->config.rx_offloads = offloads & info.rx_offload_capa;
	fixture_run(side);
	CHECK_EQ(rte_eth_promiscuous_enable(side->port), 0);
	CHECK_EQ(rte_eth_rx_burst_mode_get(side->port, 0, &mode), 0);
	CHECK_EQ(strcmp(mode.info, strstr(case_argument, "mprq") ? "Striding RQ" : expected_mode),
		 0);
}

/* Some of the frames have a VLAN tag, or a byte spoilt that a checksum covers. */
static void
inject_alike(const struct fixture sides[2], uint32_t seq, enum frame_kind kind, uint64_t *rng)
{
	struct frame frame =
		fixture_frame(&sides[0], seq, rng_range(rng, frame_min_length(kind), 1510));
	const uint32_t flaw = rng_range(rng, 0, 15), tag = flaw < 3 ? RTE_VLAN_HLEN : 0;
	uint8_t bytes[FRAME_MAX_LEN];

	frame.kind = kind;
	frame_build(&frame, bytes + tag);
	memmove(bytes, bytes + tag, 2 * RTE_ETHER_ADDR_LEN);
	memcpy(bytes + 2 * RTE_ETHER_ADDR_LEN, (uint8_t[]){0x81, 0, seq >> 8, seq}, tag);
	bytes[frame.length - 1] ^= flaw == 2 || flaw == 3;
	bytes[RTE_ETHER_HDR_LEN + offsetof(struct rte_ipv4_hdr, hdr_checksum)] ^= flaw == 4;
	for (int side = 0; side < 2; side++)
		CHECK_EQ(model_get()->inject(side, bytes, frame.length + tag), 0);
}

CASE(scalar_and_vector_return_identical_mbufs)
{
	static const uint64_t offloads[] = {
		0, RTE_ETH_RX_OFFLOAD_CHECKSUM, RTE_ETH_RX_OFFLOAD_VLAN_STRIP,
		RTE_ETH_RX_OFFLOAD_CHECKSUM | RTE_ETH_RX_OFFLOAD_VLAN_STRIP};
	struct rte_mempool *pool = new_pool(1024);
	struct fixture sides[2] = {fixture_probe(0, "rx_vec_en=0", pool),
				   fixture_probe(1, "", pool)};
	uint32_t seq = 0;
	uint64_t rng = 1;

	for (size_t i = 0; i < RTE_DIM(offloads); i++) {
		start_for_comparison(&sides[0], "Scalar", offloads[i]);
		start_for_comparison(&sides[1], VECTOR_MODE, offloads[i]);
		for (uint32_t pending = 0; seq < 25000 * (i + 1);) {
			const enum frame_kind kind = rng_range(&rng, 0, FRAME_KINDS - 1);
			/*
			 * Refill may leave up to a quarter of the ring empty, and a list has a
			 * spare.
			 */
			uint32_t run = rng_range(&rng, 0, DESCS * 3 / 4 - 1 - pending);

			for (pending += run; run > 0; run--)
				inject_alike(sides, seq++, kind, &rng);
			model_step();
			compare_bursts(sides, rng_range(&rng, 0, 1u << rng_range(&rng, 0, 7)),
				       &pending);
		}
	}
	CHECK(stats_of(&sides[0]).ipackets > 99000);
	CHECK_EQ(stats_of(&sides[0]).ibytes, stats_of(&sides[1]).ibytes);
}
