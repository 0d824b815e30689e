/* SPDX-License-Identifier: BSD-3-Clause */

/* Arming a CQ, and the DevX channels on which its events arrive. */

#include <errno.h>
#include <rdma/mlx5_user_ioctl_verbs.h>
#include <stdlib.h>
#include <string.h>

#include "queues.h"

/* No request looks like this, since it has reserved bits set. */
#define ARM_TAKEN UINT32_MAX
#define ARM_SEQUENCES 4

enum {
	CHANNEL_WITH_DATA = CHANNEL_FAMILY,
	CHANNEL_WITHOUT_DATA,
};

struct subscription {
	struct channel channel;
	bool has_data;
	uint64_t cookie;
};

int
event_create_channel(struct request *request)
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

int
event_subscribe(struct request *request)
{
	const struct ib_uverbs_attr *fd =
		attr_find(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_HANDLE);
	const struct buffer types =
		attr_input(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_TYPE_NUM_LIST);
	struct cq *cq = attr_object(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_OBJ_HANDLE,
				    MLX5_IB_OBJECT_DEVX_OBJ);
	struct subscription subscription = {
		.cookie = attr_number(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_COOKIE)};
	uint16_t type;
	int kind;

	buffer_read(types, &type, sizeof(type));
	if (!request->context->devx || fd == NULL || types.length == 0)
		return refuse(EINVAL, "a subscription without DevX, a channel or an event");
	if (cq == NULL || cq->base.class != &cq_class || types.length != sizeof(type) ||
	    type != EVENT_COMPLETION ||
	    attr_find(request, MLX5_IB_ATTR_DEVX_SUBSCRIBE_EVENT_FD_NUM) != NULL)
		return refuse(EOPNOTSUPP, "only a CQ's completions, on a channel, are modelled");
	kind = channel_attach(&subscription.channel, (int)fd->data);
	if (kind < CHANNEL_FAMILY) {
		channel_detach(&subscription.channel);
		return kind < 0 ? kind : refuse(EINVAL, "a subscription on a verbs channel");
	}
	subscription.has_data = kind == CHANNEL_WITH_DATA;
	cq->subscriptions = must_realloc(cq->subscriptions,
					 (cq->subscription_count + 1) * sizeof(subscription));
	cq->subscriptions[cq->subscription_count++] = subscription;
	return 0;
}

/* An event without data is its subscription, so it waits at most once, and goes with it. */
static void
retract(const struct subscription *subscription)
{
	if (!subscription->has_data)
		channel_retract(&subscription->channel, &subscription->cookie,
				sizeof(subscription->cookie));
}

void
event_unsubscribe(struct cq *cq)
{
	for (unsigned int i = 0; i < cq->subscription_count; i++) {
		retract(&cq->subscriptions[i]);
		channel_detach(&cq->subscriptions[i].channel);
	}
	free(cq->subscriptions);
	channel_detach(&cq->notifier.channel);
}

static void
fire(struct cq *cq)
{
	struct {
		uint64_t cookie;
		uint8_t eqe[EQE_SIZE];
	} event = {0};

	cq->armed = false;
	cq->has_fired = true;
	cq->fired_sequence = get(cq->request, ARM_SEQUENCE);
	set(event.eqe, EQE_TYPE, EVENT_COMPLETION);
	set(event.eqe, EQE_CQ, cq->base.number);
	for (unsigned int i = 0; i < cq->subscription_count; i++) {
		const struct subscription *subscription = &cq->subscriptions[i];

		event.cookie = subscription->cookie;
		retract(subscription);
		channel_post(&subscription->channel, &event,
			     subscription->has_data ? sizeof(event) : sizeof(event.cookie));
	}
	notifier_fire(&cq->notifier);
}

void
event_completed(struct cq *cq, bool failed)
{
	if (cq->armed && (failed || !get(cq->request, ARM_SOLICITED)))
		fire(cq);
}

/*
 * Doorbells overwrite each other in their page, and a request may equal what its record held
 * before. So the model marks each request that it takes, which an adapter does not do.
 */
static uint32_t
take_request(const struct cq *cq)
{
	if (window_is_stale(&cq->record))
		return ARM_TAKEN;
	return __atomic_exchange_n((uint32_t *)(cq->record.addr + RECORD_CQ_ARM), ARM_TAKEN,
				   __ATOMIC_ACQUIRE);
}

void
event_init(struct cq *cq)
{
	take_request(cq);
	memset(cq->request, 0xff, sizeof(cq->request));
}

/* ASSUMED: the first request may have any number. net_mlx5 keeps counting on a new CQ. */
static void
arm(struct cq *cq)
{
	const unsigned int sequence = get(cq->request, ARM_SEQUENCE);

	/* The program has not yet read the event that answers this request. */
	if (cq->has_fired && sequence == cq->fired_sequence)
		return;
	if (cq->has_fired && sequence != (cq->fired_sequence + 1) % ARM_SEQUENCES) {
		rule_broken(RULE_BAD_DOORBELL, &cq->base,
			    "armed with sequence number %u after an event for %u", sequence,
			    cq->fired_sequence);
		return;
	}
	cq->armed = true;
	if (get(cq->request, ARM_CONSUMER) != (cq->producer & CQ_INDEX_MASK))
		event_completed(cq, false);
}

/* The device thread may have taken this doorbell's request already, and even a later one. */
static bool
lacks_request(const struct cq *cq, const uint8_t *doorbell)
{
	if (window_is_stale(&cq->record))
		return false;
	if (sim.config.stepped)
		return memcmp(doorbell, cq->request, sizeof(cq->request)) != 0;
	return !cq->armed && !cq->has_fired;
}

void
event_doorbell(struct cq *cq, const uint8_t *doorbell)
{
	const uint32_t request = take_request(cq);

	if (request != ARM_TAKEN) {
		memcpy(cq->request, &request, sizeof(request));
		arm(cq);
	} else if (doorbell != NULL && lacks_request(cq, doorbell)) {
		rule_broken(RULE_BAD_DOORBELL, &cq->base, "armed without a request in its record");
	}
}
