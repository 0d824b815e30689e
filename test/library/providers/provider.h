/* SPDX-License-Identifier: BSD-3-Clause */

/* Has rdma-core's providers build rings on the model's first adapter, to compare with ours. */

#ifndef PROVIDERS_PROVIDER_H
#define PROVIDERS_PROVIDER_H

#include <stdbool.h>

#include <infiniband/verbs.h>

#include <mlxring.h>

#include "support/bytes.h"
#include "support/cases.h"

/* What memory holds before either side builds a ring in it. */
#define DIRT 0xa5

struct provider {
	struct ibv_context *context;
	struct ibv_device_attr limits;
	struct ibv_pd *pd;
};

/* Names the request that a later failure is about, and counts it. */
void provider_trace(const char *format, ...) __rte_format_printf(1, 2);

struct provider provider_open(void);
void provider_close(struct provider *provider);
struct ibv_wq *provider_create_wq(const struct provider *provider, struct ibv_cq *cq, uint32_t wqes,
				  uint32_t sges);

/* An external allocator for either provider. It hands out dirty pages and remembers the sizes. */
void *dirty_alloc(size_t size, void *unused);
void dirty_free(void *addr, void *unused);
size_t dirty_size(const void *addr);
size_t dirty_largest_request(void);

/* Sizes around each power of two, and some between. Returns the next one, or 0 after limit. */
uint32_t next_size(uint32_t size, uint32_t limit);

#define FOR_EACH_SIZE(size, limit) \
	for (uint32_t size = 1; (size) != 0; (size) = next_size(size, limit))

/* The ring that libmlxring builds in dirty memory. Free it with dirty_free(). */
uint8_t *our_ring(const struct mlxring_geometry *geometry);

void check_same_bytes(const void *theirs, const void *ours, size_t size);

/* Compares a ring's slots, and checks that we clear the padding and the provider leaves it so. */
void check_same_ring(const struct mlxring_geometry *geometry, const void *theirs,
		     uint8_t their_padding);

/* Compares a new SRQ with ours, then fills both with the same requests and compares them again. */
void check_same_srq(const struct mlxring_geometry *geometry, struct ibv_srq *srq, uint32_t sges,
		    const void *slots, const __be32 *record, uint32_t head, uint32_t tail);

#endif
