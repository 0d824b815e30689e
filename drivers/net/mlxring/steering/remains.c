/* SPDX-License-Identifier: BSD-3-Clause */

#include <stdlib.h>

#include "remains.h"

MX_OBJECT_KIND(, mx_verbs_flow, ibv_destroy_flow, "a steering rule");

struct mx_remnant {
	STAILQ_ENTRY(mx_remnant) link;
	const struct mx_object_kind *kind;
	void *handle;
};

/* The remains of one closed port. */
struct mx_leftover {
	LIST_ENTRY(mx_leftover) link;
	struct mx_remains remains;
};

static int
destroy(const struct mx_adapter *adapter, const struct mx_object_kind *kind, void *handle)
{
	const int error = kind->destroy(handle);

	return error == 0 ? 0 : mx_destroyed(adapter, error, kind->name);
}

/* Without memory to note it, the object stays until the kernel closes the adapter. */
static void
keep(struct mx_steering *steering, const struct mx_object_kind *kind, void *handle, int refusal)
{
	struct mx_remnant *remnant = malloc(sizeof(*remnant));

	if (remnant == NULL)
		return;
	*remnant = (struct mx_remnant){.kind = kind, .handle = handle};
	if (STAILQ_EMPTY(&steering->remains))
		steering->refusal = refusal;
	STAILQ_INSERT_TAIL(&steering->remains, remnant, link);
}

/* An earlier remnant may still use this object, so objects go strictly in their order. */
void
mx_dispose(struct mx_steering *steering, const struct mx_object_kind *kind, void *handle)
{
	int ret;

	if (handle == NULL)
		return;
	ret = mx_remains_error(steering);
	if (ret == 0)
		ret = destroy(steering->port->adapter, kind, handle);
	if (ret < 0)
		keep(steering, kind, handle, ret);
}

int
mx_remove(struct mx_steering *steering, const struct mx_object_kind *kind, void *handle)
{
	const int ret = handle != NULL ? destroy(steering->port->adapter, kind, handle) : 0;

	if (ret == 0 || !steering->closing)
		return ret;
	keep(steering, kind, handle, ret);
	return 0;
}

/* Without an adapter, this only frees the list. */
static int
clear(const struct mx_adapter *adapter, struct mx_remains *remains)
{
	struct mx_remnant *remnant;

	while ((remnant = STAILQ_FIRST(remains)) != NULL) {
		const int ret =
			adapter != NULL ? destroy(adapter, remnant->kind, remnant->handle) : 0;

		if (ret < 0)
			return ret;
		STAILQ_REMOVE_HEAD(remains, link);
		free(remnant);
	}
	return 0;
}

void
mx_remains_retry(struct mx_steering *steering)
{
	steering->refusal = clear(steering->port->adapter, &steering->remains);
}

int
mx_remains_error(const struct mx_steering *steering)
{
	return STAILQ_EMPTY(&steering->remains) ? 0 : steering->refusal;
}

static void
clear_leftovers(struct mx_adapter *adapter, bool only_lists)
{
	struct mx_leftover *left, *next;

	for (left = LIST_FIRST(&adapter->leftovers); left != NULL; left = next) {
		next = LIST_NEXT(left, link);
		if (clear(only_lists ? NULL : adapter, &left->remains) < 0)
			continue;
		LIST_REMOVE(left, link);
		free(left);
	}
}

void
mx_leftovers_retry(struct mx_adapter *adapter)
{
	clear_leftovers(adapter, false);
}

void
mx_remains_bequeath(struct mx_steering *steering)
{
	struct mx_adapter *adapter = steering->port->adapter;
	struct mx_leftover *left = STAILQ_EMPTY(&steering->remains) ? NULL : malloc(sizeof(*left));

	if (left != NULL) {
		STAILQ_INIT(&left->remains);
		STAILQ_CONCAT(&left->remains, &steering->remains);
		LIST_INSERT_HEAD(&adapter->leftovers, left, link);
	}
	clear(NULL, &steering->remains);
	/* The kernel destroys all objects after the last port. */
	if (LIST_EMPTY(&adapter->probed))
		clear_leftovers(adapter, true);
}
