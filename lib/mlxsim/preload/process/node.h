/* SPDX-License-Identifier: BSD-3-Clause */

/* An open device node, /dev/infiniband/uverbsN: the kernel's side of a context. */

#ifndef MLXSIM_PRELOAD_PROCESS_NODE_H
#define MLXSIM_PRELOAD_PROCESS_NODE_H

#include <stdatomic.h>

#include "channel.h"
#include "device/core/sim.h"
#include "fds.h"

#define MAX_ASYNC_CHANNELS 16

struct ib_family;

/* A node lasts until the process has closed every descriptor for it. */
struct node {
	struct context context;
	const struct ib_family *ib;
	int fd; /* a memfd, so that any process that holds it can map the doorbell pages */
	struct file_id file;
	/* For asynchronous events: the opener's channel, then one for each ibv_import_device(). */
	struct channel events[MAX_ASYNC_CHANNELS];
	bool devx;
	uint8_t cqe_version;
};

/* The length of sim.contexts, for callers that do not hold the model's lock. */
extern atomic_uint context_count;

static inline struct node *
node_of(const struct context *context)
{
	return (struct node *)context;
}

/* Whether a libc call may concern the model: a context is open, and the model is not the caller. */
bool sim_is_watching(void);
/* Returns the context that a descriptor leads to, or NULL. */
struct context *context_find(int fd);
/* Sizes the node and maps a part of it, both in pages. On failure, returns NULL and sets errno. */
void *context_map(const struct context *context, size_t node_pages, size_t first, size_t count);

#endif
