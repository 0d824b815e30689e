/* SPDX-License-Identifier: BSD-3-Clause */

/* Small helpers that every part of the model uses. */

#ifndef MLXSIM_BASE_UTIL_H
#define MLXSIM_BASE_UTIL_H

#include <inttypes.h>
#include <stddef.h>
#include <stdint.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* Reads the monotonic clock. */
uint64_t now_ns(void);
/* Ends the process when memory runs out: a model that limps on would give false results. */
void *must_realloc(void *old, size_t size);
/* The same for a new block, which is zeroed. */
void *must_zalloc(size_t size);

#endif
