/* SPDX-License-Identifier: BSD-3-Clause */

#include "notifier.h"

#include <errno.h>

#include "device/core/rules.h"

int
notifier_create_channel(struct verbs_command *command)
{
	const int fd = channel_open(CHANNEL_COMPLETION);
	const struct ib_uverbs_create_comp_channel_resp reply = {.fd = fd};

	if (fd < 0)
		return fd;
	buffer_write(command->out, &reply, sizeof(reply));
	return 0;
}

int
notifier_open(struct notifier *notifier, const struct request *request)
{
	const struct ib_uverbs_attr *attr = attr_find(request, UVERBS_ATTR_CREATE_CQ_COMP_CHANNEL);
	int kind;

	if (attr == NULL)
		return 0;
	notifier->event.cq_handle = attr_number(request, UVERBS_ATTR_CREATE_CQ_USER_HANDLE);
	kind = channel_attach(&notifier->channel, (int)attr->data);
	if (kind < 0 || kind == CHANNEL_COMPLETION)
		return kind < 0 ? kind : 0;
	channel_detach(&notifier->channel);
	return refuse(EBADF, "a CQ on a channel that is not for completions");
}

void
notifier_fire(struct notifier *notifier)
{
	notifier->posted +=
		channel_post(&notifier->channel, &notifier->event, sizeof(notifier->event));
}

/* As in Linux, destroying a CQ drops its unread events. */
int
notifier_destroy_cq(struct notifier *notifier, struct request *request, struct object *cq)
{
	struct ib_uverbs_destroy_cq_resp reply = {0};

	if (cq->users == 0)
		reply.comp_events_reported =
			notifier->posted - channel_retract(&notifier->channel, &notifier->event,
							   sizeof(notifier->event));
	attr_reply(request, UVERBS_ATTR_DESTROY_CQ_RESP, &reply, sizeof(reply));
	return object_destroy(cq);
}
