/* SPDX-License-Identifier: BSD-3-Clause */

/* Too few mbufs, too little memory, and an adapter that refuses. */

#include <stdlib.h>

#include "allocations.h"
#include "rig.h"

static void
run_dry(bool fails)
{
	static const unsigned int left[] = {0, 1, 2, 3, DESCS - 1};

	rig_init();
	rig_open();
	for (uint64_t cycle = rig_scaled(fails ? 200 : 1000); cycle > 0; cycle--) {
		rig_starve(RIG_PICK(left));
		if (fails)
			rig_fault("rx-error,at=%u", rig_random(1, DESCS));
		for (unsigned int round = rig_random(1, 4); round > 0; round--) {
			rig_inject(rig_random(1, DESCS));
			rig_drain();
			/*
			 * What a failing queue gives back is taken too, so its recovery runs dry.
			 */
			rig_starve(RIG_PICK(left));
		}
		model_get()->clear_faults();
		rig_feed();
		if (fails) {
			rig_await_service();
			rig_balance_after_faults();
		} else {
			CHECK_EQ(rig_poll(1) + rig_poll(1), 0);
		}
		rig_pass(3);
		rig_balance();
	}
	CHECK(stats_of(&rig.ports[0]).rx_nombuf > 0);
	rig_close();
}

CASE(receive_resumes_within_two_polls_of_a_shortage)
{
	run_dry(false);
}

CASE(recovery_outlasts_a_shortage)
{
	run_dry(true);
}

static int
configure_two_queues(void)
{
	for (unsigned int i = 0; i < rig.count; i++) {
		struct fixture *port = &rig.ports[i];

		/* mlx4 has only one queue on an SRQ. */
		if (port->config.share_group == 0 || !is_mlx4(port)) {
			port->config.queues = 2;
			port->config.rss_types = RTE_ETH_RSS_IP;
		}
	}
	return rig_configure();
}

static uint64_t
failures(void)
{
	return allocations_failed() + rig_fault_counters().injected;
}

static void
stop_failing(void)
{
	allocations_fail(0, false);
	model_get()->clear_faults();
}

/*
 * From probe to close. A step that fails once is tried again. If failures last, the ports are
 * closed as they are. Returns whether anything was made to fail.
 */
static bool
live(bool lasting)
{
	static int (*const steps[])(void) = {rig_probe, configure_two_queues, rig_start};
	const uint64_t before = failures();
	int ret = 0;

	for (size_t i = 0; ret == 0 && i < RTE_DIM(steps); i++) {
		ret = steps[i]();
		CHECK(ret == 0 || failures() > before);
		if (ret < 0 && !lasting)
			CHECK_EQ(ret = steps[i](), 0);
	}
	if (ret == 0) {
		/* Only Tx has yet to register its pool, and drops a packet if it cannot. */
		rig_open_ledger();
		rig_inject(16);
		CHECK_EQ(rig_drain(), 16);
		CHECK_EQ(rig_send(8), 8);
		CHECK(rig_drain() >= (lasting ? 0 : 7));
		rig_balance();
	}
	rig_close();
	stop_failing();
	return failures() > before;
}

static void
fail_each(void (*arm)(unsigned int nth, bool lasting), unsigned int at_least)
{
	rig_init();
	for (int lasting = 0; lasting < 2; lasting++) {
		unsigned int nth = 0;

		do {
			fprintf(stderr, "failing number %u%s\n", ++nth,
				lasting ? " and later" : "");
			arm(nth, lasting);
		} while (live(lasting));
		CHECK(nth > at_least);
	}
}

static void
fail_command(unsigned int nth, bool lasting)
{
	rig_fault("command,spare-destroys,at=%u,count=%s", nth, lasting ? "all" : "1");
}

CASE(each_command_fails_in_turn)
{
	fail_each(fail_command, 20);
}

/* What the device has not given up stays allocated, but no mbuf may come back twice. */
static bool
close_with_failing_destroys(unsigned int nth, bool lasting)
{
	const uint64_t before = failures();

	rig.rx_pool = new_pool(8 * DESCS);
	CHECK_EQ(rig_probe(), 0);
	CHECK_EQ(configure_two_queues(), 0);
	CHECK_EQ(rig_start(), 0);
	rig_open_ledger();
	rig_pass(8);
	rig_inject(8);
	rig_step();
	/* EIO would tell libibverbs that the adapter has been removed. */
	rig_fault("command,only=destroy,errno=EBUSY,at=%u,count=%s", nth, lasting ? "all" : "1");
	for (unsigned int i = 0; i < rig.count; i++) {
		const uint64_t earlier = failures();
		const int ret = port_stop(rig.ports[i].port);

		CHECK(ret == 0 || (ret == -EBUSY && failures() > earlier));
	}
	while (rig.count > 0) {
		const uint16_t port = rig.ports[--rig.count].port;
		struct rte_eth_dev_info info;
		int ret;

		CHECK_EQ(rte_eth_dev_info_get(port, &info), 0);
		ret = rte_eth_dev_close(port);
		CHECK(ret == 0 || (ret == -EBUSY && lasting));
		CHECK(!rte_eth_dev_is_valid_port(port));
		CHECK_EQ(rte_dev_remove(info.device), 0);
	}
	stop_failing();
	CHECK_EQ(leak_audit_pool(rig.rx_pool).duplicated, 0);
	CHECK_EQ(leak_audit_pool(rig.tx_pool).duplicated, 0);
	/* Closing the context makes the kernel reap the rest. */
	CHECK_EQ(count_regions(MLXSIM_CQ), 0);
	CHECK_EQ(leak_since(&rig.baseline).file_descriptors, 0);
	rte_mempool_free(rig.rx_pool);
	return failures() > before;
}

CASE(each_destroy_fails_in_turn)
{
	rig_init();
	for (int lasting = 0; lasting < 2; lasting++) {
		unsigned int nth = 1;

		while (close_with_failing_destroys(nth, lasting))
			nth++;
		CHECK(nth > 10);
	}
}

CASE(each_allocation_fails_in_turn)
{
	fail_each(allocations_fail, 10);
}

CASE(a_pool_in_600_pieces_works)
{
	const unsigned int pieces = 600, each = 3, page = 4096, room = RTE_MBUF_DEFAULT_BUF_SIZE;
	char *memory = aligned_alloc(page, (size_t)pieces * 4 * page);
	struct rte_mempool *pool = rte_mempool_create_empty(
		"pieces", pieces * each, sizeof(struct rte_mbuf) + room, 0,
		sizeof(struct rte_pktmbuf_pool_private), 0, RTE_MEMPOOL_F_NO_IOVA_CONTIG);

	CHECK(memory != NULL && pool != NULL);
	rte_pktmbuf_pool_init(pool, NULL);
	/* Each piece ends just inside a page, and is followed by a gap. */
	for (size_t i = 0; i < pieces; i++)
		CHECK_EQ(rte_mempool_populate_iova(pool, &memory[i * 4 * page + 1536], RTE_BAD_IOVA,
						   2 * page, NULL, NULL),
			 each);
	rte_mempool_obj_iter(pool, rte_pktmbuf_init, NULL);
	rig.rx_pool = pool;
	rig_init();
	rig_open();
	rig_pass(2 * pool->size);
	rig_balance();
	circulate(&rig.ports[0], pool, 2 * pool->size);
	rig_close();
	rte_mempool_free(pool);
	free(memory);
}
