/* SPDX-License-Identifier: BSD-3-Clause */

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include <rte_malloc.h>
#include <rte_string_fns.h>

#include "base/netdev.h"
#include "checks.h"
#include "ethdev/processes.h"
#include "ethdev/queues.h"
#include "port.h"
#include "version.h"

static bool
is_stock_port_on(const struct rte_eth_dev *dev, const struct mx_location *location)
{
	struct rte_pci_addr wanted, held;

	if (dev->device == NULL || dev->dev_ops == &mx_dev_ops)
		return false;
	if (location->sub_function[0] != '\0')
		return strcmp(dev->device->name, location->sub_function) == 0;
	return rte_pci_addr_parse(dev->device->name, &held) == 0 &&
	       rte_pci_addr_parse(location->pci, &wanted) == 0 &&
	       rte_pci_addr_cmp(&wanted, &held) == 0;
}

static bool
is_twin(const struct rte_eth_dev *dev, const struct mx_port *port)
{
	return dev->dev_ops == &mx_dev_ops && mx_port_of(dev)->ifindex == port->ifindex &&
	       rte_is_same_ether_addr(dev->data->mac_addrs, port->data->mac_addrs);
}

/*
 * Refuses a second port with the same interface and address, since each would get a copy of every
 * frame. Also refuses an adapter that a stock driver holds: PCI devices are probed before vdevs, so
 * its port exists by now.
 */
static int
check_unclaimed(const struct mx_port *port, const struct mx_location *location)
{
	for (uint16_t id = rte_eth_find_next(0); id < RTE_MAX_ETHPORTS;
	     id = rte_eth_find_next(id + 1)) {
		const struct rte_eth_dev *dev = &rte_eth_devices[id];

		if (is_twin(dev, port))
			return MX_FAIL(EBUSY,
				       "%s: %s already serves %s with this address; choose another "
				       "adapter or port, or give mac=",
				       port->data->name, dev->data->name, location->iface);
		if (is_stock_port_on(dev, location) && location->sub_function[0] != '\0')
			return MX_FAIL(EBUSY,
				       "%s: the stock driver holds %s as port %u; start EAL with "
				       "-b auxiliary:%s",
				       port->data->name, location->sub_function, id,
				       location->sub_function);
		if (is_stock_port_on(dev, location))
			return MX_FAIL(EBUSY,
				       "%s: the stock driver holds %s as port %u; start EAL with "
				       "--no-pci or -b %s",
				       port->data->name, location->pci, id, location->pci);
	}
	return 0;
}

static int
no_memory(const struct mx_port *port)
{
	return MX_FAIL(ENOMEM, "%s: EAL is out of memory; raise -m, --socket-mem or --socket-limit",
		       port->data->name);
}

static int
open_port(struct rte_eth_dev *dev)
{
	struct mx_port *port = mx_port_of(dev);
	const struct mx_adapter *adapter = port->adapter;
	struct mx_port_shared *shared = &port->shared;
	int ret = mx_check_ethernet(adapter, port->number);

	if (ret < 0)
		return ret;
	if (mx_mr_generation(adapter->mrs) == NULL)
		return no_memory(port);
	port->limits = adapter->limits;
	ret = mx_netdev_max_mtu(port->ifindex, &port->limits.mtu);
	if (ret < 0)
		return ret;
	rte_strlcpy(shared->adapter_name, adapter->name, sizeof(shared->adapter_name));
	rte_strlcpy(shared->firmware, adapter->firmware, sizeof(shared->firmware));
	shared->domain = adapter->domain;
	return mx_ethdev_open(dev);
}

static int
init_port(struct rte_eth_dev *dev, const struct mx_location *location)
{
	struct mx_port *port = mx_port_of(dev);
	int ret = mx_check_interface(dev->data->name, location->iface, &port->ifindex);

	if (ret < 0)
		return ret;
	dev->data->mac_addrs =
		rte_zmalloc("mlxring_mac", MX_MAX_MAC_ADDRS * sizeof(struct rte_ether_addr), 0);
	if (dev->data->mac_addrs == NULL)
		return no_memory(port);
	dev->data->mac_addrs[0] = port->args.mac;
	if (rte_is_zero_ether_addr(&port->args.mac))
		ret = mx_netdev_mac(port->ifindex, dev->data->mac_addrs);
	if (ret == 0)
		ret = check_unclaimed(port, location);
	if (ret == 0)
		ret = mx_adapter_get(location, &port->args, mx_queues_on_pool_event,
				     &port->adapter);
	if (ret < 0)
		return ret;
	ret = open_port(dev);
	if (ret < 0)
		mx_adapter_put(port->adapter);
	return ret;
}

int
mx_port_create(struct rte_device *device, const char *name, const struct mx_devargs *args,
	       const struct mx_location *location)
{
	struct rte_eth_dev *dev = rte_eth_dev_allocate(name);
	struct mx_ethdev *eth;
	struct mx_port *port;
	int ret;

	/* The port's own data goes wherever there is memory; queues name their socket. */
	if (dev != NULL)
		dev->data->dev_private = rte_zmalloc(
			name, offsetof(struct mx_ethdev, port) + location->family->port_size,
			RTE_CACHE_LINE_SIZE);
	if (dev == NULL || dev->data->dev_private == NULL) {
		rte_eth_dev_release_port(dev);
		return MX_FAIL(ENOMEM, "%s: EAL is out of memory or of ports; free some", name);
	}
	eth = mx_ethdev_of(dev);
	for (size_t i = 0; i < RTE_DIM(eth->mirror); i++)
		eth->mirror[i] = eth->mirror;
	dev->device = device;
	dev->intr_handle = NULL;
	dev->data->numa_node = device->numa_node = location->numa_node;
	port = mx_port_of(dev);
	*port = (struct mx_port){.data = dev->data,
				 .family = location->family->id,
				 .args = *args,
				 .number = location->port,
				 .error_fd = -1};
	ret = init_port(dev, location);
	if (ret < 0) {
		rte_eth_dev_release_port(dev);
		return ret;
	}
	rte_eth_dev_probing_finish(dev);
	MX_LOG(INFO, "%s: port %u is %s on %s (%s)", dev->data->name, dev->data->port_id,
	       location->iface, port->adapter->name, mx_function_name(location));
	return dev->data->port_id;
}

/*
 * A process can load two copies of the driver, one by -d and one from DPDK's folder. Only the first
 * probes, so the log says which file that is.
 */
void
mx_log_version(const char *name)
{
	Dl_info file;

	MX_LOG(INFO, "%s: driver " MX_VERSION " from %s", name,
	       dladdr(&mx_logtype, &file) != 0 ? file.dli_fname : "the program");
}

/* A port is released even if its close fails, so a failure must not keep the device on its bus. */
int
mx_device_remove(struct rte_device *device)
{
	uint16_t id;

	RTE_ETH_FOREACH_DEV_OF(id, device)
	{
		if (rte_eth_devices[id].data->dev_started && mx_is_primary())
			rte_eth_dev_stop(id);
		rte_eth_dev_close(id);
	}
	return 0;
}

/*
 * The ports of a device share an adapter. Each holds the mapping, which so lasts until all close.
 */
static int
map_ports(struct rte_device *device, void *addr, size_t size, bool map)
{
	/* A closed port has nothing left to unmap. */
	int result = map ? -ENODEV : 0;
	bool any = false;
	uint16_t id;

	RTE_ETH_FOREACH_DEV_OF(id, device)
	{
		const struct mx_port *port = mx_port_of(&rte_eth_devices[id]);
		const int ret =
			(map ? mx_mr_map : mx_mr_unmap)(port->adapter->mrs, port, addr, size);

		any |= ret == 0;
		result = ret;
	}
	return any ? 0 : result;
}

int
mx_device_map(struct rte_device *device, void *addr, size_t size, bool map)
{
	const int ret =
		mx_is_primary()
			? map_ports(device, addr, size, map)
			: MX_FAIL(ENOTSUP,
				  "%s: a secondary process cannot map memory; use the primary",
				  device->name);

	mx_queues_heed_device_memory();
	if (ret < 0)
		rte_errno = -ret;
	return ret < 0 ? -1 : 0;
}
