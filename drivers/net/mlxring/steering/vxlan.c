/* SPDX-License-Identifier: BSD-3-Clause */

/* The UDP ports, besides 4789, on which the adapter finds VXLAN. */

#include <errno.h>

#include <rte_vxlan.h>

#include "rules.h"

static int
slot_of(const struct mx_steering *steering, uint16_t number)
{
	for (int i = 0; i < steering->port->limits.vxlan_ports; i++)
		if (steering->vxlan_ports[i].number == number)
			return i;
	return -1;
}

bool
mx_vxlan_port_is_known(const struct mx_steering *steering, uint16_t number)
{
	return number == RTE_VXLAN_DEFAULT_PORT || (number != 0 && slot_of(steering, number) >= 0);
}

int
mx_vxlan_port_add(struct mx_steering *steering, uint16_t number)
{
	const struct mx_port *port = steering->port;
	const int slot = slot_of(steering, 0);
	struct mx_vxlan_port added = {.number = number};
	int ret;

	if (mx_vxlan_port_is_known(steering, number))
		return 0;
	if (number == 0)
		return MX_FAIL(EINVAL, "%s: VXLAN needs a UDP port other than 0", port->data->name);
	if (slot < 0)
		return MX_FAIL(ENOSPC,
			       "%s: the adapter takes only %u VXLAN ports besides 4789; delete one",
			       port->data->name, port->limits.vxlan_ports);
	ret = steering->ops->vxlan_port_create(steering, &added);
	if (ret == 0)
		steering->vxlan_ports[slot] = added;
	return ret;
}

static bool
is_used(const struct mx_steering *steering, uint16_t number)
{
	const struct rte_flow *flow;

	for (enum mx_list list = 0; list < MX_LIST_FILTERS; list++)
		LIST_FOREACH(flow, &steering->lists[list], link)
			if (flow->rule.vxlan_port == number)
				return true;
	return false;
}

int
mx_vxlan_port_delete(struct mx_steering *steering, uint16_t number)
{
	const char *name = steering->port->data->name;
	const int slot = slot_of(steering, number);
	int ret;

	if (number == RTE_VXLAN_DEFAULT_PORT)
		return 0;
	if (number == 0 || slot < 0)
		return MX_FAIL(ENOENT, "%s: UDP port %u has not been added for VXLAN", name,
			       number);
	if (is_used(steering, number))
		return MX_FAIL(EBUSY,
			       "%s: a flow rule matches VXLAN on UDP port %u; destroy it first",
			       name, number);
	ret = mx_remove(steering, steering->ops->handle_kind, steering->vxlan_ports[slot].handle);
	if (ret == 0)
		steering->vxlan_ports[slot] = (struct mx_vxlan_port){0};
	return ret;
}
