/* SPDX-License-Identifier: BSD-3-Clause */

/* Prints the survey of adapters. */

#include <stdio.h>

#include "info.h"

static void
print_findings(int indent, const char *label, const json_t *findings)
{
	const json_t *finding;
	size_t index;

	json_array_foreach(findings, index, finding)
	{
		print_wrapped(indent + 9, "%*s%-8s %s", indent, "", label,
			      text_of(finding, "cause"));
		if (text_of(finding, "remedy")[0] != '\0')
			print_wrapped(indent + 9, "%*sRemedy:  %s", indent, "",
				      text_of(finding, "remedy"));
	}
}

static void
print_outcome(const json_t *run)
{
	const char *driver = text_of(run, "driver"), *why = text_of(run, "why");

	print_wrapped(4, "  under mlxring-run: %s%s%s%s",
		      driver[0] != '\0' ? "goes to " : "the probe fails", driver,
		      why[0] != '\0' ? ": " : "", why);
}

static void
print_adapter(const json_t *adapter)
{
	long long socket = number_of(adapter, "socket");
	const json_t *port;
	size_t index;

	printf("%s: %s family", text_of(adapter, "name"), text_of(adapter, "family"));
	if (text_of(adapter, "pci")[0] != '\0')
		printf(", PCI %s", text_of(adapter, "pci"));
	if (text_of(adapter, "sub_function")[0] != '\0')
		printf(", auxiliary:%s", text_of(adapter, "sub_function"));
	if (socket >= 0)
		printf(", socket %lld", socket);
	putchar('\n');
	print_outcome(json_object_get(adapter, "run"));
	print_findings(2, "Problem:", json_object_get(adapter, "problems"));
	json_array_foreach(json_object_get(adapter, "ports"), index, port)
	{
		const char *iface = text_of(port, "iface");

		printf("  port %lld (%s): ", number_of(port, "port"),
		       iface[0] != '\0' ? iface : "no interface");
		if (json_is_true(json_object_get(port, "ready")))
			printf("ready for --vdev %s\n", text_of(port, "vdev"));
		else
			puts("not ready");
		print_findings(4, "Problem:", json_object_get(port, "problems"));
	}
}

void
print_listing(const json_t *survey)
{
	const json_t *problems = json_object_get(survey, "problems");
	const json_t *hints = json_object_get(survey, "hints");
	const json_t *adapters = json_object_get(survey, "adapters"), *adapter;
	size_t index;

	json_array_foreach(adapters, index, adapter)
	{
		print_adapter(adapter);
	}
	if (json_array_size(adapters) > 0 && json_array_size(problems) + json_array_size(hints) > 0)
		putchar('\n');
	print_findings(0, "Problem:", problems);
	print_findings(0, "Hint:", hints);
}
