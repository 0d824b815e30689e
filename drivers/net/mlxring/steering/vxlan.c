/* SPDX-License-Identifier: BSD-3-Clause */

/* The UDP ports, besides 4789, on which the adapter finds VXLAN. */

#include <errno.h>
#include <stdlib.h>

#include <rte_vxlan.h>

#include "rules.h"

/* The number 0 finds a free slot. */
static int
slot_of(const struct mx_steering *steering, uint16_t number)
{
	for (int i = 0; i < MX_MAX_VXLAN_PORTS; i++)
		if (steering->vxlan_ports[i] != NULL ? steering->vxlan_ports[i]->number == number
						     : number == 0)
			return i;
	return -1;
}

bool
mx_vxlan_port_is_known(const struct mx_steering *steering, uint16_t number)
{
	return number == RTE_VXLAN_DEFAULT_PORT || (number != 0 && slot_of(steering, number) >= 0);
}

/* The firmware has one list for the PCI function, and does not count who uses an entry. */
static int
find_or_create(struct mx_steering *steering, uint16_t number, struct mx_vxlan_port **found)
{
	const struct mx_port *port = steering->port;
	struct mx_vxlan_port *added;
	unsigned int count = 0;
	int ret;

	LIST_FOREACH(*found, &port->adapter->vxlan_ports, link) {
		if ((*found)->number == number)
			return 0;
		count++;
	}
	if (count == port->limits.vxlan_ports)
		return MX_FAIL(ENOSPC,
			       "%s: the adapter takes only %u VXLAN ports besides 4789; delete one",
			       port->data->name, count);
	added = calloc(1, sizeof(*added));
	if (added == NULL)
		return MX_FAIL(ENOMEM, "out of memory");
	added->number = number;
	ret = steering->ops->vxlan_port_create(steering, added);
	if (ret < 0) {
		free(added);
		return ret;
	}
	LIST_INSERT_HEAD(&port->adapter->vxlan_ports, added, link);
	*found = added;
	return 0;
}

int
mx_vxlan_port_add(struct mx_steering *steering, uint16_t number)
{
	const char *name = steering->port->data->name;
	struct mx_vxlan_port *added;
	int ret;

	if (mx_vxlan_port_is_known(steering, number))
		return 0;
	if (number == 0)
		return MX_FAIL(EINVAL, "%s: VXLAN needs a UDP port other than 0", name);
	if (steering->port->adapter->filtered_vf)
		return MX_FAIL(ENOTSUP,
			       "%s: only a physical function can add VXLAN ports; use port 4789",
			       name);
	ret = find_or_create(steering, number, &added);
	if (ret < 0)
		return ret;
	added->users++;
	steering->vxlan_ports[slot_of(steering, 0)] = added;
	return 0;
}

/* The last user must have destroyed the device object. */
static void
let_go(struct mx_steering *steering, unsigned int slot)
{
	struct mx_vxlan_port *port = steering->vxlan_ports[slot];

	steering->vxlan_ports[slot] = NULL;
	if (--port->users == 0) {
		LIST_REMOVE(port, link);
		free(port);
	}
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
	int ret = 0;

	if (number == RTE_VXLAN_DEFAULT_PORT)
		return 0;
	if (number == 0 || slot < 0)
		return MX_FAIL(ENOENT, "%s: UDP port %u has not been added for VXLAN", name,
			       number);
	if (is_used(steering, number))
		return MX_FAIL(EBUSY,
			       "%s: a flow rule matches VXLAN on UDP port %u; destroy it first",
			       name, number);
	if (steering->vxlan_ports[slot]->users == 1)
		ret = mx_remove(steering, steering->ops->handle_kind,
				steering->vxlan_ports[slot]->handle);
	if (ret == 0)
		let_go(steering, slot);
	return ret;
}

void
mx_vxlan_ports_close(struct mx_steering *steering)
{
	for (unsigned int slot = 0; slot < MX_MAX_VXLAN_PORTS; slot++) {
		const struct mx_vxlan_port *port = steering->vxlan_ports[slot];

		if (port == NULL)
			continue;
		if (port->users == 1)
			mx_dispose(steering, steering->ops->handle_kind, port->handle);
		let_go(steering, slot);
	}
}
