/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Destroys steering's device objects. One that the adapter refuses to destroy joins the port's
 * "remains", which later calls try again. So the driver can always free its own records.
 */

#ifndef MX_STEERING_REMAINS_H
#define MX_STEERING_REMAINS_H

#include "state.h"

struct mx_object_kind {
	int (*destroy)(void *handle); /* returns 0 or an errno */
	const char *name;
};

/* Defines the kind of object that a function of rdma-core destroys. scope is static, or empty. */
#define MX_OBJECT_KIND(scope, kind, function, name) \
	static int destroy_##kind(void *handle)     \
	{                                           \
		return function(handle);            \
	}                                           \
	scope const struct mx_object_kind kind = {destroy_##kind, name}

extern const struct mx_object_kind mx_verbs_flow;

/* Destroys an object that steers no frame, now or later. The handle may be NULL. */
void mx_dispose(struct mx_steering *steering, const struct mx_object_kind *kind, void *handle);
/* Destroys an object that steers frames. After a failure, the object is still the caller's. */
int mx_remove(struct mx_steering *steering, const struct mx_object_kind *kind, void *handle);

/* Tries again to destroy the port's remains. */
void mx_remains_retry(struct mx_steering *steering);
/* Returns 0 if the port has no remains, and otherwise the adapter's answer for the first. */
int mx_remains_error(const struct mx_steering *steering);
/* At close, leaves the port's remains to the adapter's other ports, or to the kernel. */
void mx_remains_bequeath(struct mx_steering *steering);
/* Tries again to destroy what closed ports have left. A failure is only logged. */
void mx_leftovers_retry(struct mx_adapter *adapter);

#endif
