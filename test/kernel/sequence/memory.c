/* SPDX-License-Identifier: BSD-3-Clause */

/* Protection domains, registrations and doorbell pages. */

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "sequence.h"

#define ALIGNMENT (2 << 20)
#define PAGES 16

enum condition {
	WRITABLE,
	READ_ONLY,
	INACCESSIBLE,
	WITH_A_HOLE,
};

struct area {
	char *start;
	size_t length;
	unsigned int access;
};

/* They lie far from all other mappings, so that nothing fills a hole or follows their end. */
static char *
fresh_pages(void)
{
	static char *next = (char *)(UINT64_C(1) << 44);
	char *pages = mmap(next, PAGES * PAGE, PROT_READ | PROT_WRITE,
			   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE, -1, 0);

	if (pages == MAP_FAILED) {
		perror("sequence: mmap");
		exit(EXIT_FAILURE);
	}
	next += ALIGNMENT;
	return pages;
}

static struct area
choose_area(void)
{
	const enum condition condition =
		USUALLY("condition", WRITABLE, READ_ONLY, INACCESSIBLE, WITH_A_HOLE);
	struct area area = {fresh_pages(), 0, 0};

	if (condition == WITH_A_HOLE)
		munmap(area.start + PAGE, PAGE);
	else if (condition != WRITABLE)
		mprotect(area.start, PAGES * PAGE, condition == READ_ONLY ? PROT_READ : PROT_NONE);
	area.start += USUALLY("offset", 0, 1, 64, PAGE);
	area.length = USUALLY("length", 15 * PAGE, 0, 1, PAGE + 1, 17 * PAGE, SIZE_MAX - PAGE);
	area.access = USUALLY("access", IBV_ACCESS_LOCAL_WRITE, 0, 0, IBV_ACCESS_REMOTE_READ,
			      IBV_ACCESS_REMOTE_WRITE, IBV_ACCESS_REMOTE_ATOMIC,
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE,
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_RELAXED_ORDERING,
			      IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_HUGETLB, IBV_ACCESS_MW_BIND,
			      IBV_ACCESS_ZERO_BASED, IBV_ACCESS_ON_DEMAND, 1 << 15, 1 << 25);
	/* Linux 6.12 warns of an empty MR that starts within a page. */
	if (area.length == 0)
		area.start -= (uintptr_t)area.start % PAGE;
	/* Linux 6.1 forces its way into inaccessible memory for reading, and 6.12 does not. */
	if (condition == INACCESSIBLE)
		area.access |= IBV_ACCESS_LOCAL_WRITE;
	return area;
}

static void
alloc_pd(void)
{
	struct thing *thing = keep(PD, ibv_alloc_pd(context));
	struct mlx5dv_pd pd = {0};

	if (thing != NULL &&
	    mlx5dv_init_obj(&(struct mlx5dv_obj){.pd = {thing->object, &pd}}, MLX5DV_OBJ_PD) == 0)
		thing->number = pd.pdn;
}

static void
reg_mr(void)
{
	struct ibv_pd *pd = need(PD)->object;
	const struct area area = choose_area();
	const uint64_t iova = (uintptr_t)area.start + USUALLY("iova_shift", 0, 8, PAGE);

	keep(MR, ibv_reg_mr_iova2(pd, area.start, area.length, iova, area.access));
}

static void
umem_reg(void)
{
	const struct area area = choose_area();
	struct mlx5dv_devx_umem_in in = {
		.addr = area.start,
		.size = area.length,
		.access = area.access,
		/* Whether a larger page fits depends on where the kernel has put the memory. */
		.pgsz_bitmap = USUALLY("page_sizes", PAGE, 0, 512, PAGE | 512),
	};
	struct thing *thing = keep(UMEM, mlx5dv_devx_umem_reg_ex(context, &in));

	if (thing != NULL)
		thing->number = ((struct mlx5dv_devx_umem *)thing->object)->umem_id;
}

static void
alloc_uar(void)
{
	const uint32_t type =
		USUALLY("type", MLX5DV_UAR_ALLOC_TYPE_BF, MLX5DV_UAR_ALLOC_TYPE_NC, 4);
	struct thing *thing = keep(UAR, mlx5dv_devx_alloc_uar(context, type));

	if (thing != NULL)
		thing->number = ((struct mlx5dv_devx_uar *)thing->object)->page_id;
}

const struct call memory_calls[] = {
	{"alloc_pd", 2, alloc_pd},
	{"reg_mr", 8, reg_mr},
	{"umem_reg", 5, umem_reg},
	{"alloc_uar", 1, alloc_uar},
	{0},
};
