/* SPDX-License-Identifier: BSD-3-Clause */

#include "gpu.h"

#include <execinfo.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "device/core/rules.h"
#include "dmabuf.h"

#define GPU_PAGE 65536
#define CALLERS_SHOWN 16

struct block {
	LIST_ENTRY(block) link;
	uint8_t *reserved; /* a page more than the block, which is aligned within it */
	uintptr_t addr;
	size_t size;
	struct dmabuf_view *view;
	uintptr_t view_addr;
	bool is_peer;
};

static LIST_HEAD(, block) blocks;
static struct sigaction outer;

static struct block *
block_at(uintptr_t addr)
{
	struct block *block;

	LIST_FOREACH(block, &blocks, link)
		if (addr - block->addr < block->size)
			return block;
	return NULL;
}

static void PRINTF(1) report(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	rule_vbroken(RULE_CPU_ACCESS, "GPU memory", format, args);
	va_end(args);
}

/* The fault may have struck under the model's lock, so this reads the list without it. */
static void
on_fault(int number, siginfo_t *info, void *registers)
{
	const struct block *block = block_at((uintptr_t)info->si_addr);
	void *callers[CALLERS_SHOWN];

	if (block != NULL) {
		report("the CPU touched byte %zu of the block at %p, from",
		       (size_t)((uintptr_t)info->si_addr - block->addr), (void *)block->addr);
		backtrace_symbols_fd(callers, backtrace(callers, CALLERS_SHOWN), STDERR_FILENO);
	}
	if (outer.sa_flags & SA_SIGINFO) {
		outer.sa_sigaction(number, info, registers);
		return;
	}
	sigaction(number, &outer, NULL);
	raise(number);
}

static void
watch_faults(void)
{
	const struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO};
	static bool watching;

	if (!watching)
		watching = sigaction(SIGSEGV, &action, &outer) == 0;
}

void *
gpu_alloc(size_t size, int *dmabuf)
{
	struct dma_heap_allocation_data request = {.len = size, .fd_flags = O_RDWR | O_CLOEXEC};
	struct block block = {.size = size, .is_peer = dmabuf == NULL}, *listed;

	if (size % GPU_PAGE != 0 || dma_heap_alloc(&request) < 0)
		return NULL;
	if (dmabuf_attach(request.fd, 0, size, &block.view, &block.view_addr) < 0)
		goto close_buffer;
	block.reserved = mmap(NULL, size + GPU_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	if (block.reserved == MAP_FAILED)
		goto detach;
	block.addr = ((uintptr_t)block.reserved + GPU_PAGE - 1) & -(uintptr_t)GPU_PAGE;
	listed = must_realloc(NULL, sizeof(block));
	*listed = block;
	LIST_INSERT_HEAD(&blocks, listed, link);
	watch_faults();
	if (dmabuf != NULL)
		*dmabuf = request.fd;
	else
		close(request.fd);
	return (void *)block.addr;

detach:
	dmabuf_detach(block.view);
close_buffer:
	close(request.fd);
	return NULL;
}

struct span
gpu_free(void *addr)
{
	struct block *block = block_at((uintptr_t)addr);
	struct span seen = {0};

	if (block == NULL || block->addr != (uintptr_t)addr)
		return seen;
	seen = (struct span){block->view_addr, block->view_addr + block->size};
	LIST_REMOVE(block, link);
	munmap(block->reserved, block->size + GPU_PAGE);
	dmabuf_detach(block->view);
	free(block);
	return seen;
}

void *
gpu_view(const void *addr)
{
	const uintptr_t at = (uintptr_t)addr;
	const struct block *block = block_at(at);

	return (void *)(block != NULL ? block->view_addr + (at - block->addr) : at);
}

bool
gpu_claim(struct span *span)
{
	const struct block *block = block_at(span->start);

	if (block == NULL || !block->is_peer || span->end > block->addr + block->size)
		return false;
	span->start += block->view_addr - block->addr;
	span->end += block->view_addr - block->addr;
	return true;
}
