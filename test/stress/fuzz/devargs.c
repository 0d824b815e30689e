/* SPDX-License-Identifier: BSD-3-Clause */

/* Any text is either refused with one line in the log, or gives settings within their ranges. */

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_log.h>

#include "base/devargs.h"
#include "input.h"

static unsigned int messages;
static char last_message[256];

static ssize_t
count_message(void *cookie __rte_unused, const char *text, size_t size)
{
	static const char prefix[] = "net_mlxring: vdev: ";

	if (size >= strlen(prefix) && memcmp(text, prefix, strlen(prefix)) == 0) {
		messages++;
		snprintf(last_message, sizeof(last_message), "%.*s", (int)size, text);
	}
	return size;
}

int
LLVMFuzzerInitialize(int *argc __rte_unused, char ***argv __rte_unused)
{
	return rte_openlog_stream(
		fopencookie(NULL, "w", (cookie_io_functions_t){.write = count_message}));
}

#define IS_TERMINATED(name) (memchr(name, '\0', sizeof(name)) != NULL)

static void
check(const char *text, enum mx_bus bus)
{
	struct mx_devargs args;
	int ret;

	messages = 0;
	ret = mx_devargs_parse("vdev", text, bus, &args);
	RTE_VERIFY(ret == 0 ? messages == 0 : (ret == -EINVAL || ret == -ENOTSUP) && messages == 1);
	/* The PCI front end cuts this line at its semicolon. */
	if (ret == -ENOTSUP)
		RTE_VERIFY(strchr(last_message, ';') != NULL &&
			   strchr(last_message, ';') == strrchr(last_message, ';') &&
			   strchr(last_message, '\n') == &last_message[strlen(last_message) - 1]);
	if (ret < 0)
		return;
	mx_devargs_log_ignored("vdev", &args);
	RTE_VERIFY(messages <= 1);
	RTE_VERIFY(IS_TERMINATED(args.pci) && IS_TERMINATED(args.iface) &&
		   IS_TERMINATED(args.ibdev));
	RTE_VERIFY(args.port <= UINT8_MAX && args.srq <= MX_RING_LIST);
	RTE_VERIFY(args.txq_inline_min <= MX_MAX_INLINE_MIN && args.sq_db_nc <= MX_DOORBELL_LAZY);
	RTE_VERIFY(rte_is_unicast_ether_addr(&args.mac));
	RTE_VERIFY(bus == MX_BUS_VDEV
			   ? args.ports == 0
			   : args.port == 0 && (args.pci[0] | args.iface[0] | args.ibdev[0]) == 0);
}

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	check(text, MX_BUS_VDEV);
	check(text, MX_BUS_STOCK);
	free(text);
	return 0;
}
