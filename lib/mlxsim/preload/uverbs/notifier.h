/* SPDX-License-Identifier: BSD-3-Clause */

/* The verbs completion channel. */

#ifndef MLXSIM_PRELOAD_UVERBS_NOTIFIER_H
#define MLXSIM_PRELOAD_UVERBS_NOTIFIER_H

#include "preload/process/channel.h"
#include "uverbs.h"

/* What Linux's RDMA core keeps for the events of a verbs CQ. A zeroed struct has no channel. */
struct notifier {
	struct channel channel;
	struct ib_uverbs_comp_event_desc event;
	uint32_t posted;
};

/* The handler of CREATE_COMP_CHANNEL. */
int notifier_create_channel(struct verbs_command *command);
/* Reads a CQ_CREATE, which need not name a channel. events_unbind() undoes this. */
int notifier_open(struct notifier *notifier, const struct request *request);
void notifier_fire(struct notifier *notifier);
/* Answers a CQ_DESTROY with the number of events read, for which libibverbs awaits acks. */
int notifier_destroy_cq(struct notifier *notifier, struct request *request, struct object *cq);

#endif
