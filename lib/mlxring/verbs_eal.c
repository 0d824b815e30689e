/* SPDX-License-Identifier: BSD-3-Clause */

/* EAL, for a program that wants nothing but its memory. */

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#include <rte_eal.h>
#include <rte_errno.h>
#include <rte_memory.h>
#include <rte_string_fns.h>

#include "log.h"
#include "mlxring_verbs.h"
#include "verbs_eal.h"

#define MAX_WORDS 64

static int
stop_at_first(const struct rte_memseg_list *list __rte_unused, void *arg __rte_unused)
{
	return 1;
}

/* EAL has no call to ask this, but it has memory lists only once it has started. */
bool
eal_is_running(void)
{
	return rte_memseg_list_walk(stop_at_first, NULL) == 1;
}

/* Returns the number of words, or -E2BIG. */
static int
split(char *line, char *words[MAX_WORDS + 1])
{
	char *rest;
	int count = 0;

	for (char *word = strtok_r(line, " ", &rest); word != NULL;
	     word = strtok_r(NULL, " ", &rest)) {
		if (count == MAX_WORDS)
			return -E2BIG;
		words[count++] = word;
	}
	words[count] = NULL;
	return count;
}

int
mlxring_verbs_start_eal(const char *options)
{
	/* EAL may keep pointers into its arguments. */
	static char line[1024], *words[MAX_WORDS + 1];
	cpu_set_t cpus;
	int length, count, ret;

	if (eal_is_running())
		return -EALREADY;
	if (options == NULL || options[0] == '\0')
		options = "--in-memory";
	if (sched_getaffinity(0, sizeof(cpus), &cpus) < 0)
		return -errno;
	length = snprintf(line, sizeof(line), "mlxring --no-pci --no-telemetry --lcores 0@%d %s",
			  sched_getcpu(), options);
	count = (size_t)length < sizeof(line) ? split(line, words) : -E2BIG;
	if (count < 0) {
		LOG(ERR, "too many EAL options; give fewer, or call rte_eal_init() instead");
		return count;
	}
	ret = rte_eal_init(count, words) >= 0 ? 0 : rte_errno > 0 ? -rte_errno : -EINVAL;
	/* EAL pins its caller, and the program's later threads would inherit that. */
	sched_setaffinity(0, sizeof(cpus), &cpus);
	if (ret < 0)
		LOG(ERR,
		    "cannot start EAL with \"%s\": %s; check the options and reserve hugepages, or "
		    "give \"--no-huge --no-shconf\"",
		    options, rte_strerror(-ret));
	return ret;
}
