/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * libmlxring_verbs in a program that knows no DPDK and uses fork protection.
 * Usage: plain context|domain|register [EAL-OPTIONS]
 */

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <rte_eal.h>

#include "rig.h"

static int
attach(struct rig *rig, const char *mode, struct mlxring_verbs **allocator)
{
	if (strcmp(mode, "domain") == 0)
		return mlxring_verbs_attach_domain(rig->pd, NULL, allocator, &rig->domain);
	return mlxring_verbs_attach(rig->context, NULL, allocator);
}

static void
check_child_lacks_rings(void)
{
	unsigned int count, inherited = 0;
	struct mlxsim_region *regions = model_regions(&count);
	const pid_t child = fork();
	int status;

	CHECK(child >= 0 && count > 0);
	if (child == 0) {
		for (unsigned int i = 0; i < count; i++) {
			void *page = RTE_PTR_ALIGN_FLOOR(regions[i].addr, getpagesize());

			inherited += msync(page, 1, MS_ASYNC) == 0 || errno != ENOMEM;
		}
		_exit(inherited > 0);
	}
	CHECK_EQ(waitpid(child, &status, 0), child);
	CHECK_EQ(status, 0);
	free(regions);
}

static void
use_rings(struct rig *rig, const char *mode, const char *options)
{
	struct mlxring_verbs *allocator;
	cpu_set_t before, after;

	CHECK_EQ(attach(rig, mode, &allocator), -ENXIO);
	CHECK_EQ(sched_getaffinity(0, sizeof(before), &before), 0);
	CHECK_EQ(mlxring_verbs_start_eal(options), 0);
	CHECK_EQ(sched_getaffinity(0, sizeof(after), &after), 0);
	CHECK(CPU_EQUAL(&before, &after));
	CHECK_EQ(attach(rig, mode, &allocator), 0);
	rig_create_queues(rig);
	rig_check_memzones(options == NULL ? RTE_PGSIZE_2M : (size_t)getpagesize());
	check_child_lacks_rings();
	rig_pass_traffic(rig);
	rig_destroy_queues(rig);
	CHECK_EQ(mlxring_verbs_detach(allocator), 0);
	CHECK_EQ(rte_eal_cleanup(), 0);
}

/*
 * Does without EAL, because the stock drivers that it loads set RDMAV_HUGEPAGES_SAFE too, and would
 * hide its absence.
 */
static void
register_part_of_a_hugepage(struct rig *rig)
{
	char *page = mmap(NULL, RTE_PGSIZE_2M, PROT_READ | PROT_WRITE,
			  MAP_PRIVATE | MAP_ANONYMOUS | MAP_HUGETLB, -1, 0);
	struct ibv_mr *mr;

	CHECK(page != MAP_FAILED);
	mr = ibv_reg_mr(rig->pd, page + MLXRING_CHUNK_SIZE, MLXRING_PIECE_SIZE, 0);
	CHECK(mr != NULL);
	CHECK_EQ(ibv_dereg_mr(mr), 0);
}

int
main(int argc, char **argv)
{
	struct rig rig;

	CHECK(argc >= 2);
	if (getenv("PLAIN_WITHOUT_HUGEPAGES_SAFE") != NULL)
		unsetenv("RDMAV_HUGEPAGES_SAFE");
	CHECK_EQ(ibv_fork_init(), 0);
	rig = rig_open();
	if (strcmp(argv[1], "register") == 0)
		register_part_of_a_hugepage(&rig);
	else
		use_rings(&rig, argv[1], argv[2]);
	rig_close(&rig);
	puts("passed");
	return EXIT_SUCCESS;
}
