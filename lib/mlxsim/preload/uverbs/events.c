/* SPDX-License-Identifier: BSD-3-Clause */

#include "events.h"

#include <errno.h>
#include <linux/rtnetlink.h>
#include <rdma/ib_user_verbs.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "device/core/rules.h"
#include "device/queue/completion.h"
#include "preload/netdev/netdev.h"
#include "preload/sysfs/sysfs.h"
#include "setup/shared.h"

static int monitor = -1;
static struct {
	int index;
	bool running;
} links[MAX_PORTS];

static void
post(const struct nic *nic, enum async_event type, unsigned int port)
{
	const struct ib_uverbs_async_event_desc event = {.element = port, .event_type = type};
	const struct context *context;

	LIST_FOREACH(context, &sim.contexts, link)
		for (unsigned int i = 0; context->nic == nic && i < MAX_ASYNC_CHANNELS; i++)
			channel_post(&node_of(context)->events[i], &event, sizeof(event));
}

struct listeners *
listeners_of(struct object *object)
{
	if (object->listeners == NULL)
		object->listeners = must_zalloc(sizeof(*object->listeners));
	return object->listeners;
}

int
events_bind(struct object *queue, const struct request *request, uint16_t handle_id, uint16_t fd_id)
{
	struct listeners *listeners = listeners_of(queue);
	const struct ib_uverbs_attr *fd = attr_find(request, fd_id);
	const int kind =
		fd != NULL ? channel_attach(&listeners->async, (int)fd->data) : CHANNEL_ASYNC;

	listeners->user_handle = attr_number(request, handle_id);
	if (kind == CHANNEL_ASYNC)
		return 0;
	return kind < 0 ? kind : refuse(EBADF, "a channel that is not for asynchronous events");
}

void
events_unbind(struct object *object)
{
	if (object->listeners == NULL)
		return;
	events_retract(object);
	channel_detach(&object->listeners->async);
	channel_detach(&object->listeners->notifier.channel);
	free(object->listeners);
	object->listeners = NULL;
}

static const struct channel *
channel_of(const struct object *queue)
{
	const struct channel *own = &queue->listeners->async;

	return own->reference != NULL ? own : &node_of(queue->context)->events[0];
}

void
events_post(struct object *queue, enum async_event type)
{
	struct listeners *listeners = listeners_of(queue);
	const struct ib_uverbs_async_event_desc event = {.element = listeners->user_handle,
							 .event_type = type};

	listeners->posted += channel_post(channel_of(queue), &event, sizeof(event));
}

uint32_t
events_retract(struct object *object)
{
	static const enum async_event types[] = {EVENT_QP_FATAL, EVENT_QP_LAST_WQE_REACHED,
						 EVENT_WQ_FATAL};
	struct listeners *listeners = listeners_of(object);
	struct ib_uverbs_async_event_desc event = {.element = listeners->user_handle};
	uint32_t count = listeners->posted;

	for (unsigned int i = 0; i < ARRAY_SIZE(types) && count > 0; i++) {
		event.event_type = types[i];
		count -= channel_retract(channel_of(object), &event, sizeof(event));
	}
	listeners->posted = 0;
	return count;
}

static void
note_link(unsigned int end, unsigned int flags)
{
	const struct port_config port = sim.config.ports[end];
	const struct nic_config *config = &sim.config.nics[port.nic];
	const bool running = flags & IFF_RUNNING;
	const bool changed = running != links[end].running;

	links[end].running = running;
	if (!changed || shared->removed[port.nic])
		return;
	/* Linux reports each member's change as the state of the whole bond, on port 1. */
	if (nic_bonds_own_ports(config))
		post(&sim.nics[port.nic],
		     links[config->first_port].running || links[config->first_port + 1].running
			     ? EVENT_PORT_ACTIVE
			     : EVENT_PORT_ERR,
		     1);
	else
		post(&sim.nics[port.nic], running ? EVENT_PORT_ACTIVE : EVENT_PORT_ERR,
		     port.number);
}

/*
 * Listens to rtnetlink. Polling would miss a link that goes down and comes back between two polls.
 */
static int
start_monitor(void)
{
	const struct sockaddr_nl address = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
	int ret;

	monitor = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC | SOCK_NONBLOCK, NETLINK_ROUTE);
	if (monitor < 0 || bind(monitor, (const struct sockaddr *)&address, sizeof(address)) < 0) {
		ret = refuse(errno, "cannot listen for changes of link");
		events_stop();
		return ret;
	}
	for (unsigned int end = 0; end < sim.config.port_count; end++) {
		char name[NETDEV_NAME_SIZE];

		port_netdev(sim.config.ports[end], NIC_NETDEV_PREFIX, name);
		links[end].index = if_nametoindex(name);
		links[end].running = netdev_flags(end, NIC_NETDEV_PREFIX) & IFF_RUNNING;
	}
	return 0;
}

static void
read_monitor(void)
{
	/* An announcement is a datagram of its own, and only its start matters. */
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} message;
	bool lost = false;

	for (;;) {
		if (recv(monitor, &message, sizeof(message), 0) < 0) {
			if (errno != ENOBUFS)
				break;
			lost = true;
			continue;
		}
		for (unsigned int end = 0; end < sim.config.port_count; end++)
			if (links[end].index == message.link.ifi_index)
				note_link(end, message.link.ifi_flags);
	}
	for (unsigned int end = 0; lost && end < sim.config.port_count; end++)
		note_link(end, netdev_flags(end, NIC_NETDEV_PREFIX));
}

int
events_open(struct context *context)
{
	struct channel *channel = node_of(context)->events;
	int fd, ret = 0;

	while (channel_is_read(channel))
		if (++channel == node_of(context)->events + MAX_ASYNC_CHANNELS)
			return refuse(EMFILE, "a context has at most %u event descriptors",
				      MAX_ASYNC_CHANNELS);
	channel_detach(channel);
	/* The new descriptor must not get earlier changes of link, so read those now. */
	if (monitor < 0)
		ret = start_monitor();
	else
		read_monitor();
	if (ret < 0)
		return ret;
	fd = channel_open(CHANNEL_ASYNC);
	if (fd < 0)
		return fd;
	ret = channel_attach(channel, fd);
	if (ret >= 0)
		return fd;
	close(fd);
	return ret;
}

void
events_close(struct context *context)
{
	for (unsigned int i = 0; i < MAX_ASYNC_CHANNELS; i++)
		channel_detach(&node_of(context)->events[i]);
}

/*
 * On removal, Linux destroys every object itself. The program keeps its descriptors and mappings.
 */
static void
disassociate(struct nic *nic)
{
	struct context *context;

	nic->removed = true;
	completions_release(nic); /* The frames of delayed CQEs already count as received. */
	LIST_FOREACH(context, &sim.contexts, link)
		if (context->nic == nic)
			objects_reap(context);
	post(nic, EVENT_DEVICE_FATAL, 0);
}

void
events_check_removals(void)
{
	for (unsigned int i = 0; i < sim.config.nic_count; i++)
		if (shared->removed[i] && !sim.nics[i].removed)
			disassociate(&sim.nics[i]);
}

void
events_poll(void)
{
	if (monitor >= 0)
		read_monitor();
	events_check_removals();
}

void
events_stop(void)
{
	if (monitor >= 0)
		close(monitor);
	monitor = -1;
}

int
events_remove_adapter(struct nic *nic)
{
	int ret = 0;

	events_poll();
	if (atomic_exchange(&shared->removed[nic->index], true))
		return -ENODEV;
	sysfs_remove_adapter(&sim.config, nic->index);
	for (unsigned int i = 0; i < nic->config->port_count && ret == 0; i++)
		if (!nic_port_is_ib(nic->config, i + 1))
			ret = netdev_remove(nic->config->first_port + i);
	events_poll();
	return ret;
}
