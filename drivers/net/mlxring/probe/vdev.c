/* SPDX-License-Identifier: BSD-3-Clause */

/* The driver on the vdev bus. */

#include <bus_vdev_driver.h>

#include "port.h"

static int
probe(struct rte_vdev_device *vdev)
{
	return mx_port_probe(&vdev->device, rte_vdev_device_args(vdev));
}

static int
remove_device(struct rte_vdev_device *vdev)
{
	return mx_port_remove(&vdev->device);
}

static int
dma_map(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_port_map(&vdev->device, addr, size, true);
}

static int
dma_unmap(struct rte_vdev_device *vdev, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_port_map(&vdev->device, addr, size, false);
}

static struct rte_vdev_driver driver = {
	.dma_map = dma_map,
	.dma_unmap = dma_unmap,
	.probe = probe,
	.remove = remove_device,
};

RTE_PMD_REGISTER_VDEV(net_mlxring, driver);
