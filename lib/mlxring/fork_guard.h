/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Keeps a child process from sharing pages that the device writes. Before Linux 5.12, copy-on-write
 * could otherwise give the parent a new page while the device writes the old one. Two segments can
 * share a page at their ends, and it stays protected until both are released.
 */

#ifndef MLXRING_FORK_GUARD_H
#define MLXRING_FORK_GUARD_H

#include <stddef.h>
#include <stdint.h>
#include <sys/queue.h>

struct fork_guard {
	LIST_ENTRY(fork_guard) link;
	uintptr_t start;
	uintptr_t end;
	size_t page_size; /* 0 while nothing is protected */
};

/* page_size is 0 if unknown. The guard must stay where it is until it is released. */
int fork_protect(struct fork_guard *guard, void *addr, size_t size, size_t page_size);
void fork_release(struct fork_guard *guard);

#endif
