/* SPDX-License-Identifier: BSD-3-Clause */

/* Shared receive rings. The case's argument picks the kind. */

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "support/fixture.h"

#define MAX_MEMBERS 8
#define POOL_SIZE 512
/* Refill may leave up to a quarter of the ring empty, and a list has a spare. */
#define SAFE_RUN (DESCS * 3 / 4 - 1)

static struct fixture members[MAX_MEMBERS];
static struct rte_mempool *pool;
static uint32_t next_seq;

static bool
is_list(void)
{
	return strstr(case_argument, "srq=list") != NULL;
}

static struct fixture
probe_member(unsigned int index, const char *more)
{
	struct fixture member;
	char devargs[64];

	if (pool == NULL)
		pool = new_pool(POOL_SIZE);
	snprintf(devargs, sizeof(devargs), "mac=02:00:00:00:01:%02x%s", index, more);
	member = fixture_probe(0, devargs, pool);
	member.config.share_group = 1;
	return member;
}

static void
start_members(unsigned int count)
{
	for (unsigned int i = 0; i < count; i++) {
		members[i] = probe_member(i, "");
		fixture_run(&members[i]);
	}
	CHECK_EQ(count_regions(MLXSIM_SRQ), 1);
	CHECK_EQ(rte_mempool_in_use_count(pool), DESCS - is_list());
}

static void
finish_members(unsigned int count)
{
	for (unsigned int i = count; i-- > 1;) {
		CHECK_EQ(port_stop(members[i].port), 0);
		CHECK_EQ(port_remove(members[i].port), 0);
	}
	fixture_finish(&members[0]);
}

/* Queues a new frame for a member. The device has yet to step. */
static struct frame
offer(unsigned int to)
{
	struct frame frame = fixture_frame(&members[to], next_seq, 64 + next_seq % 1451);
	uint8_t bytes[FRAME_MAX_LEN];

	next_seq++;
	frame.sender = to;
	frame_build(&frame, bytes);
	CHECK_EQ(model_get()->inject(0, bytes, frame.length), 0);
	return frame;
}

/* Polls through one member, and expects exactly these frames. */
static void
expect_frames(unsigned int through, const struct frame *frames, unsigned int n)
{
	struct rte_mbuf *mbufs[2 * DESCS];

	CHECK_EQ(rte_eth_rx_burst(members[through].port, 0, mbufs, RTE_DIM(mbufs)), n);
	for (unsigned int i = 0; i < n; i++) {
		CHECK_EQ(mbufs[i]->port, members[frames[i].sender].port);
		CHECK_EQ(mbufs[i]->pkt_len, frames[i].length);
		CHECK_EQ(frame_compare(&frames[i], mbufs[i]), -1);
	}
	rte_pktmbuf_free_bulk(mbufs, n);
}

static void
pass_frames(unsigned int to, unsigned int through, unsigned int n)
{
	while (n-- > 0) {
		struct frame frame = offer(to);

		model_step();
		expect_frames(through, &frame, 1);
	}
}

static void
exchange(unsigned int count)
{
	uint64_t packets[MAX_MEMBERS] = {0}, bytes[MAX_MEMBERS] = {0}, rng = count;

	start_members(count);
	while (next_seq < 200000) {
		unsigned int n = rng_range(&rng, 1, SAFE_RUN), to = 0;
		struct frame frames[SAFE_RUN];

		for (unsigned int i = 0; i < n; i++) {
			if (rng_range(&rng, 0, 3) == 0)
				to = rng_range(&rng, 0, count - 1);
			frames[i] = offer(to);
			packets[to]++;
			bytes[to] += frames[i].length;
		}
		model_step();
		expect_frames(rng_range(&rng, 0, count - 1), frames, n);
		/* Each mbuf is in the pool or in one WQE. */
		CHECK(rte_mempool_in_use_count(pool) >= SAFE_RUN);
		CHECK(rte_mempool_in_use_count(pool) <= DESCS);
	}
	for (unsigned int i = 0; i < count; i++) {
		struct rte_eth_stats stats = stats_of(&members[i]);

		CHECK(stats.ipackets == packets[i] && stats.ibytes == bytes[i]);
		CHECK(stats.ierrors == 0 && stats.imissed == 0 && stats.rx_nombuf == 0);
	}
	finish_members(count);
}

CASE(one_member)
{
	exchange(1);
}

CASE(two_members)
{
	exchange(2);
}

CASE(eight_members)
{
	exchange(8);
}

CASE(one_wqe_is_held_for_ten_laps)
{
	struct frame held;

	start_members(2);
	pass_frames(0, 0, 5);
	CHECK_EQ(model_get()->hold(0, true), 0);
	held = offer(1);
	model_step();
	if (is_list()) {
		pass_frames(0, 0, 10 * DESCS);
	} else {
		/* A cyclic ring cannot be posted past the held WQE, so it drops after one lap. */
		pass_frames(0, 0, DESCS - 1);
		for (int i = 0; i < 9 * DESCS; i++) {
			offer(0);
			model_step();
			expect_frames(0, NULL, 0);
		}
	}
	check_missed(&members[0], is_list() ? 0 : 9 * DESCS);
	CHECK_EQ(model_get()->hold(0, false), 0);
	model_step();
	expect_frames(0, &held, 1);
	pass_frames(1, 0, 3 * DESCS);
	finish_members(2);
}

CASE(a_member_stops_with_completions_pending)
{
	struct frame kept[2];

	start_members(2);
	for (unsigned int round = 1; round <= 20; round++) {
		kept[0] = offer(0);
		for (int i = 0; i < 10; i++)
			offer(1);
		kept[1] = offer(0);
		model_step();
		CHECK_EQ(port_stop(members[1].port), 0);
		expect_frames(0, kept, 2);
		CHECK_EQ(stats_of(&members[0]).ierrors, 0);
		CHECK_EQ(port_xstat(members[1].port, "rx_stop_dropped_packets"), 10 * round);
		CHECK_EQ(port_start(members[1].port), 0);
		pass_frames(1, round % 2, 7);
		CHECK_EQ(stats_of(&members[1]).ipackets, 7 * round);
	}
	finish_members(2);
}

/* The WQE index in the CQE of the newest frame, if every frame so far has had one. */
static rte_be16_t *
newest_index(void)
{
	size_t size;
	uint8_t *cq = rx_cq(members, &size);

	return (rte_be16_t *)&cq[((next_seq - 1) % DESCS + 1) * size - (is_mlx4(members) ? 8 : 4)];
}

CASE(a_repeated_or_wild_index_is_refused)
{
	struct frame frames[2];
	rte_be16_t first;
	uint64_t refused = 1;

	start_members(1);
	frames[0] = offer(0);
	model_step();
	first = *newest_index();
	offer(0);
	model_step();
	*newest_index() = first;
	frames[1] = offer(0);
	model_step();
	expect_frames(0, frames, 2);
	if (is_list()) {
		/* Out of range, and the spare that has never been posted. */
		static const uint16_t wild[] = {DESCS, UINT16_MAX, DESCS - 1};

		for (size_t i = 0; i < RTE_DIM(wild); i++, refused++) {
			offer(0);
			model_step();
			*newest_index() = rte_cpu_to_be_16(wild[i]);
			expect_frames(0, NULL, 0);
		}
	}
	/* A list does without the WQEs that those should have named. A cycle restarts at them. */
	for (unsigned int i = 0; i < 10 * DESCS; i++) {
		pass_frames(0, 0, 1);
		expect_frames(0, NULL, 0);
	}
	CHECK_EQ(stats_of(&members[0]).ierrors, refused);
	finish_members(1);
}

CASE(members_close_in_any_order)
{
	for (unsigned int order = 0; order < 24; order++) {
		unsigned int left[] = {0, 1, 2, 3}, code = order;

		start_members(4);
		for (unsigned int n = 4; n > 0; code /= n--) {
			unsigned int leaving = left[code % n];

			for (unsigned int i = 0; i < n; i++)
				pass_frames(left[i], left[(i + 1) % n], 20);
			left[code % n] = left[n - 1];
			offer(leaving);
			model_step();
			CHECK_EQ(port_stop(members[leaving].port), 0);
			CHECK_EQ(port_remove(members[leaving].port), 0);
			CHECK_EQ(count_regions(MLXSIM_SRQ), n > 1);
		}
		check_pool_whole(pool);
		CHECK_EQ(leak_since(&members[0].baseline).device_objects, 0);
		CHECK_EQ(leak_since(&members[0].baseline).heap_bytes, 0);
	}
}

CASE(a_shared_ring_resumes_after_the_pool_ran_dry)
{
	struct rte_mbuf *hoard[POOL_SIZE];
	unsigned int n = 0;

	start_members(2);
	while ((hoard[n] = rte_pktmbuf_alloc(pool)) != NULL)
		n++;
	for (int i = 0; i < DESCS; i++)
		offer(i % 2);
	while (model_step() > 0)
		continue;
	n += rte_eth_rx_burst(members[0].port, 0, &hoard[n], DESCS);
	CHECK_EQ(n, POOL_SIZE);
	CHECK(stats_of(&members[1]).rx_nombuf > 0);
	/* One mbuf is enough to go on. */
	rte_pktmbuf_free(hoard[--n]);
	for (int i = 0; i < 3 * DESCS; i++) {
		expect_frames(0, NULL, 0);
		pass_frames(i % 2, 1, 1);
	}
	rte_pktmbuf_free_bulk(hoard, n);
	finish_members(2);
}

CASE(an_oversize_frame_counts_for_its_member)
{
	struct frame frame;

	pool = rte_pktmbuf_pool_create("short", POOL_SIZE, 0, 0, RTE_PKTMBUF_HEADROOM + 1514, 0);
	start_members(2);
	frame = fixture_frame(&members[1], 0, 1515);
	for (int i = 0; i < 200; i++) {
		inject(&members[1], &frame);
		pass_frames(1, 0, 1);
	}
	CHECK(stats_of(&members[0]).ierrors == 0 && stats_of(&members[1]).ierrors == 200);
	finish_members(2);
}

static int
set_up(const struct fixture *member, uint16_t queue, uint16_t descs, uint16_t free_thresh,
       struct rte_mempool *mempool)
{
	const struct rte_eth_rxconf conf = {.share_group = 1, .rx_free_thresh = free_thresh};

	return rte_eth_rx_queue_setup(member->port, queue, descs, 0, &conf, mempool);
}

CASE(members_that_differ_are_refused)
{
	struct rte_mempool *other;

	pool = new_pool(POOL_SIZE);
	other = new_pool(POOL_SIZE);
	start_members(2);
	CHECK_EQ(port_stop(members[1].port), 0);
	CHECK_EQ(set_up(&members[1], 0, DESCS, 0, other), -EINVAL);
	CHECK_EQ(set_up(&members[1], 0, 2 * DESCS, 0, pool), -EINVAL);
	CHECK_EQ(set_up(&members[1], 0, DESCS, 4, pool), -EINVAL);
	CHECK_EQ(set_up(&members[1], 0, DESCS, 0, pool), 0);
	CHECK_EQ(port_start(members[1].port), 0);
	/* Stopped members can be changed one by one, but one that is left behind cannot start. */
	CHECK(port_stop(members[0].port) == 0 && port_stop(members[1].port) == 0);
	CHECK_EQ(set_up(&members[0], 0, 2 * DESCS, 0, pool), 0);
	CHECK_EQ(port_start(members[0].port), 0);
	CHECK_EQ(rte_eth_dev_start(members[1].port), -EINVAL);
	CHECK_EQ(set_up(&members[1], 0, 2 * DESCS, 0, pool), 0);
	CHECK_EQ(port_start(members[1].port), 0);
	pass_frames(1, 0, 300);
	finish_members(2);
}

CASE(mlx5_members_that_differ_are_refused)
{
	const struct rte_eth_conf conf = {0};

	start_members(1);
	members[1] = probe_member(1, ",srq=list");
	members[2] = probe_member(2, ",rxq_cqe_comp_en=0");
	members[3] = probe_member(3, "");
	members[3].config.rss_types = RTE_ETH_RSS_IPV4;
	for (int i = 1; i < 4; i++)
		CHECK_EQ(port_configure(members[i].port, &members[i].config), -EINVAL);
	CHECK_EQ(rte_eth_dev_configure(members[3].port, 2, 1, &conf), 0);
	CHECK_EQ(set_up(&members[3], 0, DESCS, 0, pool), 0);
	CHECK_EQ(set_up(&members[3], 1, DESCS, 0, pool), -EINVAL);
	pass_frames(0, 0, 100);
	finish_members(4);
}

CASE(a_promiscuous_member_takes_nothing_from_another)
{
	start_members(2);
	CHECK_EQ(rte_eth_promiscuous_enable(members[0].port), 0);
	pass_frames(1, 0, 10);
	CHECK_EQ(stats_of(&members[0]).ipackets, 0);
	finish_members(2);
}

static void *
restart_again_and_again(void *done)
{
	for (int i = 0; i < 50; i++)
		CHECK(port_stop(members[1].port) == 0 && port_start(members[1].port) == 0);
	CHECK(port_stop(members[1].port) == 0 && port_remove(members[1].port) == 0);
	__atomic_store_n((bool *)done, true, __ATOMIC_RELEASE);
	return NULL;
}

CASE(a_group_is_polled_while_a_member_comes_and_goes)
{
	bool done = false;
	pthread_t thread;

	start_members(2);
	CHECK_EQ(pthread_create(&thread, NULL, restart_again_and_again, &done), 0);
	do {
		struct frame frame;
		struct rte_mbuf *mbufs[2];
		uint16_t n;

		offer(1);
		frame = offer(0);
		model_step();
		n = rte_eth_rx_burst(members[0].port, 0, mbufs, RTE_DIM(mbufs));
		CHECK(n == 1 || (n == 2 && mbufs[0]->port == members[1].port));
		CHECK(mbufs[n - 1]->port == members[0].port &&
		      frame_compare(&frame, mbufs[n - 1]) == -1);
		rte_pktmbuf_free_bulk(mbufs, n);
	} while (!__atomic_load_n(&done, __ATOMIC_ACQUIRE));
	CHECK_EQ(pthread_join(thread, NULL), 0);
	finish_members(1);
}
