/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>

#include "base/log.h"
#include "base/privilege.h"
#include "checks.h"

/* Without CAP_NET_RAW the kernel would refuse only at the start, at the first steering rule. */
int
mx_check_privilege(const char *name)
{
	if (!mx_lacks_capability(CAP_NET_RAW))
		return 0;
	return MX_FAIL(EPERM, "%s: raw Ethernet queues need CAP_NET_RAW; run as root or grant it",
		       name);
}

int
mx_check_function(const char *name, const struct mx_location *location)
{
	/*
	 * In a hardware bond, promiscuous mode would take the kernel's LACP frames, and the link
	 * state would be that of only one port.
	 */
	if (location->bonded)
		return MX_FAIL(
			ENOTSUP,
			"%s: the ports of %s are in a hardware bond, which the driver cannot "
			"serve; take them out of the Linux bond and use DPDK's net_bonding, "
			"or use the stock driver",
			name, location->device->name);
	return 0;
}

int
mx_check_interface(const char *name, const char *iface, unsigned int *ifindex)
{
	*ifindex = if_nametoindex(iface);
	if (*ifindex != 0)
		return 0;
	return MX_FAIL(ENODEV, "%s: interface %s is not visible; run in its network namespace",
		       name, iface);
}

int
mx_check_ethernet(const struct mx_adapter *adapter, unsigned int port)
{
	struct ibv_port_attr attr;

	errno = ibv_query_port(adapter->context, port, &attr);
	if (errno != 0)
		return mx_verbs_failed(adapter->name, "query port %u", port);
	if (attr.link_layer != IBV_LINK_LAYER_ETHERNET)
		return MX_FAIL(ENOTSUP, "%s: port %u is InfiniBand; set its link type to Ethernet",
			       adapter->name, port);
	return 0;
}
