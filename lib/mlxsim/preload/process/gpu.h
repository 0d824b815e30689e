/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Memory that only devices can reach, as on a GPU. Like CUDA's, it has addresses in the process,
 * but no access to them. An access by the CPU breaks the rule cpu-access, and ends the program.
 *
 * A block is one of two kinds. ibv_reg_mr() takes "peer memory" by its address, as it does with
 * the module nvidia-peermem. The other kind can be registered only through its dma-buf.
 */

#ifndef MLXSIM_PRELOAD_PROCESS_GPU_H
#define MLXSIM_PRELOAD_PROCESS_GPU_H

#include "device/memory/memory.h"

/* The caller of these holds the model's lock. mlxsim.h describes the first and the last. */
void *gpu_alloc(size_t size, int *dmabuf);
/* Returns where the device saw the block. That is empty if no block starts at addr. */
struct span gpu_free(void *addr);
void *gpu_view(const void *addr);

/* If the span lies in one block of peer memory, moves it to where the device sees those bytes. */
bool gpu_claim(struct span *span);

#endif
