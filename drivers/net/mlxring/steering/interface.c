/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * On mlx4, the kernel's interface has a rule for each address that it listens to. Those rules beat
 * any wide rule: one for all frames or all multicast. So a port with a wide rule "borrows" the
 * interface's addresses. It adds a filter for each, which leads to the wide rule's target.
 */

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/netdev.h"
#include "rules.h"

#define GROUPS_FILE "/proc/net/dev_mcast"
static bool
is_wide(const struct mx_steering *steering, const struct rte_flow *flow)
{
	return steering->ops->rank(steering, &flow->rule.match) == MX_RANK_DEFAULT;
}

/* Returns the target for the frames to addr, or NULL if addr is not to be borrowed. */
static struct mx_target *
borrower(struct mx_steering *steering, const struct rte_ether_addr *addr)
{
	const struct rte_eth_dev_data *data = steering->port->data;
	const struct mx_match match = {.value.outer.dst_mac = *addr,
				       .mask.outer.dst_mac = mx_all_ones};
	const struct rte_flow *flow, *wide = NULL;

	LIST_FOREACH(flow, &steering->lists[MX_LIST_MISRANKED], link) {
		if (flow->force != MX_IN_FORCE || !mx_match_overlaps(&flow->rule.match, &match))
			continue;
		/*
		 * A filter would rank equal to this rule, and both would get a copy of each frame.
		 */
		if (steering->ops->rank(steering, &flow->rule.match) == MX_RANK_GROUP)
			return NULL;
		/* A rule for all multicast beats one for all frames. */
		if (is_wide(steering, flow) &&
		    (wide == NULL || !rte_is_zero_ether_addr(&flow->rule.match.mask.outer.dst_mac)))
			wide = flow;
	}
	if (wide != NULL)
		return wide->target;
	if (!steering->isolated &&
	    (data->promiscuous || (data->all_multicast && rte_is_multicast_ether_addr(addr))))
		return steering->own;
	return NULL;
}

static int
borrow(struct mx_steering *steering, const struct rte_ether_addr *addr)
{
	struct mx_target *target = borrower(steering, addr);

	return target != NULL ? mx_filter_borrow(steering, addr, target) : 0;
}

/* Each line of the file has an interface's index and name, two counts, and a hex address. */
static int
borrow_groups(struct mx_steering *steering)
{
	FILE *file = fopen(GROUPS_FILE, "re");
	char line[128], digits[2 * RTE_ETHER_ADDR_LEN + 1];
	int ret = 0;

	if (file == NULL) {
		const int error = errno;

		return MX_FAIL(error, "%s: cannot read the interface's groups from %s: %s",
			       steering->port->data->name, GROUPS_FILE, rte_strerror(error));
	}
	while (ret == 0 && fgets(line, sizeof(line), file) != NULL) {
		struct rte_ether_addr addr;
		uint64_t bits;

		if (strtoul(line, NULL, 10) != steering->port->ifindex ||
		    sscanf(line, "%*s %*s %*s %*s %12s", digits) != 1)
			continue;
		bits = strtoull(digits, NULL, 16);
		for (int i = RTE_ETHER_ADDR_LEN; i-- > 0; bits >>= CHAR_BIT)
			addr.addr_bytes[i] = bits;
		ret = borrow(steering, &addr);
	}
	fclose(file);
	return ret;
}

static bool
has_wide_rules(const struct mx_steering *steering)
{
	const struct rte_flow *flow;

	LIST_FOREACH(flow, &steering->lists[MX_LIST_MISRANKED], link)
		if (flow->force == MX_IN_FORCE && is_wide(steering, flow))
			return true;
	return !steering->isolated &&
	       (steering->port->data->promiscuous || steering->port->data->all_multicast);
}

bool
mx_interface_competes(const struct mx_steering *steering)
{
	return steering->ops->borrows && steering->active && has_wide_rules(steering);
}

int
mx_interface_borrow(struct mx_steering *steering)
{
	struct rte_ether_addr addr;
	int ret;

	/* An interface that has gone listens to nothing. */
	if (mx_netdev_mac(steering->port->ifindex, &addr) < 0)
		return 0;
	ret = borrow(steering, &mx_all_ones);
	if (ret == 0)
		ret = borrow(steering, &addr);
	return ret < 0 ? ret : borrow_groups(steering);
}
