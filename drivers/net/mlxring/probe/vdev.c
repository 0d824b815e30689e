/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver on the vdev bus. */

#include <errno.h>

#include <bus_vdev_driver.h>

#include "checks.h"
#include "discover.h"
#include "ethdev/processes.h"
#include "port.h"

static int
attach(struct rte_device *device)
{
	const int ret = mx_secondary_attach(device, device->name, &mx_secondary_ops);

	if (ret == 0)
		return MX_FAIL(ENODEV, "%s: the primary process does not serve it; probe it there",
			       device->name);
	return RTE_MIN(ret, 0);
}

static int
probe(struct rte_vdev_device *vdev)
{
	const char *const name = vdev->device.name;
	struct mx_location location;
	struct ibv_device **devices;
	struct mx_devargs args;
	int ret;

	mx_log_version(name);
	if (!mx_is_primary())
		return attach(&vdev->device);
	ret = mx_devargs_parse(name, rte_vdev_device_args(vdev), MX_BUS_VDEV, &args);
	if (ret < 0)
		return ret;
	devices = ibv_get_device_list(NULL);
	ret = mx_discover(name, &args, devices, &location);
	if (ret == 0)
		ret = mx_check_function(name, &location);
	if (ret == 0)
		ret = mx_check_privilege(name);
	if (ret == 0)
		ret = mx_port_create(&vdev->device, name, &args, &location);
	if (devices != NULL)
		ibv_free_device_list(devices);
	return RTE_MIN(ret, 0);
}

static int
remove_device(struct rte_vdev_device *vdev)
{
	return mx_device_remove(&vdev->device);
}

static int
dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_device_map(&vdev->device, addr, size, true);
}

static int
dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_device_map(&vdev->device, addr, size, false);
}

static struct rte_vdev_driver driver = {
	.dma_map = dma_map,
	.dma_unmap = dma_unmap,
	.probe = probe,
	.remove = remove_device,
};

RTE_PMD_REGISTER_VDEV(net_mlxring, driver);
