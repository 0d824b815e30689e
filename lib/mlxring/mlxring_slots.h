/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Equal records in registered pages, as libmthca keeps its address vectors. Each page is registered
 * once, and its records share the key. Every function is thread-safe.
 */

#ifndef MLXRING_SLOTS_H
#define MLXRING_SLOTS_H

#include <stdbool.h>

#include "mlxring.h"

#ifdef __cplusplus
extern "C" {
#endif

struct mlxring_slots;

struct mlxring_slots_config {
	/* Slot i starts i * record_size bytes into its page, which is aligned to a piece. */
	size_t record_size;
	/* A multiple of MLXRING_PIECE_SIZE. 0 gives the least that holds a record. */
	size_t page_size;
	int socket; /* or SOCKET_ID_ANY */
	/* Keeps one empty page, so that a lone record that comes and goes is registered once. */
	bool keep_spare;

	/*
	 * Both or neither. They return 0 or a negative errno, run under the set's lock, and must
	 * not call into the set. A page whose deregistration fails is kept, since the device may
	 * still reach it.
	 */
	int (*register_page)(void *arg, void *addr, size_t size, uint32_t *key, void **cookie);
	int (*deregister_page)(void *arg, void *cookie);
	void *arg;
};

struct mlxring_slot {
	void *addr;
	uint32_t key; /* its page's */
	uint32_t index; /* in its page */
	uint64_t ticket; /* private: tells this record from a later one at the same address */
};

struct mlxring_slots_stats {
	size_t pages;
	size_t records;
	uint32_t records_per_page;
};

/*
 * Pages will come from heap, as MLXRING_OTHER, and none before the first record.
 * -EINVAL: a bad size or half a pair of hooks. -E2BIG: a size beyond MLXRING_MAX_SIZE.
 */
int mlxring_slots_create(struct mlxring_heap *heap, const struct mlxring_slots_config *config,
			 struct mlxring_slots **slots);

/* Fails with -EBUSY while a record is allocated, or with a hook's error. The set then stays. */
int mlxring_slots_destroy(struct mlxring_slots *slots);

/*
 * Zeroes and returns the lowest free slot of the newest page that has room. Fails as
 * mlxring_alloc() does, or with the hook's error.
 */
int mlxring_slot_alloc(struct mlxring_slots *slots, struct mlxring_slot *slot);

/*
 * Frees a record and clears *slot. A page is released with its last record.
 *
 * -EINVAL with *slot unchanged: it is not a live record of this set. Any other error is a hook's:
 * the record is free, but its memory stays for reuse.
 */
int mlxring_slot_free(struct mlxring_slots *slots, struct mlxring_slot *slot);

int mlxring_slots_stats(struct mlxring_slots *slots, struct mlxring_slots_stats *stats);

#ifdef __cplusplus
}
#endif

#endif
