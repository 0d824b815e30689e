/* SPDX-License-Identifier: BSD-3-Clause */

/* Reading the asynchronous verbs events of queues. */

#ifndef ASYNC_H
#define ASYNC_H

#include <infiniband/verbs.h>

/* Reads and acknowledges at most so many, and prints them on one line as QUEUE:TYPE. */
void print_async_events(struct ibv_context *context, unsigned int limit,
			unsigned int (*index_of)(const void *queue));

#endif
