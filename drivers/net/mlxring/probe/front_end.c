/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The driver on the PCI and auxiliary buses, ahead of the stock drivers. This file alone makes up
 * librte_net_mlxring_pci, so that a program chooses to have it by loading that library.
 */

#include <assert.h>
#include <string.h>

#include <bus_auxiliary_driver.h>
#include <bus_pci_driver.h>

#include "function.h"

#define OUR_NAME "net_mlxring"
#define MELLANOX 0x15b3
#define SUB_FUNCTION_PREFIX "mlx5_core.sf."

/* The first bytes of the PCI class codes that an adapter can have */
#define CLASS_NETWORK 0x02
#define CLASS_SERIAL_BUS 0x0c

/*
 * A bus does not export its list of drivers, but a registered driver leads to its neighbours. In
 * every release the list's link is at offset 0 of a driver: up to DPDK 26.03 as the first field,
 * and since then as the first field of the struct rte_driver that comes first.
 */
struct listed {
	TAILQ_ENTRY(listed) link;
};
TAILQ_HEAD(drivers, listed);
static_assert(offsetof(struct rte_pci_driver, driver) <= sizeof(struct listed), "first");
static_assert(offsetof(struct rte_auxiliary_driver, driver) ==
		      offsetof(struct rte_pci_driver, driver),
	      "alike");

/* Finds another driver on the bus of a registered one. */
static void *
find_driver(void *ours, const char *name)
{
	struct listed *each = ours;

	while (TAILQ_PREV(each, drivers, link) != NULL)
		each = TAILQ_PREV(each, drivers, link);
	for (; each != NULL; each = TAILQ_NEXT(each, link)) {
		const struct rte_driver *driver =
			RTE_PTR_ADD(each, offsetof(struct rte_pci_driver, driver));

		if (each != ours && strcmp(driver->name, name) == 0)
			return each;
	}
	return NULL;
}

/* The stock driver of a family, by its name on the bus and its name for users */
struct stock {
	const char *on_bus;
	const char *name;
};

static const struct stock stock_mlx4 = {"net_mlx4", "net_mlx4"};
static const struct stock stock_mlx5 = {"mlx5_pci", "net_mlx5"};
static const struct stock stock_auxiliary = {"mlx5_auxiliary", "net_mlx5"};

static int
probe(void *driver, const struct rte_driver *common, const struct stock *stock,
      struct rte_device *device, const char *pci)
{
	/* A device that has gone to the stock driver can be probed again, for more representors. */
	if (device->driver != NULL && device->driver != common)
		return MX_PASS_ON;
	return mx_function_probe(device, pci,
				 find_driver(driver, stock->on_bus) != NULL ? stock->name : NULL);
}

static const struct rte_pci_id mlx4_ids[] = {
	{RTE_PCI_DEVICE(MELLANOX, 0x1003)}, /* ConnectX-3 */
	{RTE_PCI_DEVICE(MELLANOX, 0x1004)}, /* a virtual function */
	{RTE_PCI_DEVICE(MELLANOX, 0x1007)}, /* ConnectX-3 Pro */
	{0},
};

/* rdma-core decides what is an mlx5 adapter, so that a new model needs no entry. */
static const struct rte_pci_id mlx5_ids[] = {{RTE_PCI_DEVICE(MELLANOX, RTE_PCI_ANY_ID)}, {0}};

static bool
is_mlx4(const struct rte_pci_device *function)
{
	for (const struct rte_pci_id *id = mlx4_ids; id->vendor_id != 0; id++)
		if (id->device_id == function->id.device_id)
			return true;
	return false;
}

static int
pci_probe(struct rte_pci_driver *driver, struct rte_pci_device *function)
{
	const unsigned int class = function->id.class_id >> 16;
	const bool mlx4 = driver->id_table == mlx4_ids;

	if (is_mlx4(function) != mlx4 || (class != CLASS_NETWORK && class != CLASS_SERIAL_BUS))
		return MX_PASS_ON;
	return probe(driver, &driver->driver, mlx4 ? &stock_mlx4 : &stock_mlx5, &function->device,
		     function->name);
}

static int
pci_remove(struct rte_pci_device *function)
{
	return mx_function_remove(&function->device);
}

static int
pci_map(struct rte_pci_device *function, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_device_map(&function->device, addr, size, true);
}

static int
pci_unmap(struct rte_pci_device *function, void *addr, uint64_t iova __rte_unused, size_t size)
{
	return mx_device_map(&function->device, addr, size, false);
}

/* Drivers are tried in the order of their registration, and a program may link the stock one. */
static void
register_pci(struct rte_pci_driver *driver, const struct rte_pci_id *ids, const struct stock *stock)
{
	struct rte_pci_driver *earlier;

	*driver = (struct rte_pci_driver){
		.driver.name = mx_wants_stock_name() ? stock->on_bus : OUR_NAME,
		.probe = pci_probe,
		.remove = pci_remove,
		.dma_map = pci_map,
		.dma_unmap = pci_unmap,
		.id_table = ids,
		.drv_flags = RTE_PCI_DRV_PROBE_AGAIN | RTE_PCI_DRV_INTR_LSC | RTE_PCI_DRV_INTR_RMV,
	};
	rte_pci_register(driver);
	earlier = find_driver(driver, stock->on_bus);
	if (earlier != NULL) {
		rte_pci_unregister(earlier);
		rte_pci_register(earlier);
	}
}

static bool
auxiliary_match(const char *name)
{
	return strncmp(name, SUB_FUNCTION_PREFIX, strlen(SUB_FUNCTION_PREFIX)) == 0;
}

static int
auxiliary_probe(struct rte_auxiliary_driver *driver, struct rte_auxiliary_device *function)
{
	return probe(driver, &driver->driver, &stock_auxiliary, &function->device, NULL);
}

static int
auxiliary_remove(struct rte_auxiliary_device *function)
{
	return mx_function_remove(&function->device);
}

static int
auxiliary_map(struct rte_auxiliary_device *function, void *addr, uint64_t iova __rte_unused,
	      size_t size)
{
	return mx_device_map(&function->device, addr, size, true);
}

static int
auxiliary_unmap(struct rte_auxiliary_device *function, void *addr, uint64_t iova __rte_unused,
		size_t size)
{
	return mx_device_map(&function->device, addr, size, false);
}

static void
register_auxiliary(struct rte_auxiliary_driver *driver)
{
	struct rte_auxiliary_driver *earlier;

	*driver = (struct rte_auxiliary_driver){
		.driver.name = mx_wants_stock_name() ? stock_auxiliary.on_bus : OUR_NAME,
		.match = auxiliary_match,
		.probe = auxiliary_probe,
		.remove = auxiliary_remove,
		.dma_map = auxiliary_map,
		.dma_unmap = auxiliary_unmap,
	};
	rte_auxiliary_register(driver);
	earlier = find_driver(driver, stock_auxiliary.on_bus);
	if (earlier != NULL) {
		rte_auxiliary_unregister(earlier);
		rte_auxiliary_register(earlier);
	}
}

RTE_INIT(register_drivers)
{
	static struct rte_pci_driver mlx4, mlx5;
	static struct rte_auxiliary_driver auxiliary;

	register_pci(&mlx4, mlx4_ids, &stock_mlx4);
	register_pci(&mlx5, mlx5_ids, &stock_mlx5);
	register_auxiliary(&auxiliary);
}
