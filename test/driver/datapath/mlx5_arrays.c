/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Arrays of the enhanced layout that an adapter may write but the model never does. The test makes
 * them out of the CQEs of frames that a ConnectX-6 Dx delivered with compression off.
 */

#include <stdlib.h>
#include <string.h>

#include "support/fixture.h"

#define CQE_SIZE 64
#define MINI_SIZE 8
#define HASH 12
#define LENGTH 44
#define SYNDROME 55
#define LAP 62
#define OP_OWN 63
#define FULL_ARRAY 7
#define LAPS 256

struct queue {
	struct fixture fixture;
	uint32_t written;
	uint32_t taken;
};

static struct queue
start(uint16_t size)
{
	struct queue queue = {.fixture = fixture_probe(0, "", new_pool(size + 512))};

	queue.fixture.config.rx_descriptors = size;
	fixture_run(&queue.fixture);
	return queue;
}

static uint8_t *
slot(const struct queue *queue, uint32_t index)
{
	size_t entry_size;
	uint8_t *cq = rx_cq(&queue->fixture, &entry_size);

	return cq + (index % queue->fixture.config.rx_descriptors + 1) * entry_size - CQE_SIZE;
}

static struct frame
frame_at(const struct queue *queue, uint32_t index)
{
	return fixture_frame(&queue->fixture, index, 64 + index % 251);
}

static uint8_t *
write_whole(struct queue *queue)
{
	const struct frame frame = frame_at(queue, queue->written);

	inject(&queue->fixture, &frame);
	return slot(queue, queue->written++);
}

/* The slots that the array skips get their old contents back. */
static uint8_t *
write_array(struct queue *queue, unsigned int n)
{
	uint8_t array[CQE_SIZE] = {[OP_OWN] = (n - 1) << 4 | 0x0c}, old[CQE_SIZE];
	uint8_t *first = slot(queue, queue->written);

	for (size_t i = 0; i < n; i++) {
		uint8_t *cqe = slot(queue, queue->written);

		memcpy(old, cqe, CQE_SIZE);
		write_whole(queue);
		memcpy(&array[i * MINI_SIZE], &cqe[HASH], 4);
		memcpy(&array[i * MINI_SIZE + 4], &cqe[LENGTH], 4);
		if (i == 0)
			array[LAP] = cqe[LAP];
		memcpy(cqe, old, CQE_SIZE);
	}
	return memcpy(first, array, CQE_SIZE);
}

/* Takes all that was written, in bursts of this size. */
static void
take_all(struct queue *queue, uint16_t burst)
{
	struct rte_mbuf *mbufs[DESCS];

	while (queue->taken != queue->written) {
		const uint32_t left = queue->written - queue->taken;
		const uint16_t n = rte_eth_rx_burst(queue->fixture.port, 0, mbufs, burst);

		CHECK_EQ(n, RTE_MIN(left, burst));
		for (uint16_t i = 0; i < n; i++) {
			const struct frame frame = frame_at(queue, queue->taken++);

			CHECK_EQ(mbufs[i]->pkt_len, frame.length);
			CHECK_EQ(mbufs[i]->packet_type, frame_packet_type(&frame));
			CHECK_EQ(frame_compare(&frame, mbufs[i]), -1);
		}
		rte_pktmbuf_free_bulk(mbufs, n);
		CHECK_EQ(rte_eth_rx_queue_count(queue->fixture.port, 0), left - n);
	}
	expect_nothing(&queue->fixture);
}

CASE(arrays_may_be_short_and_wrap_around_the_ring)
{
	/* Each digit is an array of that size, and 0 a whole CQE. */
	static const char *const rounds[] = {"01", "773", "007", "1272", "077777777776"};
	static const uint16_t bursts[] = {1, 3, 7, 8, 32, DESCS};
	const char *ring = getenv("MLXRING_RING");
	const uint16_t size = ring != NULL ? strtoul(ring, NULL, 10) : 2 * DESCS;
	struct queue queue = start(size);

	/* Together they take an odd number of slots, so each comes to start at every slot. */
	for (unsigned int round = 0; round < size * RTE_DIM(rounds); round++) {
		for (const char *digit = rounds[round % RTE_DIM(rounds)]; *digit != '\0'; digit++)
			*digit == '0' ? write_whole(&queue) : write_array(&queue, *digit - '0');
		take_all(&queue, bursts[round % RTE_DIM(bursts)]);
	}
	fixture_finish(&queue.fixture);
}

/* Slot 2 is written in the first lap only, and slot 6 never. Each looks valid in some later lap. */
CASE(a_slot_that_arrays_always_skip_never_passes_for_a_cqe)
{
	struct queue queue = start(16);

	for (unsigned int lap = 0; lap <= LAPS; lap++) {
		const bool exposes_2 = lap == 0 || lap == LAPS, exposes_6 = lap == LAPS - 1;

		write_whole(&queue);
		write_array(&queue, exposes_2 ? 1 : 4);
		take_all(&queue, DESCS);
		if (exposes_2)
			write_array(&queue, 3);
		write_array(&queue, exposes_6 ? 1 : 4);
		take_all(&queue, DESCS);
		if (exposes_6)
			write_array(&queue, 3);
		write_array(&queue, FULL_ARRAY);
		take_all(&queue, DESCS);
	}
	fixture_finish(&queue.fixture);
}

CASE(arrays_share_the_error_of_their_title)
{
	struct queue queue = start(DESCS);
	uint8_t *title = write_whole(&queue);

	title[OP_OWN] |= 0xe0;
	title[SYNDROME] = 1; /* too long */
	write_array(&queue, FULL_ARRAY);
	write_array(&queue, 2);
	expect_nothing(&queue.fixture);
	CHECK_EQ(stats_of(&queue.fixture).ierrors, 10);
	queue.taken = queue.written;
	write_whole(&queue);
	write_array(&queue, 2);
	take_all(&queue, DESCS);
	fixture_finish(&queue.fixture);
}

CASE(a_title_outlasts_a_stop_of_its_queue)
{
	struct queue queue = start(DESCS);

	write_whole(&queue);
	write_array(&queue, 3);
	CHECK_EQ(rte_eth_dev_rx_queue_stop(queue.fixture.port, 0), 0);
	CHECK_EQ(rte_eth_dev_rx_queue_start(queue.fixture.port, 0), 0);
	queue.taken = queue.written;
	write_array(&queue, 5);
	take_all(&queue, DESCS);
	fixture_finish(&queue.fixture);
}

CASE(an_overfull_array_restarts_the_queue)
{
	struct queue queue = start(DESCS);

	write_whole(&queue);
	take_all(&queue, DESCS);
	write_array(&queue, 2)[OP_OWN] |= 0x80;
	expect_nothing(&queue.fixture);
	expect_nothing(&queue.fixture);
	CHECK_EQ(stats_of(&queue.fixture).ierrors, 2);
	circulate(&queue.fixture, queue.fixture.config.pool, 200);
	fixture_finish(&queue.fixture);
}
