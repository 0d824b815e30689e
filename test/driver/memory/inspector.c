/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * An EAL plug-in that tells a test where an unmodified program's rings are. For each byte that
 * arrives on the socket INSPECTOR_FD, it answers with a line of JSON.
 */

#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include <rte_debug.h>
#include <rte_eal.h>

#include "support/model.h"

struct list {
	FILE *out;
	const char *separator;
};

static const char *const kind_names[] = {
	[MLXSIM_CQ] = "cq",
	[MLXSIM_SQ] = "sq",
	[MLXSIM_RQ] = "rq",
	[MLXSIM_SRQ] = "srq",
	[MLXSIM_DOORBELL_RECORD] = "db",
	[MLXSIM_UMEM] = "umem",
	[MLXSIM_MR] = "mr",
};

static void
print_zone(const struct rte_memzone *zone, void *arg)
{
	struct list *list = arg;

	fprintf(list->out,
		"%s{\"name\": \"%s\", \"addr\": %" PRIu64
		", \"length\": %zu, \"page_size\": %" PRIu64 "}",
		list->separator, zone->name, zone->addr_64, zone->len, zone->hugepage_sz);
	list->separator = ", ";
}

static void
report(FILE *out)
{
	struct list zones = {out, ""};
	unsigned int count;
	struct mlxsim_region *regions = model_regions(&count);

	fprintf(out, "{\"pid\": %d, \"iova_mode\": \"%s\", \"objects\": %u, \"regions\": [",
		getpid(), rte_eal_iova_mode() == RTE_IOVA_PA ? "pa" : "va", model_get()->objects());
	for (unsigned int i = 0; i < count; i++)
		fprintf(out, "%s{\"kind\": \"%s\", \"addr\": %" PRIuPTR ", \"length\": %zu}",
			i > 0 ? ", " : "", kind_names[regions[i].kind], (uintptr_t)regions[i].addr,
			regions[i].length);
	free(regions);
	fputs("], \"zones\": [", out);
	rte_memzone_walk(print_zone, &zones);
	fputs("]}\n", out);
	fflush(out);
}

static void *
serve(void *out)
{
	const int fd = fileno(out);
	char request;

	while (read(fd, &request, 1) == 1)
		report(out);
	return NULL;
}

RTE_INIT(start_inspector)
{
	const char *fd = getenv("INSPECTOR_FD");
	FILE *out = fd != NULL ? fdopen((int)strtol(fd, NULL, 10), "w") : NULL;
	pthread_t thread;

	RTE_VERIFY(out != NULL && pthread_create(&thread, NULL, serve, out) == 0);
	pthread_detach(thread);
}
