/* SPDX-License-Identifier: BSD-3-Clause */

/* Any text is either refused with one line in the log, or gives settings within their ranges. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_log.h>

#include "base/devargs.h"
#include "input.h"

static unsigned int messages;

static ssize_t
count_message(void *cookie __rte_unused, const char *text, size_t size)
{
	static const char prefix[] = "net_mlxring: vdev: ";

	messages += size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0;
	return size;
}

int
LLVMFuzzerInitialize(int *argc __rte_unused, char ***argv __rte_unused)
{
	return rte_openlog_stream(
		fopencookie(NULL, "w", (cookie_io_functions_t){.write = count_message}));
}

#define IS_TERMINATED(name) (memchr(name, '\0', sizeof(name)) != NULL)

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);
	struct mx_devargs args;
	int ret;

	messages = 0;
	ret = mx_devargs_parse("vdev", text, MX_BUS_VDEV, &args);
	free(text);
	RTE_VERIFY(ret == 0 ? messages == 0 : (ret == -EINVAL || ret == -ENOTSUP) && messages == 1);
	if (ret < 0)
		return 0;
	RTE_VERIFY(IS_TERMINATED(args.pci) && IS_TERMINATED(args.iface) &&
		   IS_TERMINATED(args.ibdev));
	RTE_VERIFY(args.port <= UINT8_MAX && args.srq <= MX_RING_LIST);
	RTE_VERIFY(rte_is_unicast_ether_addr(&args.mac));
	return 0;
}
