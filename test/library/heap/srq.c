/* SPDX-License-Identifier: BSD-3-Clause */

/* The linked list against a device that knows only the ring's bytes and the doorbell record. */

#include <stdlib.h>
#include <string.h>

#include <mlxring_srq.h>
#include <rte_memory.h>

#include "support/cases.h"
#include "support/rng.h"

#define WQES 100
#define MAIN 128

static uint8_t memory[2 * MAIN * 64] __rte_aligned(4096);
static rte_be32_t record;

static struct {
	uint16_t taken;
	uint32_t next;
	uint32_t held[MAIN];
	unsigned int held_count;
} device;

static struct mlxring_srq *
open_list(enum mlxring_family family, uint32_t wait_limit)
{
	struct mlxring_geometry geometry;
	struct mlxring_srq *srq;

	memset(&device, 0, sizeof(device));
	record = 0;
	CHECK_EQ(mlxring_srq_geometry(family, WQES, 2, wait_limit, &geometry), 0);
	CHECK_EQ(mlxring_ring_init(&geometry, memory, sizeof(memory)), 0);
	CHECK_EQ(mlxring_srq_open(&geometry, memory, &record, SOCKET_ID_ANY, &srq), 0);
	CHECK(srq->head == 0 && srq->tail == MAIN - 1 && srq->room == MAIN - 1);
	return srq;
}

/* Posts one WQE, and has the device find it by following the links. */
static uint32_t
post(struct mlxring_srq *srq)
{
	const struct mlxring_sge sge = {.lkey = 7, .addr = device.taken};
	const uint32_t index = device.next;
	const uint8_t *wqe = &memory[index * 64];

	CHECK_EQ(mlxring_srq_post(srq, &sge, 1), index);
	mlxring_srq_publish(srq);
	CHECK_EQ(rte_be_to_cpu_32(record), ++device.taken);
	CHECK_EQ(memcmp(&wqe[16], &sge, sizeof(sge)), 0);
	CHECK_EQ(memcmp(&wqe[32], "\0\0\0\0\0\0\1\0\0\0\0\0\0\0\0", 16), 0);
	device.held[device.held_count++] = index;
	device.next = wqe[2] << 8 | wqe[3];
	CHECK(device.next < srq->count);
	for (unsigned int i = 0; i < device.held_count; i++)
		CHECK(device.held[i] != device.next);
	return index;
}

static uint32_t
complete_any(uint64_t *rng)
{
	unsigned int i = rng_range(rng, 0, device.held_count - 1);
	uint32_t index = device.held[i];

	device.held[i] = device.held[--device.held_count];
	return index;
}

static void
check_states(const struct mlxring_srq *srq)
{
	unsigned int counts[MLXRING_SRQ_WAITING + 1] = {0};

	for (uint32_t i = 0; i < srq->count; i++)
		counts[srq->states[i]]++;
	CHECK_EQ(counts[MLXRING_SRQ_POSTED], device.held_count);
	CHECK_EQ(counts[MLXRING_SRQ_WAITING], srq->count - MAIN);
	CHECK_EQ(srq->room, MAIN - 1 - device.held_count);
}

static void
churn(struct mlxring_srq *srq, bool rest)
{
	uint64_t rng = strtoull(case_argument, NULL, 0), refused = 0;

	for (int round = 0; round < 6000; round++) {
		for (uint32_t n = rng_range(&rng, 0, srq->room); n > 0; n--)
			post(srq);
		for (uint32_t n = rng_range(&rng, 0, device.held_count); n > 0; n--) {
			uint32_t index = complete_any(&rng);

			CHECK_EQ(rest && n % 3 == 0 ? mlxring_srq_rest(srq, index)
						    : mlxring_srq_release(srq, index),
				 0);
			CHECK_EQ(mlxring_srq_release(srq, index), -EINVAL);
			refused++;
		}
		CHECK_EQ(mlxring_srq_release(srq, device.next), -EINVAL);
		CHECK_EQ(mlxring_srq_release(srq, rng_range(&rng, srq->count, UINT32_MAX)),
			 -EINVAL);
		refused += 2;
		CHECK_EQ(srq->refused, refused);
		check_states(srq);
	}
	while (device.held_count > 0)
		CHECK_EQ(mlxring_srq_release(srq, complete_any(&rng)), 0);
}

CASE(a_list_survives_any_order_and_does_not_scatter)
{
	for (int family = MLXRING_MLX4; family <= MLXRING_MLX5; family++) {
		struct mlxring_srq *srq = open_list(family, 0);
		uint64_t rng = 1;

		churn(srq, false);
		/* However each lap completes, the next one is posted in address order. */
		for (int lap = 0; lap < 10; lap++) {
			while (srq->room > 0) {
				uint32_t index = post(srq);

				CHECK_EQ(device.next, (index + 1) % MAIN);
			}
			CHECK_EQ(mlxring_srq_post(srq, &(struct mlxring_sge){0}, 1), -ENOSPC);
			while (device.held_count > 0)
				CHECK_EQ(mlxring_srq_release(srq, complete_any(&rng)), 0);
		}
		CHECK_EQ(mlxring_srq_rest(srq, 0), -ENOTSUP);
		mlxring_srq_close(srq);
	}
}

CASE(the_wait_queue_is_first_in_first_out)
{
	struct mlxring_srq *srq = open_list(MLXRING_MLX5, 32767);
	uint32_t rested[3 * MAIN];

	CHECK_EQ(mlxring_srq_post(srq, (struct mlxring_sge[4]){0}, 4), -EINVAL);
	CHECK_EQ(mlxring_srq_rest(srq, 5), -EINVAL);
	for (uint32_t i = 0; i < RTE_DIM(rested); i++) {
		uint32_t oldest = i < MAIN ? MAIN + i : rested[i - MAIN];

		rested[i] = post(srq);
		device.held_count--;
		CHECK_EQ(srq->states[oldest], MLXRING_SRQ_WAITING);
		CHECK_EQ(mlxring_srq_rest(srq, rested[i]), 0);
		CHECK_EQ(srq->states[oldest], MLXRING_SRQ_RELEASED);
	}
	mlxring_srq_close(srq);
	srq = open_list(MLXRING_MLX5, 32767);
	churn(srq, true);
	mlxring_srq_close(srq);
}
