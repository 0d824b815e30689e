/* SPDX-License-Identifier: BSD-3-Clause */

/* Runs of packets that are alike take paths of their own. These cases probe the edges of those. */

#include <rte_vect.h>

#include "parcel.h"

#define CHECKSUMS                                                       \
	(RTE_ETH_TX_OFFLOAD_IPV4_CKSUM | RTE_ETH_TX_OFFLOAD_UDP_CKSUM | \
	 RTE_ETH_TX_OFFLOAD_TCP_CKSUM)
#define ALL_OFFLOADS                                                               \
	(CHECKSUMS | RTE_ETH_TX_OFFLOAD_VLAN_INSERT | RTE_ETH_TX_OFFLOAD_TCP_TSO | \
	 RTE_ETH_TX_OFFLOAD_MULTI_SEGS)
#define MOST 128u

/* The first ONE_POOL kinds keep the promises of fast free. */
#define ONE_POOL 17
static const struct parcel kinds[] = {
	{0},
	{19, 70},
	{260, 300},
	{1000, 1500},
	{64, 700},
	{64, 400, .sums = true},
	{64, 400, .sums = true, .tcp = true},
	{.sums = true, .link = ONE_TAG},
	{.sums = true, .link = TWO_TAGS, .tcp = true},
	{.sums = true, .link = PPPOE},
	{19, 400, .gets_tag = true},
	{64, 400, .gets_tag = true, .sums = true, .link = ONE_TAG},
	{64, 1500, .segments = 5},
	{64, 1500, .segments = 2, .sums = true, .gets_tag = true},
	{64, 1400, .tcp = true, .sums = true, .tso = true},
	{64, 1400, .segments = 4, .tcp = true, .sums = true, .tso = true},
	{64, 1400, .segments = 3, .tcp = true, .sums = true, .tso = true, .gets_tag = true},
	{400, 500, .segments = 3, .torn = true},
	{400, 500, .place = SECOND_POOL},
	{64, 500, .place = ANY_POOL},
	{400, 500, .place = ANY_POOL, .sums = true},
	{400, 500, .place = ANY_POOL, .segments = 4},
	{400, 500, .place = CLONED},
	{400, 500, .place = CLONED, .segments = 3},
	{64, 500, .place = SHARED},
	{64, 500, .place = SHARED, .segments = 2},
	{400, 500, .place = EXTERNAL},
	{400, 500, .place = EXTERNAL, .segments = 2},
	{1000, 1000, .place = UNREGISTERED},
	{1000, 1000, .place = UNREGISTERED, .segments = 2},
};

static unsigned int
send_mixture(struct post *post, unsigned int n, const struct parcel *usual,
	     const struct parcel *odd, uint64_t odd_ones)
{
	const struct parcel *parcels[MOST];

	for (unsigned int i = 0; i < n; i++)
		parcels[i] = (odd_ones >> i % 64 & 1) != 0 ? odd : usual;
	return post_send(post, parcels, n);
}

static struct mlxsim_counters
device_counters(void)
{
	struct mlxsim_counters counters;

	CHECK_EQ(model_get()->counters(0, &counters), 0);
	return counters;
}

/* Each kind meets each other: as one odd packet, or in any order. The queue often fills. */
static void
send_each_pair(struct post *post, size_t count)
{
	static const unsigned int sizes[] = {1, 2, 4, 7, 13, 31, 32, 32, 32, 33, 64, 100};

	for (size_t pair = 0; pair < count * count; pair++) {
		const unsigned int n = sizes[rng_next(&post->rng) % RTE_DIM(sizes)];
		const uint64_t any = rng_next(&post->rng);

		send_mixture(post, n, &kinds[pair / count], &kinds[pair % count],
			     any % 4 == 0 ? any >> 2 : UINT64_C(1) << any / 4 % RTE_MIN(n, 64u));
		if (pair % 3 == 0)
			post_check(post);
	}
	post_check(post);
}

/* The vector code and the scalar code must also make the device do the same work. */
static void
send_with_each_instruction_set(uint64_t offloads, size_t count)
{
	const uint16_t widths[] = {RTE_VECT_SIMD_256, RTE_VECT_SIMD_DISABLED};
	uint64_t wqes[RTE_DIM(widths)], inlined[RTE_DIM(widths)];

	for (size_t i = 0; i < RTE_DIM(widths); i++) {
		struct mlxsim_counters before, after;
		struct post post;

		CHECK_EQ(rte_vect_set_max_simd_bitwidth(widths[i]), 0);
		post_open(&post, offloads);
		before = device_counters();
		send_each_pair(&post, count);
		after = device_counters();
		wqes[i] = after.tx_send_wqes + after.tx_empw_wqes - before.tx_send_wqes -
			  before.tx_empw_wqes;
		inlined[i] = after.tx_inlined - before.tx_inlined;
		post_close(&post);
	}
	CHECK_EQ(wqes[0], wqes[1]);
	CHECK_EQ(inlined[0], inlined[1]);
}

CASE(any_two_kinds_mix_without_offloads)
{
	send_with_each_instruction_set(RTE_ETH_TX_OFFLOAD_MULTI_SEGS, RTE_DIM(kinds));
}

CASE(any_two_kinds_mix_with_every_offload)
{
	send_with_each_instruction_set(ALL_OFFLOADS, RTE_DIM(kinds));
}

CASE(any_two_kinds_mix_with_fast_free)
{
	send_with_each_instruction_set(ALL_OFFLOADS | RTE_ETH_TX_OFFLOAD_MBUF_FAST_FREE, ONE_POOL);
}

/* The burst's WQEs also start at every block, since 32 packets take an odd number of blocks. */
CASE(an_odd_packet_is_noticed_at_each_place_in_a_full_burst)
{
	const struct parcel usual = {400, 400, .sums = true};
	const struct parcel two_tags = {400, 400, .sums = true, .link = TWO_TAGS};
	const struct parcel pppoe = {400, 400, .sums = true, .link = PPPOE};
	const struct parcel odd[] = {
		{400, 400},
		{.sums = true},
		{400, 400, .sums = true, .gets_tag = true},
		pppoe,
		{400, 400, .sums = true, .segments = 2},
		{400, 400, .sums = true, .place = SECOND_POOL},
		{400, 400, .sums = true, .place = SHARED},
		{400, 400, .sums = true, .place = CLONED},
		{400, 400, .sums = true, .place = EXTERNAL},
		{400, 400, .sums = true, .place = UNREGISTERED},
	};
	struct post post;

	post_open(&post, ALL_OFFLOADS);
	for (unsigned int i = 0; i < 32 * RTE_DIM(odd); i++) {
		CHECK_EQ(send_mixture(&post, 32, &usual, &odd[i / 32], 1u << i % 32), 32);
		post_check(&post);
	}
	post_close(&post);
	/* Only its bytes tell this packet from the others. */
	post_open(&post, CHECKSUMS);
	for (unsigned int i = 0; i < 32; i++) {
		CHECK_EQ(send_mixture(&post, 32, &two_tags, &pppoe, 1u << i), 32);
		post_check(&post);
	}
	post_close(&post);
}

/* One WQE serves these packets, as it does with net_mlx5. */
CASE(protocols_tags_and_pools_do_not_split_a_batch)
{
	const struct parcel usual = {400, 400, .sums = true};
	const struct parcel others[] = {
		{400, 400, .sums = true, .tcp = true},
		{400, 400, .sums = true, .link = ONE_TAG},
		{400, 400, .sums = true, .link = TWO_TAGS},
		{400, 400, .sums = true, .place = SECOND_POOL},
		{400, 400, .sums = true, .place = ANY_POOL},
	};
	struct post post;

	post_open(&post, CHECKSUMS);
	for (unsigned int i = 0; i < 30 * RTE_DIM(others); i++) {
		const struct mlxsim_counters before = device_counters();

		CHECK_EQ(send_mixture(&post, 32, &usual, &others[i / 30], rng_next(&post.rng)), 32);
		post_check(&post);
		CHECK_EQ(device_counters().tx_empw_wqes, before.tx_empw_wqes + 1);
		CHECK_EQ(device_counters().tx_send_wqes, before.tx_send_wqes);
	}
	post_close(&post);
}

static void
check_own_buffer(struct rte_mempool *pool __rte_unused, void *arg __rte_unused, void *object,
		 unsigned int index __rte_unused)
{
	const struct rte_mbuf *mbuf = object;

	CHECK(RTE_MBUF_DIRECT(mbuf) && mbuf->buf_addr == mbuf + 1);
	CHECK_EQ(rte_mbuf_iova_get(mbuf), rte_mempool_virt2iova(mbuf) + sizeof(*mbuf));
	CHECK_EQ(mbuf->buf_len, RTE_MBUF_DEFAULT_BUF_SIZE);
}

/* A clone is its frame's only owner once the frame has been sent. */
static void
check_and_free(struct rte_mbuf *clone, const struct frame *frame)
{
	CHECK_EQ(frame_compare(frame, clone), -1);
	CHECK_EQ(rte_mbuf_ext_refcnt_read(clone->shinfo), 1);
	rte_pktmbuf_free(clone);
}

/* Frames go round and round. Every third is short, and so is copied. */
CASE(attached_frames_are_forwarded_and_released)
{
	struct fixture fixture = fixture_probe(0, "mprq_en=1,rxqs_min_mprq=1", new_pool(2048));
	struct rte_mempool *pool = fixture.config.pool;
	struct rte_mbuf *pkts[32], *clone = NULL;
	struct frame frames[RTE_DIM(pkts)];
	unsigned int cloned = 0;

	fixture.config.rx_descriptors = 16 * DESCS;
	fixture_run(&fixture);
	for (unsigned int i = 0; i < RTE_DIM(pkts); i++) {
		frames[i] = fixture_frame(&fixture, i, i % 3 == 2 ? 64 : 1000 + i);
		pkts[i] = frame_to_mbuf(&frames[i], pool);
	}
	for (unsigned int round = 0; round < 400; round++) {
		if (round % 40 == 1) {
			cloned = round / 40 * 3;
			clone = rte_pktmbuf_clone(pkts[cloned], pool);
		} else if (round % 40 == 39) {
			check_and_free(clone, &frames[cloned]);
		}
		CHECK_EQ(rte_eth_tx_burst(fixture.port, 0, pkts, RTE_DIM(pkts)), RTE_DIM(pkts));
		model_step();
		for (unsigned int i = 0; i < RTE_DIM(pkts); i++) {
			pkts[i] = expect_frame(&fixture, &frames[i]);
			/* A buffer that was never released would soon force copies. */
			CHECK_EQ(RTE_MBUF_HAS_EXTBUF(pkts[i]) != 0, frames[i].length > 64);
		}
	}
	rte_pktmbuf_free_bulk(pkts, RTE_DIM(pkts));
	fixture_finish(&fixture);
	rte_mempool_obj_iter(pool, check_own_buffer, NULL);
	CHECK(rte_mempool_lookup("mlxring_strides_0") == NULL);
}
