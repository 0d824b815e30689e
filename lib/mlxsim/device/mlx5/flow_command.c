/* SPDX-License-Identifier: BSD-3-Clause */

#include "flow_command.h"

#include <errno.h>
#include <stdio.h>

static struct object_class steering_class = {
	.name = "steering",
	.size = sizeof(struct steering),
	.limit = 1,
};

const struct steering *
steering_of(const struct nic *nic)
{
	return object_newest(nic, &steering_class);
}

struct steering *
steering_hold(struct nic *nic)
{
	struct steering *steering = object_newest(nic, &steering_class);

	if (steering == NULL)
		steering = object_create(&nic->kernel, &steering_class);
	steering->base.users++;
	return steering;
}

void
steering_release(struct steering *steering)
{
	if (--steering->base.users == 0)
		object_destroy(&steering->base);
}

bool
flow_refuse(struct mailbox *mailbox, enum rule rule, const char *format, ...)
{
	char reason[160];
	va_list args;

	va_start(args, format);
	vsnprintf(reason, sizeof(reason), format, args);
	va_end(args);
	if (!context_is_kernel(mailbox->context))
		return mailbox_break(mailbox, rule, "%s", reason);
	refuse(EREMOTEIO, "%s: %s", mailbox->name, reason);
	mailbox->status = STATUS_BAD_PARAMETER;
	return false;
}

bool
flow_exhausted(struct mailbox *mailbox, const char *what)
{
	refuse(EREMOTEIO, "%s: %s has no more %s", mailbox->name, mailbox->context->nic->name,
	       what);
	mailbox->status = STATUS_LIMIT;
	return false;
}

bool
flow_lacks(struct mailbox *mailbox, const struct object_class *class, uint32_t number)
{
	FLOW_BAD(mailbox, "this context has no %s %#x", class->name, number);
	mailbox->status = STATUS_BAD_RESOURCE;
	return false;
}

void *
flow_find(struct mailbox *mailbox, const struct object_class *class, uint32_t number)
{
	struct object *object = object_by_number(mailbox->context, class, number);

	if (object == NULL)
		flow_lacks(mailbox, class, number);
	return object;
}

bool
flow_mailbox_holds(struct mailbox *mailbox, size_t length)
{
	if (mailbox->in_length >= length)
		return true;
	FLOW_BAD(mailbox, "a mailbox of %zu bytes, not %zu", mailbox->in_length, length);
	mailbox->status = STATUS_BAD_INPUT_LENGTH;
	return false;
}
