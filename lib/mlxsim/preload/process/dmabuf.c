/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The heap and its buffers are memfds, which the model recognises by name. A name survives dup(),
 * fork() and descriptor passing, so the model keeps no state for them.
 */

#include "dmabuf.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "device/core/rules.h"

#define HEAP_NAME "mlxsim-dma-heap"
#define BUFFER_NAME "mlxsim-dmabuf"
#define MEMFD_PATH(name) "/memfd:" name " (deleted)"
#define KERNEL_BUFFER_PREFIX "/dmabuf:"

struct dmabuf_view {
	LIST_ENTRY(dmabuf_view) link;
	uint8_t *base;
	size_t size;
	dev_t device;
	ino_t inode;
};

static LIST_HEAD(, dmabuf_view) views;

static bool
has_path(int fd, const char *wanted)
{
	char link[32], path[64] = "";

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return readlink(link, path, sizeof(path) - 1) > 0 && strcmp(path, wanted) == 0;
}

bool
is_model_dma_heap(int fd)
{
	return has_path(fd, MEMFD_PATH(HEAP_NAME));
}

bool
is_model_dmabuf(int fd)
{
	return has_path(fd, MEMFD_PATH(BUFFER_NAME));
}

bool
is_dmabuf_mapping(const struct mapping *mapping)
{
	return strcmp(mapping->name, MEMFD_PATH(BUFFER_NAME)) == 0 ||
	       strncmp(mapping->name, KERNEL_BUFFER_PREFIX, strlen(KERNEL_BUFFER_PREFIX)) == 0;
}

static int
reopen(int fd, int flags)
{
	char link[32];

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	return open(link, flags);
}

/* A file whose size never changes, open with the access mode in flags. */
static int
create_file(const char *name, uint64_t size, int flags)
{
	const int fd = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	int ret = -1;

	if (fd < 0)
		return -errno;
	if (ftruncate(fd, size) == 0 &&
	    fcntl(fd, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) == 0)
		ret = reopen(fd, flags & (O_ACCMODE | O_CLOEXEC));
	if (ret < 0)
		ret = -errno;
	close(fd);
	return ret;
}

int
dma_heap_open(int flags)
{
	return create_file(HEAP_NAME, 0, flags);
}

int
dma_heap_alloc(struct dma_heap_allocation_data *request)
{
	const uint64_t page = getpagesize();
	uint64_t size;
	int fd;

	if (request == NULL)
		return -EFAULT;
	size = (request->len + page - 1) & ~(page - 1);
	if (size == 0 || request->fd != 0 || (request->fd_flags & ~DMA_HEAP_VALID_FD_FLAGS) ||
	    request->heap_flags != 0)
		return refuse(EINVAL, "a dma-buf of 0 bytes, with a descriptor or unknown flags");
	/* A heap allocates at once and a memfd only when touched, so check the size here. */
	if (size / page > (uint64_t)sysconf(_SC_PHYS_PAGES))
		return refuse(ENOMEM, "a dma-buf of %" PRIu64 " bytes", size);
	fd = create_file(BUFFER_NAME, size, request->fd_flags);
	if (fd < 0)
		return fd;
	request->fd = fd;
	return 0;
}

/* The model's DMA is coherent, so there is only the request to check. */
int
dmabuf_sync(const struct dma_buf_sync *request)
{
	if (request == NULL)
		return -EFAULT;
	if ((request->flags & ~DMA_BUF_SYNC_VALID_FLAGS_MASK) ||
	    !(request->flags & DMA_BUF_SYNC_RW))
		return refuse(EINVAL, "a dma-buf sync with flags %#llx", request->flags);
	return 0;
}

/*
 * A device may write to a dma-buf even if the program's descriptor is read-only. So reopen the
 * buffer for writing, which only a memfd allows.
 */
static void *
map_whole(int fd, size_t size)
{
	const int own = is_model_dmabuf(fd) ? reopen(fd, O_RDWR | O_CLOEXEC) : dup(fd);
	void *base;

	if (own < 0)
		return MAP_FAILED;
	base = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, own, 0);
	close(own);
	if (base != MAP_FAILED)
		/* The child of a fork() has no use for the view. */
		madvise(base, size, MADV_DONTFORK);
	return base;
}

int
dmabuf_attach(int fd, uint64_t offset, uint64_t length, struct dmabuf_view **view, uintptr_t *addr)
{
	struct statfs filesystem;
	struct stat file;
	void *base;

	if (fstatfs(fd, &filesystem) < 0 || fstat(fd, &file) < 0)
		return refuse(EBADF, "dma-buf descriptor %d", fd);
	if (filesystem.f_type != DMA_BUF_MAGIC && !is_model_dmabuf(fd))
		return refuse(EINVAL, "descriptor %d is no dma-buf", fd);
	if (length == 0 || offset > (uint64_t)file.st_size || length > file.st_size - offset)
		return refuse(EINVAL, "%" PRIu64 " bytes at offset %" PRIu64 " in a dma-buf of %jd",
			      length, offset, (intmax_t)file.st_size);
	base = map_whole(fd, file.st_size);
	if (base == MAP_FAILED)
		return refuse(EOPNOTSUPP, "a dma-buf that the CPU cannot write is not modelled");
	*view = must_realloc(NULL, sizeof(**view));
	**view = (struct dmabuf_view){
		.base = base, .size = file.st_size, .device = file.st_dev, .inode = file.st_ino};
	LIST_INSERT_HEAD(&views, *view, link);
	*addr = (uintptr_t)base + offset;
	return 0;
}

void
dmabuf_detach(struct dmabuf_view *view)
{
	LIST_REMOVE(view, link);
	munmap(view->base, view->size);
	free(view);
}

static const struct dmabuf_view *
view_at(uintptr_t addr)
{
	const struct dmabuf_view *view;

	LIST_FOREACH(view, &views, link)
		if (addr - (uintptr_t)view->base < view->size)
			return view;
	return NULL;
}

void *
dmabuf_program_address(void *addr)
{
	const struct dmabuf_view *view = view_at((uintptr_t)addr);
	struct mapping mapping;
	void *found = NULL;
	FILE *maps;

	if (view == NULL)
		return addr;
	maps = fopen(MAPS_PATH, "re");
	if (maps == NULL)
		return NULL;
	while (found == NULL && maps_next(maps, &mapping)) {
		const uint64_t inside = ((uint8_t *)addr - view->base) - mapping.offset;

		if (mapping.device == view->device && mapping.inode == view->inode &&
		    inside < mapping.end - mapping.start && view_at(mapping.start + inside) == NULL)
			found = (void *)(mapping.start + inside);
	}
	fclose(maps);
	return found;
}
