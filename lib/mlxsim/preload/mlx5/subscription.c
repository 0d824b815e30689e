/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * DevX event channels, and subscriptions to the events of objects, as in Linux's devx.c.
 *
 * A channel takes subscriptions for any number of objects, with at most 16 event types in one call.
 * Only a CQ's completion and the events of a queue in ERR occur. An event is its cookie and a
 * 64-byte EQE, or with OMIT_EV_DATA the cookie alone. A subscription lasts through resets, and ends
 * with its object.
 *
 * The model's firmware lacks event_cap, so a type outside Linux's fixed list gets EINVAL. Firmware
 * with event_cap chooses the types itself. Linux's qpc.c allows SRQ_LAST_WQE for an RQ.
 */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_cmds.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <stdlib.h>
#include <string.h>

#include "methods.h"
#include "preload/uverbs/events.h"

#define MAX_TYPES 16

/* A channel's subscription to one type of event of one object. */
struct subscription {
	struct subscription *next;
	struct channel channel;
	uint64_t cookie;
	uint16_t type;
	bool has_data;
	bool has_fired;
};

int
subscription_create_channel(struct request *request)
{
	const uint32_t flags = attr_number(request, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_FLAGS);
	int fd;

	if (flags & ~MLX5_IB_UAPI_DEVX_CR_EV_CH_FLAGS_OMIT_DATA)
		return refuse(EINVAL, "an event channel with flags %#x", flags);
	fd = channel_open(flags != 0 ? CHANNEL_WITHOUT_DATA : CHANNEL_WITH_DATA);
	if (fd < 0)
		return fd;
	attr_reply_handle(request, MLX5_IB_ATTR_DEVX_ASYNC_EVENT_FD_ALLOC_HANDLE, fd);
	return 0;
}

/*
 * The events that Linux allows when firmware lacks event_cap. The kind of object does not matter.
 */
static bool
is_legacy_event(uint16_t type, const struct object *object)
{
	static const uint8_t affiliated[] = {0x00, 0x01, 0x02, 0x03, 0x04, 0x05, 0x07, 0x10,
					     0x11, 0x12, 0x13, 0x14, 0x18, 0x1c, 0x1d};

	if (object == NULL)
		return type == EVENT_PORT_CHANGE;
	return type <= UINT8_MAX && memchr(affiliated, type, sizeof(affiliated)) != NULL;
}

static int
add(struct object *object, int fd, uint16_t type, uint64_t cookie)
{
	struct subscription subscription = {.cookie = cookie, .type = type};
	struct subscription **end = &listeners_of(object)->subscriptions;
	const int kind = channel_attach(&subscription.channel, fd);

	if (kind != CHANNEL_WITH_DATA && kind != CHANNEL_WITHOUT_DATA) {
		channel_detach(&subscription.channel);
		return kind < 0 ? kind
				: refuse(EINVAL, "a subscription on another kind of channel");
	}
	subscription.has_data = kind == CHANNEL_WITH_DATA;
	while (*end != NULL)
		end = &(*end)->next;
	*end = must_realloc(NULL, sizeof(subscription));
	**end = subscription;
	return 0;
}

int
subscription_create(struct request *request)
{
	const struct ib_uverbs_attr *fd =
		attr_find(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE);
	const struct buffer list =
		attr_input(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST);
	struct object *object = attr_object(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE,
					    MLX5_IB_OBJECT_DEVX_OBJ);
	const uint64_t cookie = attr_number(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE);
	uint16_t types[MAX_TYPES];
	const size_t count = list.length / sizeof(types[0]);
	int ret = 0;

	if (object == NULL &&
	    attr_find(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE) != NULL)
		return refuse(ENOENT, "a subscription to an unknown object");
	if (!node_of(request->context)->devx || fd == NULL)
		return refuse(EINVAL, "a subscription without DevX or a channel");
	if (count == 0 || count > MAX_TYPES || list.length % sizeof(types[0]) != 0)
		return refuse(EINVAL,
			      "a list of events of %zu bytes, not of 1 to %d 16-bit numbers",
			      list.length, MAX_TYPES);
	buffer_read(list, types, sizeof(types));
	for (size_t i = 0; i < count; i++)
		if (!is_legacy_event(types[i], object))
			return refuse(EINVAL, "Linux allows no such subscription to event %#x",
				      types[i]);
	if (object == NULL || attr_find(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM) != NULL)
		return refuse(EOPNOTSUPP, "only the events of objects, on a channel, are modelled");
	for (size_t i = 0; i < count && ret == 0; i++)
		ret = add(object, (int)fd->data, types[i], cookie);
	return ret;
}

/*
 * In Linux, a subscription without data has at most one event waiting. The model can tell such
 * events apart only by cookie, so it treats a waiting event with the same cookie as this one.
 */
static void
post_cookie(struct subscription *subscription)
{
	const struct channel *channel = &subscription->channel;
	const uint64_t cookie = subscription->cookie;
	const unsigned int waiting =
		subscription->has_fired ? channel_retract(channel, &cookie, sizeof(cookie)) : 0;

	for (unsigned int i = 0; i == 0 || i < waiting; i++)
		channel_post(channel, &cookie, sizeof(cookie));
	subscription->has_fired = true;
}

void
subscriptions_notify(struct object *object, enum object_event raised)
{
	struct {
		uint64_t cookie;
		uint8_t eqe[EQE_SIZE];
	} event = {0};

	eqe_describe(event.eqe, object, raised);
	for (struct subscription *each = listeners_of(object)->subscriptions; each != NULL;
	     each = each->next) {
		if (each->type != get(event.eqe, EQE_TYPE))
			continue;
		event.cookie = each->cookie;
		if (each->has_data)
			channel_post(&each->channel, &event, sizeof(event));
		else
			post_cookie(each);
	}
}

/* Unread events stay in their channels, as Linux's devx_cleanup_subscription() leaves them. */
void
subscriptions_end(struct object *object)
{
	struct listeners *listeners = object->listeners;

	while (listeners != NULL && listeners->subscriptions != NULL) {
		struct subscription *subscription = listeners->subscriptions;

		listeners->subscriptions = subscription->next;
		channel_detach(&subscription->channel);
		free(subscription);
	}
}
