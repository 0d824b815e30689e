/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * VMware ESXi gives an mlx5 virtual function a tagged frame only if the guest's kernel has told the
 * adapter of that VLAN, which Linux does for each VLAN interface. So, like net_mlx5, the driver
 * makes such an interface for each VLAN that a port asks for. The ports of an adapter share them,
 * so they stay until the last port closes.
 */

#ifndef MX_DEVICE_ESXI_H
#define MX_DEVICE_ESXI_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_ether.h>

struct mx_esxi {
	bool is_host; /* otherwise the functions below do nothing */
	unsigned int ifindex;
	bool made[RTE_ETHER_MAX_VLAN_ID]; /* by id */
};

/* The caller holds the adapter's lock. */
int mx_esxi_admit_vlan(struct mx_esxi *esxi, unsigned int ifindex, uint16_t id);
void mx_esxi_close(struct mx_esxi *esxi);

#endif
