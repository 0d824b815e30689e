/* SPDX-License-Identifier: BSD-3-Clause */

#include "provider.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_memory.h>

#include <mlxring_srq.h>

#include "support/model.h"

#define MAX_SGES 64

static struct block {
	void *addr;
	size_t size;
} blocks[16];
static size_t largest_request;

static char request[128];
static unsigned int requests;

void
provider_trace(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(request, sizeof(request), format, args);
	va_end(args);
	requests++;
}

static void
print_trace(void)
{
	fprintf(stderr, "%u requests compared; the last was: %s\n", requests, request);
}

struct provider
provider_open(void)
{
	struct provider provider;
	struct ibv_device **devices;

	CHECK(model_get() != NULL);
	devices = ibv_get_device_list(NULL);
	CHECK(devices != NULL && devices[0] != NULL);
	provider.context = ibv_open_device(devices[0]);
	ibv_free_device_list(devices);
	CHECK(provider.context != NULL);
	CHECK_EQ(ibv_query_device(provider.context, &provider.limits), 0);
	provider.pd = ibv_alloc_pd(provider.context);
	CHECK(provider.pd != NULL);
	CHECK_EQ(atexit(print_trace), 0);
	return provider;
}

void
provider_close(struct provider *provider)
{
	CHECK_EQ(ibv_dealloc_pd(provider->pd), 0);
	CHECK_EQ(ibv_close_device(provider->context), 0);
	CHECK_EQ(model_get()->objects(), 0);
}

/* NULL finds a free entry. */
static struct block *
find_block(const void *addr)
{
	unsigned int i = 0;

	while (i < RTE_DIM(blocks) && blocks[i].addr != addr)
		i++;
	CHECK(i < RTE_DIM(blocks));
	return &blocks[i];
}

void *
dirty_alloc(size_t size, void *unused __rte_unused)
{
	const size_t whole = RTE_ALIGN_CEIL(RTE_MAX(size, (size_t)1), MLXRING_PIECE_SIZE);
	struct block *block = find_block(NULL);

	*block = (struct block){aligned_alloc(MLXRING_PIECE_SIZE, whole), size};
	CHECK(block->addr != NULL);
	largest_request = RTE_MAX(largest_request, size);
	return memset(block->addr, DIRT, whole);
}

void
dirty_free(void *addr, void *unused __rte_unused)
{
	find_block(addr)->addr = NULL;
	free(addr);
}

size_t
dirty_size(const void *addr)
{
	return find_block(addr)->size;
}

size_t
dirty_largest_request(void)
{
	return largest_request;
}

uint32_t
next_size(uint32_t size, uint32_t limit)
{
	const uint32_t power = rte_align32pow2(size + 1);
	/* mlx4's SQ doubles at 33 WQEs short of a power of two, or at 17, 9, 5 or 3 larger ones. */
	const uint32_t short_by[] = {33, 32, 17, 16, 9, 8, 5, 4, 3, 2, 1, 0};
	uint32_t next = size + 1;

	if (size >= limit)
		return 0;
	if (rte_is_power_of_2(size))
		return next;
	for (unsigned int i = 0; i < RTE_DIM(short_by); i++) {
		next = power - short_by[i];
		if (short_by[i] < power - size)
			break;
	}
	return RTE_MIN(next, limit);
}

uint8_t *
our_ring(const struct mlxring_geometry *geometry)
{
	uint8_t *ring = dirty_alloc(geometry->size, NULL);

	CHECK_EQ(mlxring_ring_init(geometry, ring, geometry->size), 0);
	return ring;
}

void
check_same_bytes(const void *theirs, const void *ours, size_t size)
{
	const uint8_t *their_bytes = theirs, *our_bytes = ours;

	if (memcmp(theirs, ours, size) == 0)
		return;
	for (size_t i = 0; i < size; i++) {
		if (their_bytes[i] != our_bytes[i])
			fprintf(stderr, "the rings differ at byte %zu\n", i);
		CHECK_EQ(our_bytes[i], their_bytes[i]);
	}
}

void
check_same_ring(const struct mlxring_geometry *geometry, const void *theirs, uint8_t their_padding)
{
	const size_t used = (size_t)geometry->count * geometry->stride;
	uint8_t *ours = our_ring(geometry);

	/* Deliberate: an SRQ gets whole pages here, and its exact size from the providers. */
	CHECK_EQ(dirty_size(theirs), geometry->kind == MLXRING_SRQ ? used : geometry->size);
	CHECK_EQ(geometry->size, RTE_ALIGN_CEIL(used, MLXRING_PIECE_SIZE));
	check_same_bytes(theirs, ours, used);
	/* Deliberate: we always clear the rest of the last page. */
	CHECK(is_filled(ours, used, geometry->size, 0));
	CHECK(is_filled(theirs, used, geometry->size, their_padding));
	dirty_free(ours, NULL);
}

/* The number of scatter entries varies, so that short lists are compared too. */
static void
post_to_both(struct ibv_srq *theirs, struct mlxring_srq *ours, uint32_t index, uint32_t sges,
	     bool fits)
{
	struct mlxring_sge our_list[MAX_SGES];
	struct ibv_sge their_list[MAX_SGES];
	struct ibv_recv_wr wr = {.sg_list = their_list, .num_sge = 1 + index % sges}, *bad;

	for (int i = 0; i < wr.num_sge; i++) {
		their_list[i] = (struct ibv_sge){.addr = (uint64_t)index << 32 | i,
						 .length = 64 + index,
						 .lkey = 0x1000 + i};
		our_list[i] = (struct mlxring_sge){.byte_count = htobe32(their_list[i].length),
						   .lkey = htobe32(their_list[i].lkey),
						   .addr = htobe64(their_list[i].addr)};
	}
	CHECK_EQ(ibv_post_srq_recv(theirs, &wr, &bad) == 0, fits);
	CHECK_EQ(mlxring_srq_post(ours, our_list, wr.num_sge), fits ? (int)index : -ENOSPC);
	mlxring_srq_publish(ours);
}

void
check_same_srq(const struct mlxring_geometry *geometry, struct ibv_srq *srq, uint32_t sges,
	       const void *slots, const __be32 *record, uint32_t head, uint32_t tail)
{
	uint8_t *our_slots = our_ring(geometry);
	struct mlxring_srq *ours;
	rte_be32_t our_record = 0;

	check_same_ring(geometry, slots, DIRT);
	CHECK_EQ(mlxring_srq_open(geometry, our_slots, &our_record, SOCKET_ID_ANY, &ours), 0);
	CHECK_EQ(ours->head, head);
	CHECK_EQ(ours->tail, tail);
	for (uint32_t i = 0; i <= geometry->capacity; i++) {
		post_to_both(srq, ours, i, sges, i < geometry->capacity);
		CHECK_EQ(our_record, *record);
	}
	check_same_bytes(slots, our_slots, (size_t)geometry->count * geometry->stride);
	mlxring_srq_close(ours);
	dirty_free(our_slots, NULL);
}

struct ibv_wq *
provider_create_wq(const struct provider *provider, struct ibv_cq *cq, uint32_t wqes, uint32_t sges)
{
	struct ibv_wq_init_attr attr = {
		.wq_type = IBV_WQT_RQ,
		.max_wr = wqes,
		.max_sge = sges,
		.pd = provider->pd,
		.cq = cq,
	};
	struct ibv_wq *wq = ibv_create_wq(provider->context, &attr);

	CHECK(wq != NULL);
	return wq;
}
