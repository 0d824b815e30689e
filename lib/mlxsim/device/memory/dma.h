/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's access to packet memory, through keys. */

#ifndef MLXSIM_DEVICE_MEMORY_DMA_H
#define MLXSIM_DEVICE_MEMORY_DMA_H

#include "memory.h"

/* A queue's view of the MRs. */
struct dma_agent {
	const struct object *queue;
	const struct object *pd;
};

/* These return false, and report, when the access breaks a rule. */
bool dma_read(const struct dma_agent *agent, uint32_t key, uint64_t iova, void *to, size_t length);
bool dma_write(const struct dma_agent *agent, uint32_t key, uint64_t iova, const void *from,
	       size_t length);

void dma_count_read(struct nic *nic, size_t length);
void dma_count_write(struct nic *nic, size_t length);

#endif
