/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver's one public call. DPDK itself has no way to map a dma-buf. */

#include <errno.h>

#include "base/ipc.h"
#include "queues.h"
#include "rte_pmd_mlxring.h"

__attribute__((visibility("default"))) int
rte_pmd_mlxring_map_dmabuf(uint16_t port_id, void *addr, size_t size, int fd, uint64_t offset)
{
	const struct mx_port *port;
	int ret;

	if (!rte_eth_dev_is_valid_port(port_id) || !mx_is_ours(&rte_eth_devices[port_id]))
		return MX_FAIL(ENODEV,
			       "port %u is not one of this driver's; map a dma-buf only for "
			       "those",
			       port_id);
	port = mx_port_of(&rte_eth_devices[port_id]);
	if (!mx_is_primary())
		return MX_FAIL(ENOTSUP,
			       "%s: a secondary process cannot map memory; use the primary",
			       port->data->name);
	ret = mx_mr_map_dmabuf(port->adapter->mrs, port, extent_of(addr, size), fd, offset);
	mx_queues_heed_device_memory();
	return ret;
}
