/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Asynchronous verbs events: a link changes, a queue fails, or an adapter is removed.
 *
 * Each change of a netdev's IFF_RUNNING posts IBV_EVENT_PORT_ACTIVE or IBV_EVENT_PORT_ERR to every
 * context. A pulled cable makes simN dormant, so IFF_LOWER_UP stays, and peerN notices nothing.
 *
 * After a removal even destroys fail with EIO, which libibverbs reports as success if
 * RDMAV_ALLOW_DISASSOC_DESTROY is set. Doorbell pages stay mapped and do nothing. Except with
 * --wire loop, a netdev stays behind as goneN, down, to keep the other half of its veth.
 */

#ifndef MLXSIM_PRELOAD_UVERBS_EVENTS_H
#define MLXSIM_PRELOAD_UVERBS_EVENTS_H

#include "notifier.h"
#include "uverbs.h"

/* Linux's enum ib_event_type, which its uapi headers leave out. */
enum async_event {
	EVENT_QP_FATAL = 1,
	EVENT_DEVICE_FATAL = 8,
	EVENT_PORT_ACTIVE = 9,
	EVENT_PORT_ERR = 10,
	EVENT_QP_LAST_WQE_REACHED = 16,
	EVENT_WQ_FATAL = 19,
};

struct subscription;

/* Who gets the events of an object. */
struct listeners {
	/* Of a verbs QP or WQ: */
	struct channel async; /* If this is detached, the context's first channel serves. */
	uint64_t user_handle; /* by which an event names the queue */
	uint32_t posted;

	struct notifier notifier; /* of a verbs CQ */
	struct subscription *subscriptions; /* of a DevX object */
};

/* Returns the object's listeners. The first call allocates them, and events_unbind() frees them. */
struct listeners *listeners_of(struct object *object);

/*
 * Every function here needs the model's lock. This one returns the program's descriptor for a new
 * event channel, or a negative errno.
 */
int events_open(struct context *context);
void events_close(struct context *context);
/* Reads a new QP's or WQ's event channel and user handle. Returns 0 or a negative errno. */
int events_bind(struct object *queue, const struct request *request, uint16_t handle_id,
		uint16_t fd_id);
/* Drops the unread events and the listeners of any object that is being destroyed. */
void events_unbind(struct object *object);
/* Posts an event about a verbs QP or WQ. */
void events_post(struct object *queue, enum async_event type);
/* Drops an object's unread events. Returns how many were read, for which libibverbs awaits acks. */
uint32_t events_retract(struct object *object);
/* Notices the adapters that any process has removed. */
void events_check_removals(void);
/* Notices removed adapters, and reports the changes of link since the last call. */
void events_poll(void);
/* Stops listening for changes of link. */
void events_stop(void);

/* Returns 0 or a negative errno. */
int events_remove_adapter(struct nic *nic);

#endif
