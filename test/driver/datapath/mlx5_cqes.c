/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Completions that an adapter may write but the model never does. The test rewrites the CQEs of
 * frames that the model delivered with compression off.
 */

#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

#define CQE_SIZE 64
#define HASH 12
#define LENGTH 44
#define SYNDROME 55
#define OP_OWN 63
#define LONGEST_BLOCK 64

typedef uint8_t cqe_t[CQE_SIZE];

static cqe_t *
cqes(const struct fixture *fixture)
{
	size_t entry_size;
	cqe_t *cq = (cqe_t *)rx_cq(fixture, &entry_size);

	CHECK_EQ(entry_size, CQE_SIZE);
	return cq;
}

static struct frame
nth_frame(const struct fixture *fixture, uint32_t index)
{
	return fixture_frame(fixture, index, 64 + index % 1000);
}

/* Delivers n frames from index first on, and turns their CQEs into one block. */
static cqe_t *
deliver_block(const struct fixture *fixture, uint32_t first, uint32_t n)
{
	const uint32_t size = fixture->config.rx_descriptors;
	uint8_t minis[LONGEST_BLOCK][8] = {0};
	rte_be32_t count = rte_cpu_to_be_32(n);
	cqe_t *cq = cqes(fixture);

	for (uint32_t i = 0; i < n; i++) {
		struct frame frame = nth_frame(fixture, first + i);

		inject(fixture, &frame);
		memcpy(&minis[i][0], &cq[(first + i) % size][HASH], 4);
		memcpy(&minis[i][4], &cq[(first + i) % size][LENGTH], 4);
	}
	for (uint32_t i = 0; i < n; i += 8)
		memcpy(cq[(first + RTE_MAX(i, 1u)) % size], minis[i], CQE_SIZE);
	memcpy(&cq[first % size][LENGTH], &count, sizeof(count));
	cq[first % size][OP_OWN] |= 0x0c;
	return &cq[first % size];
}

CASE(a_block_may_wrap_around_the_ring)
{
	static const uint32_t sizes[] = {2, 7, 8, 9, 17, 48, LONGEST_BLOCK};
	const char *ring = getenv("MLXRING_RING");
	const uint16_t size = ring != NULL ? strtoul(ring, NULL, 10) : 2 * LONGEST_BLOCK;
	struct fixture fixture = fixture_probe(0, "", new_pool(size + 512));
	uint32_t index = 0;

	fixture.config.rx_descriptors = size;
	fixture_run(&fixture);
	/* A round takes an odd number of slots, so each size comes to start at every slot. */
	for (unsigned int round = 0; round < size * RTE_DIM(sizes); round++) {
		uint32_t n = sizes[round % RTE_DIM(sizes)];

		deliver_block(&fixture, index, n);
		for (; n > 0; n--) {
			struct frame frame = nth_frame(&fixture, index++);

			rte_pktmbuf_free(expect_frame(&fixture, &frame));
		}
		expect_nothing(&fixture);
	}
	fixture_finish(&fixture);
}

CASE(a_block_of_errors_is_dropped)
{
	struct fixture fixture = fixture_start(new_pool(512));
	uint8_t *title = *deliver_block(&fixture, 0, 20);

	title[OP_OWN] |= 0xe0;
	title[SYNDROME] = 1; /* Too long. The byte held part of the timestamp. */
	expect_nothing(&fixture);
	CHECK_EQ(stats_of(&fixture).ierrors, 20);
	circulate(&fixture, fixture.config.pool, 200);
	fixture_finish(&fixture);
}

CASE(a_queue_that_failed_restarts_by_itself)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = nth_frame(&fixture, 0);

	/* A local protection error. */
	inject(&fixture, &frame);
	cqes(&fixture)[0][OP_OWN] |= 0xe0;
	cqes(&fixture)[0][SYNDROME] = 4;
	expect_nothing(&fixture);
	expect_nothing(&fixture);
	circulate(&fixture, fixture.config.pool, 200);
	CHECK_EQ(port_stop(fixture.port), 0);
	CHECK_EQ(port_start(fixture.port), 0);
	/* A block longer than the ring. */
	(*deliver_block(&fixture, 0, 2))[LENGTH] = 0x7f;
	expect_nothing(&fixture);
	expect_nothing(&fixture);
	circulate(&fixture, fixture.config.pool, 200);
	CHECK_EQ(stats_of(&fixture).ierrors, 3);
	fixture_finish(&fixture);
}

CASE(a_tunnel_reports_both_headers)
{
	struct fixture fixture = fixture_start(new_pool(512));
	struct frame frame = nth_frame(&fixture, 0);
	struct rte_mbuf *mbuf;

	inject(&fixture, &frame);
	cqes(&fixture)[0][0] = 0x03; /* in a tunnel over IPv6 */
	mbuf = expect_frame(&fixture, &frame);
	CHECK_EQ(mbuf->packet_type, RTE_PTYPE_L2_ETHER | RTE_PTYPE_L3_IPV6_EXT_UNKNOWN |
					    RTE_PTYPE_INNER_L3_IPV4_EXT_UNKNOWN |
					    RTE_PTYPE_INNER_L4_UDP);
	rte_pktmbuf_free(mbuf);
	fixture_finish(&fixture);
}
