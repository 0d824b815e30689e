/* SPDX-License-Identifier: BSD-3-Clause */

#include "ioctl.h"

#include <errno.h>

#include "device/core/rules.h"
#include "events.h"
#include "failure.h"

static const struct method *
find_method(const struct method *method, const struct ib_uverbs_ioctl_hdr *header)
{
	for (; method->handler != NULL; method++)
		if (method->object == header->object_id && method->id == header->method_id)
			return method;
	return NULL;
}

int
uverbs_ioctl(struct context *context, struct ib_uverbs_ioctl_hdr *header)
{
	struct request request = {context, header};
	const struct method *method;

	events_check_removals();
	if (context->nic->removed)
		return refuse(EIO, "%s has been removed", context->nic->name);
	if (!uverbs_is_well_formed(header))
		return refuse(EINVAL, "ioctl whose length and attribute count disagree");
	method = find_method(ib_of(context)->methods, header);
	if (method == NULL)
		method = find_method(common_methods, header);
	if (method == NULL)
		return refuse(EPROTONOSUPPORT, "method %#x of uverbs object %#x is not modelled",
			      header->method_id, header->object_id);
	if (!context->ready && header->object_id != UVERBS_OBJECT_DEVICE)
		return refuse(EINVAL, "method before GET_CONTEXT");
	return faults_run_command(&request, method);
}
