/* SPDX-License-Identifier: BSD-3-Clause */

/* The device's access to packet memory, through keys. */

#ifndef MLXSIM_DEVICE_MEMORY_DMA_H
#define MLXSIM_DEVICE_MEMORY_DMA_H

#include "memory.h"

/* See device/mlx5/null_key.h. */
#define NULL_KEY 0x700

static inline bool
has_null_key(const struct nic_config *config)
{
	return config->model->generation >= 5;
}

/* Who makes a DMA. The queue may use only the MRs of this PD. */
struct dma_agent {
	const struct object *queue;
	const struct object *pd;
	bool pads_frames; /* the end padding mode of an mlx5 receive ring */
};

/* If the access breaks a rule, these two report that and return false. */
bool dma_read(const struct dma_agent *agent, uint32_t key, uint64_t iova, void *to, size_t length);
bool dma_write(const struct dma_agent *agent, uint32_t key, uint64_t iova, const void *from,
	       size_t length);
/* Follows the write of a frame's last bytes, which end before this address. */
bool dma_end_frame(const struct dma_agent *agent, uint32_t key, uint64_t end);

void dma_count_read(struct nic *nic, size_t length);
void dma_count_write(struct nic *nic, size_t length);

#endif
