/* SPDX-License-Identifier: BSD-3-Clause */

/* Registration of packet memory with one protection domain. */

#ifndef MX_MR_H
#define MX_MR_H

#include <infiniband/verbs.h>

#include "index.h"

struct mx_mr_table;

/*
 * The table's regions are writable, and also have the flags in access. adapter is the adapter's
 * switch domain, which is below RTE_MAX_ETHPORTS.
 */
int mx_mr_table_create(struct ibv_pd *pd, unsigned int access, uint16_t adapter,
		       struct mx_mr_table **table);
void mx_mr_table_destroy(struct mx_mr_table *table);
/*
 * The count of withdrawn keys, which every process can read. The first call needs EAL, must come
 * before any registration, and gives NULL if EAL is out of memory.
 */
const uint32_t *mx_mr_generation(struct mx_mr_table *table);

/*
 * Registers a pool's buffers for an Rx ring. They stay registered until the pool or its memory is
 * freed, or until their memory is unmapped and every hold has ended.
 */
int mx_mr_hold_pool(struct mx_mr_table *table, struct rte_mempool *pool);
void mx_mr_release_pool(struct mx_mr_table *table, const struct rte_mempool *pool);
/* Deregisters a pool, held or not. Fails while the adapter refuses to deregister any region. */
int mx_mr_drop_pool(struct mx_mr_table *table, const struct rte_mempool *pool);

/* Some bytes of a packet, and the buffer that holds them. */
struct mx_packet_data {
	uintptr_t addr;
	size_t length;
	struct rte_mempool *pool; /* NULL for an external buffer */
	void *buffer;
	size_t buffer_size;
};

/* Registers memory if need be. Returns false if there can be no key. */
bool mx_mr_key(struct mx_mr_table *table, const struct mx_packet_data *data, struct mx_key *key);

/* mappings.c. Lets Tx register memory outside EAL's heaps, until the same user has unmapped it. */
int mx_mr_map(struct mx_mr_table *table, const void *user, void *addr, size_t size);
/* The same, and whatever lies there is then registered as a part of the dma-buf. */
int mx_mr_map_dmabuf(struct mx_mr_table *table, const void *user, struct extent extent, int fd,
		     uint64_t offset);
int mx_mr_unmap(struct mx_mr_table *table, const void *user, void *addr, size_t size);
void mx_mr_unmap_all(struct mx_mr_table *table, const void *user);

/* pool is NULL for memory outside a pool. */
typedef void mx_mr_visit_fn(void *arg, const struct ibv_mr *mr, const struct rte_mempool *pool);
/* Visits each memory region once, under the table's lock. */
void mx_mr_walk(struct mx_mr_table *table, mx_mr_visit_fn *visit, void *arg);

/* Whether any of a pool's buffers are device memory. */
bool mx_mr_is_device_pool(struct mx_mr_table *table, struct rte_mempool *pool);
/* Examines every pool, so that mx_have_device_memory() knows of those that nobody has mapped. */
void mx_mr_find_device_pools(struct mx_mr_table *table);
/* The key through which the adapter discards what it writes, or 0 if it has none. */
rte_be32_t mx_mr_null_key(const struct mx_mr_table *table);

/* The number under which mx_indexes has the table's indexes. */
uint16_t mx_mr_adapter(const struct mx_mr_table *table);
/* Stores one of a held pool's keys, and returns how many the pool has. */
unsigned int mx_mr_pool_key(struct mx_mr_table *table, const struct rte_mempool *pool,
			    struct mx_key *key);

#endif
