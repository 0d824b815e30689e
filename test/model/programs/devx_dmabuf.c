/* SPDX-License-Identifier: BSD-3-Clause */

/* Verbs for one dma-buf. A umem made here is the one in which "create" puts the rings. */

#include <errno.h>
#include <fcntl.h>
#include <linux/dma-buf.h>
#include <linux/dma-heap.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "devx.h"

static int buffer = -1;
static uint8_t *mapping;
static size_t size;

static void
report(const char *event, bool succeeded)
{
	printf("{\"event\": \"%s\", \"errno\": %d}\n", event, succeeded ? 0 : errno);
}

static void
map_buffer(void)
{
	size = lseek(buffer, 0, SEEK_END);
	mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, buffer, 0);
	printf("{\"event\": \"buffer\", \"size\": %zu, \"cloexec\": %d, \"map_errno\": %d}\n", size,
	       fcntl(buffer, F_GETFD), mapping != MAP_FAILED ? 0 : errno);
}

/* heap_alloc BYTES FD_FLAGS HEAP_FLAGS */
static void
heap_alloc(char **arguments)
{
	struct dma_heap_allocation_data request = {.len = number(arguments[0]),
						   .fd_flags = number(arguments[1]),
						   .heap_flags = number(arguments[2])};
	const int heap = open("/dev/dma_heap/system", O_RDONLY);
	int ret;

	require(heap >= 0, "opening the heap");
	ret = ioctl(heap, DMA_HEAP_IOCTL_ALLOC, &request);
	report("heap_alloc", ret == 0);
	close(heap);
	if (ret == 0) {
		buffer = request.fd;
		map_buffer();
	}
}

/* memfd BYTES: an ordinary file takes the buffer's place. */
static void
use_memfd(char **arguments)
{
	buffer = memfd_create("plain", 0);
	require(buffer >= 0 && ftruncate(buffer, number(arguments[0])) == 0, "making a memfd");
	map_buffer();
}

/* dmabuf_umem OFFSET BYTES ACCESS */
static void
register_umem(char **arguments)
{
	struct mlx5dv_devx_umem_in in = {
		.addr = (void *)number(arguments[0]),
		.size = number(arguments[1]),
		.access = number(arguments[2]),
		.pgsz_bitmap = PAGE,
		.comp_mask = MLX5DV_UMEM_MASK_DMABUF,
		.dmabuf_fd = buffer,
	};

	rig.umem = mlx5dv_devx_umem_reg_ex(rig.context, &in);
	report("register", rig.umem != NULL);
	if (rig.umem != NULL)
		rig.rings = mapping + number(arguments[0]);
}

/* dmabuf_mr OFFSET BYTES IOVA ACCESS */
static void
register_mr(char **arguments)
{
	report("register",
	       ibv_reg_dmabuf_mr(rig.pd, number(arguments[0]), number(arguments[1]),
				 number(arguments[2]), buffer, number(arguments[3])) != NULL);
}

/* gpu peer|dmabuf BYTES: memory of the model's GPU takes the buffer's place. */
static void
use_gpu(char **arguments)
{
	size = number(arguments[1]);
	mapping = rig.model->gpu_alloc(size, strcmp(arguments[0], "peer") == 0 ? NULL : &buffer);
	require(mapping != NULL, "allocating GPU memory");
}

/* dmabuf_pin mr|umem: registers the mapping by its address. */
static void
pin_mapping(char **arguments)
{
	report("register", strcmp(arguments[0], "mr") == 0
				   ? ibv_reg_mr(rig.pd, mapping, size, 0) != NULL
				   : mlx5dv_devx_umem_reg(rig.context, mapping, size, 0) != NULL);
}

/* dmabuf_sync FLAGS */
static void
sync_buffer(char **arguments)
{
	struct dma_buf_sync request = {number(arguments[0])};

	report("sync", ioctl(buffer, DMA_BUF_IOCTL_SYNC, &request) == 0);
}

/* dmabuf_drop descriptor|mapping */
static void
drop(char **arguments)
{
	require((strcmp(arguments[0], "mapping") == 0 ? munmap(mapping, size) : close(buffer)) == 0,
		"dropping the buffer");
}

/* Counts the process's mappings of dma-bufs, and the regions that have no address. */
static void
census(char **arguments)
{
	struct mlxsim_region regions[32];
	const unsigned int count = rig.model->regions(regions, 32);
	FILE *maps = fopen("/proc/self/maps", "re");
	unsigned int mappings = 0, unmapped = 0;
	char line[512];

	(void)arguments;
	require(maps != NULL && count <= 32, "listing the mappings and regions");
	while (fgets(line, sizeof(line), maps) != NULL)
		mappings += strstr(line, "/dmabuf:") || strstr(line, "/memfd:mlxsim-dmabuf");
	fclose(maps);
	for (unsigned int i = 0; i < count; i++)
		unmapped += regions[i].addr == NULL;
	printf("{\"event\": \"census\", \"mappings\": %u, \"unmapped\": %u}\n", mappings, unmapped);
}

const struct verb dmabuf_verbs[] = {
	{"heap_alloc", 3, heap_alloc},	   {"memfd", 1, use_memfd},
	{"dmabuf_umem", 3, register_umem}, {"dmabuf_pin", 1, pin_mapping},
	{"dmabuf_sync", 1, sync_buffer},   {"dmabuf_drop", 1, drop},
	{"dmabuf_mr", 4, register_mr},	   {"gpu", 2, use_gpu},
	{"dmabuf_census", 0, census},	   {NULL, 0, NULL},
};
