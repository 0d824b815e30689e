/* SPDX-License-Identifier: BSD-3-Clause */

/* Memory that a kernel describes by the bus addresses of its pages. */

#ifndef MLXSIM_DEVICE_MEMORY_PAGES_H
#define MLXSIM_DEVICE_MEMORY_PAGES_H

#include "device/core/sim.h"

#define LOG_BUS_PAGE 12
#define BUS_PAGE (UINT64_C(1) << LOG_BUS_PAGE)
/* One page of this size, at address 0, stands for the whole bus. */
#define LOG_WHOLE_BUS 63

struct page_list {
	uint64_t *addresses; /* The bits below BUS_PAGE are flags, which the model ignores. */
	uint64_t count;
	unsigned int log_size; /* at most LOG_WHOLE_BUS */
	uint64_t offset; /* of byte 0, from the start of the first page */
};

/* These fail if any byte is beyond the list, or in a page that is not memory. */
bool pages_copy(const struct page_list *list, uint64_t at, void *bytes, size_t length, bool write);
/*
 * Returns where the bytes can be reached in one piece, or NULL. If their pages had to be mapped
 * side by side for that, sets *mapped, and the caller must call pages_unmap() in the end.
 */
uint8_t *pages_map(const struct page_list *list, uint64_t at, size_t length, bool *mapped);
void pages_unmap(uint8_t *addr, size_t length);

#endif
