/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <net/if.h>
#include <stdio.h>

#include <rte_errno.h>

#include "base/log.h"
#include "base/netlink.h"
#include "esxi.h"

/* In hexadecimal, any index leaves room for the id. */
static void
name_interface(char name[IF_NAMESIZE], unsigned int ifindex, uint16_t id)
{
	snprintf(name, IF_NAMESIZE, "mx%x.%u", ifindex, id & RTE_ETHER_MAX_VLAN_ID);
}

int
mx_esxi_admit_vlan(struct mx_esxi *esxi, unsigned int ifindex, uint16_t id)
{
	char name[IF_NAMESIZE], parent[IF_NAMESIZE] = "IFACE";
	int ret;

	/* Id 0 names no VLAN, and Linux has no interface for the reserved last one. */
	if (!esxi->is_host || id == 0 || id >= RTE_DIM(esxi->made))
		return 0;
	name_interface(name, ifindex, id);
	if (if_nametoindex(name) != 0)
		return 0;
	ret = mx_netlink_add_vlan(ifindex, id, name);
	if (ret == 0) {
		esxi->ifindex = ifindex;
		esxi->made[id] = true;
	}
	/* An interface of another name serves as well. */
	if (ret == 0 || ret == -EEXIST)
		return 0;
	if_indextoname(ifindex, parent);
	return MX_FAIL(-ret,
		       "ESXi passes VLAN %u only to a guest that has an interface for it, and the "
		       "driver cannot make one: %s; load the module 8021q and grant CAP_NET_ADMIN, "
		       "or first run ip link add link %s name %s type vlan id %u",
		       id, rte_strerror(-ret), parent, name, id);
}

void
mx_esxi_close(struct mx_esxi *esxi)
{
	char name[IF_NAMESIZE];

	for (size_t id = 0; id < RTE_DIM(esxi->made); id++) {
		int ret;

		if (!esxi->made[id])
			continue;
		name_interface(name, esxi->ifindex, id);
		ret = mx_netlink_delete(name);
		if (ret < 0 && ret != -ENODEV)
			MX_LOG(WARNING, "cannot delete the interface %s: %s; run ip link delete %s",
			       name, rte_strerror(-ret), name);
	}
}
