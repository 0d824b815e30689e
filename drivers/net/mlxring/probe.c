/* SPDX-License-Identifier: BSD-3-Clause */

/* The vdev driver: from devargs to an ethdev port, and back. */

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include <bus_vdev_driver.h>
#include <ethdev_vdev.h>
#include <rte_string_fns.h>

#include "adapter/checks.h"
#include "log.h"
#include "multiprocess/ipc.h"
#include "port/netdev.h"
#include "port/port.h"
#include "registration/mr.h"
#include "version.h"

static bool
is_stock_port_on(const struct rte_eth_dev *dev, const char *pci)
{
	struct rte_pci_addr wanted, held;

	return dev->device != NULL && rte_pci_addr_parse(dev->device->name, &held) == 0 &&
	       rte_pci_addr_parse(pci, &wanted) == 0 && rte_pci_addr_cmp(&wanted, &held) == 0;
}

static bool
is_twin(const struct rte_eth_dev *dev, const struct mx_port *port)
{
	return dev->dev_ops == &mx_dev_ops && mx_port_of(dev)->ifindex == port->ifindex &&
	       rte_is_same_ether_addr(dev->data->mac_addrs, port->data->mac_addrs);
}

/* Two ports with one address would each get a copy of its frames. PCI devices probe first. */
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
		if (is_stock_port_on(dev, location->pci))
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
	struct mx_shared *shared = &port->shared;
	int ret = mx_check_ethernet(adapter, port->number);

	if (ret < 0)
		return ret;
	if (mx_mr_generation(adapter->mrs) == NULL)
		return no_memory(port);
	port->limits = adapter->limits;
	shared->family = port->family->id;
	rte_strlcpy(shared->adapter_name, adapter->name, sizeof(shared->adapter_name));
	rte_strlcpy(shared->firmware, adapter->firmware, sizeof(shared->firmware));
	shared->domain = adapter->domain;
	ret = mx_events_open(dev);
	if (ret < 0)
		return ret;
	ret = port->family->port_init(port);
	if (ret < 0)
		mx_events_close(dev);
	return ret;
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
		ret = mx_adapter_get(location, &port->args, &port->adapter);
	if (ret < 0)
		return ret;
	ret = open_port(dev);
	if (ret < 0)
		mx_adapter_put(port->adapter);
	return ret;
}

static int
create_port(struct rte_vdev_device *vdev, const struct mx_devargs *args,
	    const struct mx_location *location)
{
	struct rte_eth_dev *dev;
	struct mx_port *port;
	int ret;

	/* The port's own data goes wherever there is memory; queues name their socket. */
	vdev->device.numa_node = SOCKET_ID_ANY;
	dev = rte_eth_vdev_allocate(vdev, location->family->port_size);
	if (dev == NULL)
		return MX_FAIL(ENOMEM, "%s: EAL is out of memory or of ports; free some",
			       rte_vdev_device_name(vdev));
	vdev->device.numa_node = location->numa_node;
	dev->data->numa_node = location->numa_node;
	port = mx_port_of(dev);
	port->data = dev->data;
	port->family = location->family;
	port->args = *args;
	port->number = location->port;
	ret = init_port(dev, location);
	if (ret < 0) {
		rte_eth_dev_release_port(dev);
		return ret;
	}
	dev->data->dev_flags |=
		RTE_ETH_DEV_AUTOFILL_QUEUE_XSTATS | RTE_ETH_DEV_INTR_LSC | RTE_ETH_DEV_INTR_RMV;
	mx_xstats_init(port);
	dev->dev_ops = &mx_dev_ops;
	mx_queues_install(dev, NULL);
	pthread_mutex_lock(&port->adapter->lock);
	LIST_INSERT_HEAD(&port->adapter->probed, port, link);
	pthread_mutex_unlock(&port->adapter->lock);
	mx_ipc_serve(port, true);
	rte_eth_dev_probing_finish(dev);
	MX_LOG(INFO, "%s: port %u is %s on %s (%s)", dev->data->name, dev->data->port_id,
	       location->iface, port->adapter->name, location->pci);
	return 0;
}

/* A process can hold two copies, one from -d and one from DPDK's folder. Only the first probes. */
static void
log_version(const char *name)
{
	Dl_info file;

	MX_LOG(INFO, "%s: driver " MX_VERSION " from %s", name,
	       dladdr(&mx_logtype, &file) != 0 ? file.dli_fname : "the program");
}

static int
probe(struct rte_vdev_device *vdev)
{
	const char *name = rte_vdev_device_name(vdev);
	struct mx_location location;
	struct ibv_device **devices;
	struct mx_devargs args;
	int ret;

	log_version(name);
	if (!mx_is_primary())
		return mx_secondary_probe(vdev);
	ret = mx_devargs_parse(name, rte_vdev_device_args(vdev), &args);
	if (ret < 0)
		return ret;
	devices = ibv_get_device_list(NULL);
	ret = mx_discover(name, &args, devices, &location);
	if (ret == 0)
		ret = mx_check_function(name, &location);
	if (ret == 0)
		ret = mx_check_privilege(name);
	if (ret == 0)
		ret = create_port(vdev, &args, &location);
	if (devices != NULL)
		ibv_free_device_list(devices);
	return ret;
}

/* The port may be closed already, or still running. */
static int
remove_device(struct rte_vdev_device *vdev)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(rte_vdev_device_name(vdev));

	if (dev == NULL || dev->state == RTE_ETH_DEV_UNUSED)
		return 0;
	if (dev->data->dev_started && mx_is_primary())
		rte_eth_dev_stop(dev->data->port_id);
	return rte_eth_dev_close(dev->data->port_id);
}

static int
change_mapping(struct rte_vdev_device *vdev, void *addr, size_t size, bool map)
{
	const struct rte_eth_dev *dev = rte_eth_dev_allocated(rte_vdev_device_name(vdev));
	const struct mx_port *port = dev != NULL ? mx_port_of(dev) : NULL;
	/* A closed port has nothing left to unmap. */
	int ret = map ? -ENODEV : 0;

	if (!mx_is_primary())
		ret = MX_FAIL(ENOTSUP, "%s: a secondary process cannot map memory; use the primary",
			      rte_vdev_device_name(vdev));
	else if (port != NULL)
		ret = (map ? mx_mr_map : mx_mr_unmap)(port->adapter->mrs, port, addr, size);
	if (ret < 0)
		rte_errno = -ret;
	return ret < 0 ? -1 : 0;
}

static int
dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return change_mapping(vdev, addr, size, true);
}

static int
dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return change_mapping(vdev, addr, size, false);
}

static struct rte_vdev_driver driver = {
	.dma_map = dma_map,
	.dma_unmap = dma_unmap,
	.probe = probe,
	.remove = remove_device,
};

RTE_PMD_REGISTER_VDEV(net_mlxring, driver);
