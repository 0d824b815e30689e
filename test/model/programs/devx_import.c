/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs for a second ibv_context on a duplicate of the first one's descriptor. */

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>

#include "devx.h"

static struct ibv_context *other;

static struct ibv_context *
import_from(const struct ibv_context *context)
{
	const int fd = fcntl(context->cmd_fd, F_DUPFD_CLOEXEC, 0);
	struct ibv_context *imported = ibv_import_device(fd);

	printf("{\"event\": \"import\", \"from\": \"%s\", \"to\": \"%s\", \"errno\": %d}\n",
	       context->device->name, imported != NULL ? imported->device->name : "",
	       imported != NULL ? 0 : errno);
	return imported;
}

/* import: later verbs use the new context and a PD of it. "swap" exchanges the two contexts. */
static void
import(char **arguments)
{
	(void)arguments;
	other = rig.context;
	rig.context = import_from(other);
	require(rig.context != NULL, "importing the context");
	rig.pd = ibv_alloc_pd(rig.context);
	require(rig.pd != NULL, "allocating a PD");
}

static void
swap(char **arguments)
{
	struct ibv_context *context = rig.context;

	(void)arguments;
	rig.context = other;
	other = context;
}

/* import_each TIMES: opens every adapter, and imports and closes its context that often. */
static void
import_each(char **arguments)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);

	require(devices != NULL, "listing the adapters");
	for (struct ibv_device **device = devices; *device != NULL; device++) {
		struct ibv_context *context = ibv_open_device(*device);

		require(context != NULL, "opening an adapter");
		for (uint64_t i = 0; i < number(arguments[0]); i++) {
			struct ibv_context *imported = import_from(context);

			require(imported == NULL || ibv_close_device(imported) == 0, "closing");
		}
		require(ibv_close_device(context) == 0, "closing");
	}
	ibv_free_device_list(devices);
}

const struct verb import_verbs[] = {
	{"import", 0, import},
	{"swap", 0, swap},
	{"import_each", 1, import_each},
	{NULL, 0, NULL},
};
