/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * libmlxring_verbs: gives a plain verbs program its rings and doorbell records from a libmlxring
 * heap. Functions return 0 or a negative errno, and log the cause and the remedy.
 *
 * Loading the library sets RDMAV_HUGEPAGES_SAFE. Without it, libibverbs' fork protection marks
 * parts of hugepages, which the kernel refuses, and no queue can be created in one.
 */

#ifndef MLXRING_VERBS_H
#define MLXRING_VERBS_H

#include <infiniband/verbs.h>

#include "mlxring.h"

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Starts EAL for its memory alone: no PCI scan, no workers, and the caller keeps its CPU affinity.
 * options are further EAL options, separated by spaces. NULL or "" means "--in-memory", which takes
 * hugepages and leaves no file. rte_eal_cleanup() undoes it, after the last detach.
 *
 * -EALREADY: EAL runs already, and can be used as it is.
 */
int mlxring_verbs_start_eal(const char *options);

/* An allocator that is attached to a context or a parent domain. It has a heap of its own. */
struct mlxring_verbs;

struct mlxring_verbs_config {
	struct mlxring_heap_config heap;
	int socket; /* or SOCKET_ID_ANY */
	struct ibv_td *td; /* for a parent domain; optional */
};

/*
 * Becomes the external allocator of an mlx4 or mlx5 context. Call it before the context's first
 * queue: libmlx4 gives a ring back to whichever allocator is set by then. The providers tell only a
 * size, so everything is of kind MLXRING_OTHER. A NULL config means the defaults, on any socket.
 *
 * -ENXIO: EAL has not been started. -ENOTSUP: another provider. -EEXIST: attached already.
 */
int mlxring_verbs_attach(struct ibv_context *context, const struct mlxring_verbs_config *config,
			 struct mlxring_verbs **allocator);

/*
 * Creates a parent domain of pd. Each queue made in it gets memory by the policy of its own kind,
 * and a doorbell record in a cache line of its own. A CQ joins through ibv_create_cq_ex() and
 * IBV_CQ_INIT_ATTR_MASK_PD. A ring that must be aligned to more than a chunk is left to the
 * provider, with a warning. mlxring_verbs_detach() deallocates *domain.
 *
 * -ENXIO: EAL has not been started. -ENOTSUP: the provider is not libmlx5.
 */
int mlxring_verbs_attach_domain(struct ibv_pd *pd, const struct mlxring_verbs_config *config,
				struct mlxring_verbs **allocator, struct ibv_pd **domain);

/* For statistics, walks and buffers of the caller's own. */
struct mlxring_heap *mlxring_verbs_heap(const struct mlxring_verbs *allocator);

/*
 * Undoes either attachment, and frees the allocator. Call it before ibv_close_device(), while no
 * other thread creates queues on the context.
 *
 * -EBUSY: the heap still holds a buffer, and nothing has changed. A context's queues share doorbell
 * pages, so a page can outlive the queue that it was taken for.
 */
int mlxring_verbs_detach(struct mlxring_verbs *allocator);

#ifdef __cplusplus
}
#endif

#endif
