/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Handles a port's events: removal, changes of link, and errors of queues.
 *
 * Removal shows on the verbs device's event descriptor. A change of link shows there too, but
 * possibly before the kernel's interface reports the new state, so netlink is used for the link.
 *
 * The handlers leave the application's callbacks to an alarm. A callback can then close its port,
 * since EAL is not in a handler for any of the port's descriptors at the time.
 */

#include <errno.h>
#include <fcntl.h>
#include <linux/rtnetlink.h>
#include <sys/socket.h>
#include <unistd.h>

#include <rte_alarm.h>
#include <rte_cycles.h>
#include <rte_interrupts.h>

#include "queues.h"

#define CHECK_AGAIN_US 100000
/* mx_is_removed() queries the device at most this often a second, and this often in a row. */
#define QUERIES_PER_S 10
#define QUERIES_IN_A_ROW 4

static bool
look_for_removal(struct mx_port *port, bool ask)
{
	if (port->adapter->failed || (ask && mx_adapter_is_gone(port->adapter)))
		port->shared.removed = true;
	return port->shared.removed;
}

static void
check_queues(void *dev)
{
	struct mx_port *port = mx_port_of(dev);

	rte_eal_alarm_cancel(check_queues, dev);
	if (mx_queues_check(port->adapter) < 0 && !look_for_removal(port, true))
		rte_eal_alarm_set(CHECK_AGAIN_US, check_queues, dev);
}

static bool
same_link(struct rte_eth_link a, struct rte_eth_link b)
{
	return a.link_status == b.link_status && a.link_speed == b.link_speed;
}

/* Calls the application at most once, and as the last step, since it may close the port. */
static void
report(void *arg)
{
	struct rte_eth_dev *dev = arg;
	struct mx_events *events = &mx_ethdev_of(dev)->events;
	const struct rte_eth_intr_conf *wanted = &dev->data->dev_conf.intr_conf;
	const struct rte_eth_link before = events->reported;
	const bool removed = look_for_removal(mx_port_of(dev), true);

	mx_link_read(dev);
	rte_eth_linkstatus_get(dev, &events->reported);
	if (removed && wanted->rmv && !events->removal_reported) {
		events->removal_reported = true;
		rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_INTR_RMV, NULL);
	} else if (wanted->lsc && !same_link(before, events->reported)) {
		rte_eth_dev_callback_process(dev, RTE_ETH_EVENT_INTR_LSC, NULL);
	}
}

static void
report_soon(struct rte_eth_dev *dev)
{
	rte_eal_alarm_cancel(report, dev);
	if (rte_eal_alarm_set(1, report, dev) < 0)
		MX_LOG(ERR, "%s: out of memory; an event is lost", dev->data->name);
}

/*
 * Call when a read has failed, with its errno. A descriptor that has hung up would stay readable
 * for ever, so its handler is removed.
 */
static void
check_hangup(struct rte_eth_dev *dev, struct rte_intr_handle *handle, rte_intr_callback_fn handler)
{
	struct mx_adapter *adapter = mx_port_of(dev)->adapter;

	if (errno != EAGAIN && errno != EINTR) {
		adapter->failed = true;
		rte_intr_callback_unregister_pending(handle, handler, dev, NULL);
	}
	if (adapter->failed)
		report_soon(dev);
}

/* The ports of an adapter share the descriptor. EAL calls this for each; any may get an event. */
static void
on_verbs_event(void *dev)
{
	const struct mx_port *port = mx_port_of(dev);
	struct ibv_async_event event;
	bool qp_failed = false;

	for (errno = 0; ibv_get_async_event(port->adapter->context, &event) == 0; errno = 0) {
		if (event.event_type == IBV_EVENT_DEVICE_FATAL)
			port->adapter->failed = true;
		if (event.event_type == IBV_EVENT_QP_LAST_WQE_REACHED &&
		    event.element.qp->qp_context != NULL)
			*(_Atomic bool *)event.element.qp->qp_context = true;
		qp_failed |= event.event_type == IBV_EVENT_QP_FATAL;
		/*
		 * Acknowledge before taking the adapter's lock: ibv_destroy_qp() waits for the
		 * acknowledgement while its caller holds that lock.
		 */
		ibv_ack_async_event(&event);
	}
	check_hangup(dev, mx_ethdev_of(dev)->events.verbs, on_verbs_event);
	if (qp_failed)
		check_queues(dev);
}

static void
on_queue_event(void *dev)
{
	uint64_t cookie;

	for (errno = 0;
	     read(rte_intr_fd_get(mx_ethdev_of(dev)->events.queues), &cookie, sizeof(cookie)) > 0;)
		continue;
	check_hangup(dev, mx_ethdev_of(dev)->events.queues, on_queue_event);
	check_queues(dev);
}

static void
on_netlink_event(void *dev)
{
	const struct mx_port *port = mx_port_of(dev);
	struct {
		struct nlmsghdr header;
		struct ifinfomsg link;
	} start;
	bool concerned = false;
	ssize_t size;

	/* ENOBUFS stands for messages that were lost. */
	while ((size = recv(rte_intr_fd_get(mx_ethdev_of(dev)->events.netlink), &start,
			    sizeof(start), 0)) > 0 ||
	       (size < 0 && errno == ENOBUFS))
		concerned |= size != sizeof(start) || start.link.ifi_index == (int)port->ifindex;
	if (concerned)
		report_soon(dev);
}

/*
 * ethdev calls this after any result but 0, even the count from rte_eth_tx_done_cleanup(). Querying
 * the device takes a system call, so the queries are rate-limited.
 */
int
mx_is_removed(struct rte_eth_dev *dev)
{
	const uint64_t now = rte_get_timer_cycles(), period = rte_get_timer_hz() / QUERIES_PER_S;
	struct mx_port *port = mx_port_of(dev);
	const uint64_t due = mx_ethdev_of(dev)->events.next_query;
	const bool ask = due < now + QUERIES_IN_A_ROW * period;

	if (ask)
		mx_ethdev_of(dev)->events.next_query = RTE_MAX(due, now) + period;
	return look_for_removal(port, ask);
}

static int
watch(struct rte_intr_handle **handle, int fd, rte_intr_callback_fn handler, void *dev)
{
	*handle = rte_intr_instance_alloc(RTE_INTR_INSTANCE_F_PRIVATE);
	if (*handle == NULL)
		return -ENOMEM;
	rte_intr_type_set(*handle, RTE_INTR_HANDLE_EXT);
	rte_intr_fd_set(*handle, fd);
	if (fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK) < 0)
		return -errno;
	return rte_intr_callback_register(*handle, handler, dev);
}

static void
unwatch(struct rte_intr_handle *handle, rte_intr_callback_fn handler, void *dev)
{
	if (handle != NULL)
		rte_intr_callback_unregister_sync(handle, handler, dev);
	rte_intr_instance_free(handle);
}

int
mx_events_open(struct rte_eth_dev *dev)
{
	const struct sockaddr_nl links = {.nl_family = AF_NETLINK, .nl_groups = RTMGRP_LINK};
	struct mx_port *port = mx_port_of(dev);
	struct mx_events *events = &mx_ethdev_of(dev)->events;
	int fd = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_ROUTE);
	int ret = fd < 0 || bind(fd, (const void *)&links, sizeof(links)) < 0 ? -errno : 0;

	mx_link_read(dev);
	rte_eth_linkstatus_get(dev, &events->reported);
	if (ret == 0)
		ret = watch(&events->netlink, fd, on_netlink_event, dev);
	if (ret == 0)
		ret = watch(&events->verbs, port->adapter->context->async_fd, on_verbs_event, dev);
	if (ret == 0)
		return 0;
	if (events->netlink == NULL && fd >= 0)
		close(fd);
	mx_events_close(dev);
	return MX_FAIL(-ret, "%s: cannot watch for events: %s", dev->data->name,
		       rte_strerror(-ret));
}

void
mx_events_watch_queues(struct rte_eth_dev *dev)
{
	struct rte_intr_handle **handle = &mx_ethdev_of(dev)->events.queues;
	const int fd = mx_port_of(dev)->error_fd;
	const int ret = *handle == NULL && fd >= 0 ? watch(handle, fd, on_queue_event, dev) : 0;

	if (ret == 0)
		return;
	rte_intr_instance_free(*handle);
	*handle = NULL;
	mx_warn_unwatched(mx_port_of(dev), -ret);
}

void
mx_events_close(struct rte_eth_dev *dev)
{
	const struct mx_events *events = &mx_ethdev_of(dev)->events;
	int fd = events->netlink != NULL ? rte_intr_fd_get(events->netlink) : -1;

	unwatch(events->queues, on_queue_event, dev);
	unwatch(events->verbs, on_verbs_event, dev);
	unwatch(events->netlink, on_netlink_event, dev);
	rte_eal_alarm_cancel(check_queues, dev);
	rte_eal_alarm_cancel(report, dev);
	if (fd >= 0)
		close(fd);
}
