/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes each port through the steps of a probe, with the driver's own functions, and collects the
 * errors that they log. Unlike a probe it carries on after one, so that all show at once.
 */

#include <err.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <rte_log.h>
#include <rte_string_fns.h>

#include "base/privilege.h"
#include "ethdev/queues.h"
#include "info.h"
#include "probe/checks.h"
#include "probe/discover.h"

#define HUGEPAGE_POOLS "/sys/kernel/mm/hugepages/hugepages-*/free_hugepages"

/* The checks start their messages with a vdev's name, and there is none here. */
#define SUBJECT "probe"

static struct {
	FILE *stream;
	char *text;
	size_t size;
	size_t seen;
} captured;

/* The result of the first check that has failed since this was last cleared, and its cause. */
static struct verdict {
	int result;
	char cause[1024];
} verdict;

struct survey {
	struct ibv_device **devices;
	json_t *problems; /* those that stop every port */
	unsigned int ports;
	bool ready;
};

static void
add_finding(json_t *findings, const char *check, const char *cause, const char *remedy)
{
	json_array_append_new(findings, json_pack("{ss ss ss}", "check", check, "cause", cause,
						  "remedy", remedy));
}

static char *
skip(char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : text;
}

static void
forget_log(void)
{
	fflush(captured.stream);
	captured.seen = captured.size;
}

/* If a step failed, adds the line that it logged: "[net_]mlxring: cause; remedy". */
static bool
passes(int result, const char *check, json_t *problems)
{
	char line[1024], *cause, *remedy;

	fflush(captured.stream);
	rte_strlcpy(line, captured.text + captured.seen, sizeof(line));
	forget_log();
	if (result >= 0)
		return true;
	line[strcspn(line, "\n")] = '\0';
	for (char *c = line; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	cause = skip(skip(skip(line, "net_"), "mlxring: "), SUBJECT ": ");
	remedy = strstr(cause, "; ");
	if (remedy != NULL)
		*remedy = '\0';
	if (cause[0] == '\0')
		cause = strerror(-result);
	add_finding(problems, check, cause, remedy != NULL ? remedy + 2 : "");
	if (verdict.result == 0) {
		verdict.result = result;
		rte_strlcpy(verdict.cause, cause, sizeof(verdict.cause));
	}
	return false;
}

/*
 * Fills in the location even if the port has no interface. Its family is NULL for a device that the
 * driver does not serve.
 */
static int
locate(const struct survey *survey, const struct ibv_device *device, unsigned int port,
       struct mx_location *location)
{
	struct mx_devargs args = {.port = port};

	*location = (struct mx_location){0};
	if (device != NULL)
		rte_strlcpy(args.ibdev, device->name, sizeof(args.ibdev));
	return mx_discover(SUBJECT, &args, survey->devices, location);
}

/* A device that cannot be opened has at least the ports that its interfaces show. */
static unsigned int
count_ports(const struct survey *survey, const struct ibv_device *device,
	    const struct mx_adapter *adapter)
{
	struct mx_location location;
	struct ibv_device_attr attr;
	unsigned int count = 1;

	if (adapter != NULL && ibv_query_device(adapter->context, &attr) == 0)
		return attr.phys_port_cnt;
	while (locate(survey, device, count + 1, &location) == 0)
		count++;
	forget_log();
	return count;
}

static json_t *
survey_port(struct survey *survey, const struct ibv_device *device,
	    const struct mx_adapter *adapter, unsigned int number)
{
	json_t *problems = json_array();
	struct mx_location location;
	unsigned int ifindex;
	bool named, ready;
	char vdev[128];
	int located;

	located = locate(survey, device, number, &location);
	named = passes(located, located == -ENOTSUP ? "link_layer" : "interface", problems);
	if (named)
		passes(mx_check_interface(SUBJECT, location.iface, &ifindex), "interface",
		       problems);
	if (named && adapter != NULL)
		passes(mx_check_ethernet(adapter, number), "link_layer", problems);
	ready = adapter != NULL &&
		json_array_size(problems) + json_array_size(survey->problems) == 0;
	survey->ready |= ready;
	snprintf(vdev, sizeof(vdev), "net_mlxring%u,%s=%s,port=%u", survey->ports++,
		 location.pci[0] != '\0' ? "pci" : "ibdev",
		 location.pci[0] != '\0' ? location.pci : device->name, number);
	return json_pack("{si ss ss sb so}", "port", number, "iface", named ? location.iface : "",
			 "vdev", vdev, "ready", ready, "problems", problems);
}

/* Which driver gets an adapter when the PCI front end is loaded. Empty if the probe fails. */
static json_t *
outcome(const struct survey *survey, const struct mx_location *location)
{
	const json_t *general = json_array_get(survey->problems, 0);

	if (general != NULL)
		return json_pack("{ss ss}", "driver", "", "why", text_of(general, "cause"));
	if (mx_is_refusal(verdict.result))
		return json_pack("{ss+ ss}", "driver", "net_", location->family->name, "why",
				 verdict.cause);
	return json_pack("{ss ss}", "driver", verdict.result == 0 ? "net_mlxring" : "", "why",
			 verdict.cause);
}

/* Returns NULL for a device that the driver does not serve. */
static json_t *
survey_adapter(struct survey *survey, const struct ibv_device *device)
{
	static const struct mx_devargs defaults;
	struct mx_adapter *adapter = NULL;
	struct mx_location location;
	json_t *problems, *ports;
	unsigned int count;

	locate(survey, device, 1, &location);
	forget_log(); /* What is wrong with port 1 is reported with the port. */
	if (location.family == NULL)
		return NULL;
	verdict = (struct verdict){0};
	problems = json_array();
	ports = json_array();
	if (!passes(mx_check_function(SUBJECT, &location), "function", problems) ||
	    !passes(mx_adapter_get(&location, &defaults, mx_queues_on_pool_event, &adapter), "open",
		    problems))
		adapter = NULL;
	count = count_ports(survey, device, adapter);
	for (unsigned int port = 1; port <= count; port++)
		json_array_append_new(ports, survey_port(survey, device, adapter, port));
	if (adapter != NULL)
		mx_adapter_put(adapter);
	return json_pack("{ss ss ss ss si so so so}", "name", device->name, "pci", location.pci,
			 "sub_function", location.sub_function, "family", location.family->name,
			 "socket", location.numa_node, "problems", problems, "ports", ports, "run",
			 outcome(survey, &location));
}

/* The limit that is needed depends on the application, but no port starts without one segment. */
static void
check_locked_memory(json_t *problems, json_t *hints)
{
	struct rlimit limit;
	char cause[128], remedy[128];
	bool fatal;

	if (!mx_locked_memory_is_limited() || getrlimit(RLIMIT_MEMLOCK, &limit) < 0)
		return;
	fatal = limit.rlim_cur <= MLXRING_SEGMENT_CHUNKS * MLXRING_CHUNK_SIZE;
	snprintf(cause, sizeof(cause), "the locked-memory limit is %s, %s",
		 format_size(limit.rlim_cur).text,
		 fatal ? "less than one segment of rings" : "and rings and mbufs count against it");
	snprintf(remedy, sizeof(remedy), "raise it above pools plus rings (ulimit -l), or %s",
		 mx_grant_ipc_lock());
	add_finding(fatal ? problems : hints, "locked_memory", cause, remedy);
}

static bool
has_free_hugepages(void)
{
	bool found = false;
	glob_t pools;

	if (glob(HUGEPAGE_POOLS, 0, NULL, &pools) != 0)
		return false;
	for (size_t i = 0; i < pools.gl_pathc; i++) {
		FILE *file = fopen(pools.gl_pathv[i], "re");
		char count[32];

		if (file == NULL)
			continue;
		found |= fgets(count, sizeof(count), file) != NULL && strtol(count, NULL, 10) > 0;
		fclose(file);
	}
	globfree(&pools);
	return found;
}

static int
compare_devices(const void *a, const void *b)
{
	const struct ibv_device *const *left = a, *const *right = b;

	return strverscmp((*left)->name, (*right)->name);
}

json_t *
survey_adapters(void)
{
	json_t *adapters = json_array(), *hints = json_array();
	struct survey survey = {.problems = json_array()};
	struct mx_location location;
	int count = 0;

	captured.stream = open_memstream(&captured.text, &captured.size);
	if (captured.stream == NULL)
		errx(EXIT_FAILURE, "out of memory");
	rte_openlog_stream(captured.stream);
	rte_log_set_global_level(RTE_LOG_ERR);
	passes(mx_check_privilege(SUBJECT), "net_raw", survey.problems);
	check_locked_memory(survey.problems, hints);
	if (!has_free_hugepages())
		add_finding(hints, "hugepages", "no hugepages are free",
			    "reserve some with dpdk-hugepages.py, or start EAL with --no-huge");
	survey.devices = ibv_get_device_list(&count);
	if (survey.devices != NULL) {
		qsort(survey.devices, count, sizeof(struct ibv_device *), compare_devices);
		for (int i = 0; i < count; i++)
			json_array_append_new(adapters, survey_adapter(&survey, survey.devices[i]));
	}
	if (json_array_size(adapters) == 0)
		passes(locate(&survey, NULL, 0, &location), "adapter", survey.problems);
	if (survey.devices != NULL)
		ibv_free_device_list(survey.devices);
	rte_openlog_stream(NULL);
	fclose(captured.stream);
	free(captured.text);
	return json_pack("{sb so so so}", "ready", survey.ready, "adapters", adapters, "problems",
			 survey.problems, "hints", hints);
}
