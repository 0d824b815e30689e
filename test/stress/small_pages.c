/* SPDX-License-Identifier: BSD-3-Clause */

#include <dlfcn.h>
#include <stdlib.h>

#include <infiniband/verbs.h>

/*
 * Takes the place of libibverbs' own. DPDK's drivers turn on its care for hugepages, which reads
 * /proc/self/smaps for each ring and registration. Without hugepages that only costs time.
 */
int
ibv_fork_init(void)
{
	if (getenv("MLXRING_SMALL_PAGES") != NULL)
		unsetenv("RDMAV_HUGEPAGES_SAFE");
	return ((int (*)(void))dlsym(RTLD_NEXT, "ibv_fork_init"))();
}
