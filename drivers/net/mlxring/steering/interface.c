/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * On mlx4, the kernel's interface has a rule for each address that it listens to, and those beat
 * any rule for all frames or all multicast. A port that wants such frames borrows the addresses:
 * it has a filter for each, which leads where the wide rule does.
 */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_alarm.h>

#include "log.h"
#include "port/netdev.h"
#include "port/port.h"
#include "rules.h"

#define GROUPS_FILE "/proc/net/dev_mcast"
/* Linux has no event for a group that an interface joins. */
#define WATCH_PERIOD_US 1000000

static bool
is_wide(const struct mx_port *port, const struct rte_flow *flow)
{
	return port->family->steering->rank(port, &flow->rule.match) == MX_RANK_DEFAULT;
}

/* Returns where the frames for addr should go, or NULL if they are not to be borrowed. */
static struct mx_target *
borrower(struct mx_port *port, const struct rte_ether_addr *addr)
{
	const struct rte_eth_dev_data *data = port->data;
	const struct mx_match match = {.value.outer.dst_mac = *addr,
				       .mask.outer.dst_mac = mx_all_ones};
	const struct rte_flow *flow, *wide = NULL;

	LIST_FOREACH(flow, &port->steering.flows, link) {
		if (flow->force != MX_IN_FORCE || !mx_match_overlaps(&flow->rule.match, &match))
			continue;
		/* A filter would rank equal to this rule, and get a copy of its frames. */
		if (port->family->steering->rank(port, &flow->rule.match) == MX_RANK_GROUP)
			return NULL;
		/* A rule for all multicast beats one for all frames. */
		if (is_wide(port, flow) &&
		    (wide == NULL || !rte_is_zero_ether_addr(&flow->rule.match.mask.outer.dst_mac)))
			wide = flow;
	}
	if (wide != NULL)
		return wide->target;
	if (!port->steering.isolated &&
	    (data->promiscuous || (data->all_multicast && rte_is_multicast_ether_addr(addr))))
		return mx_own_target(port);
	return NULL;
}

static int
borrow(struct mx_port *port, const struct rte_ether_addr *addr)
{
	struct mx_target *target = borrower(port, addr);

	return target != NULL ? mx_filter_borrow(port, addr, target) : 0;
}

/* A line has the interface's index and name, two counts, and the address in hexadecimal. */
static int
borrow_groups(struct mx_port *port)
{
	FILE *file = fopen(GROUPS_FILE, "re");
	char line[128], digits[2 * RTE_ETHER_ADDR_LEN + 1];
	int ret = 0;

	if (file == NULL) {
		const int error = errno;

		return MX_FAIL(error, "%s: cannot read the interface's groups from %s: %s",
			       port->data->name, GROUPS_FILE, rte_strerror(error));
	}
	while (ret == 0 && fgets(line, sizeof(line), file) != NULL) {
		struct rte_ether_addr addr;
		uint64_t bits;

		if (strtoul(line, NULL, 10) != port->ifindex ||
		    sscanf(line, "%*s %*s %*s %*s %12s", digits) != 1)
			continue;
		bits = strtoull(digits, NULL, 16);
		for (int i = RTE_ETHER_ADDR_LEN; i-- > 0; bits >>= CHAR_BIT)
			addr.addr_bytes[i] = bits;
		ret = borrow(port, &addr);
	}
	fclose(file);
	return ret;
}

static void
look_again(void *arg)
{
	struct mx_port *port = arg;

	/* A stop holds the lock while it waits for this function to return. */
	if (pthread_mutex_trylock(&port->adapter->lock) != 0) {
		rte_eal_alarm_set(WATCH_PERIOD_US, look_again, port);
		return;
	}
	port->steering.watches = false;
	if (!port->adapter->failed)
		mx_steer_update(port);
	pthread_mutex_unlock(&port->adapter->lock);
}

static bool
has_wide_rules(const struct mx_port *port)
{
	const struct rte_flow *flow;

	LIST_FOREACH(flow, &port->steering.flows, link)
		if (flow->force == MX_IN_FORCE && is_wide(port, flow))
			return true;
	return !port->steering.isolated && (port->data->promiscuous || port->data->all_multicast);
}

int
mx_interface_borrow(struct mx_port *port)
{
	struct rte_ether_addr addr;
	int ret;

	if (!port->family->steering->borrows || !port->steering.active || !has_wide_rules(port))
		return 0;
	/* An interface that has gone listens to nothing. */
	if (mx_netdev_mac(port->ifindex, &addr) < 0)
		return 0;
	if (!port->steering.watches)
		port->steering.watches = rte_eal_alarm_set(WATCH_PERIOD_US, look_again, port) == 0;
	ret = borrow(port, &mx_all_ones);
	if (ret == 0)
		ret = borrow(port, &addr);
	return ret < 0 ? ret : borrow_groups(port);
}

void
mx_interface_stop(struct mx_port *port)
{
	if (port->steering.watches)
		rte_eal_alarm_cancel(look_again, port);
	port->steering.watches = false;
}
