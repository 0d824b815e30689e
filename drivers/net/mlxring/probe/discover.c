/* SPDX-License-Identifier: BSD-3-Clause */

#include <dirent.h>
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include <rte_string_fns.h>

#include "base/sysfs.h"
#include "discover.h"
#include "ethdev/families.h"

/* Returns the port that an interface of this device stands for, or 0. */
static unsigned int
port_of(const struct ibv_device *device, const char *iface)
{
	char name[NAME_MAX + 32], role[32];

	/* In switchdev mode representors are listed here too. Only an uplink is named "pN". */
	snprintf(name, sizeof(name), "net/%s/phys_port_name", iface);
	if (mx_device_text(device, name, "", role, sizeof(role)) && strstr(role, "pf") != NULL)
		return 0;
	snprintf(name, sizeof(name), "net/%s/dev_port", iface);
	return mx_device_number(device, name, -1) + 1;
}

static bool
find_iface(struct mx_location *location)
{
	char path[PATH_MAX];
	const struct dirent *entry;
	bool found = false;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/device/net", location->device->ibdev_path);
	dir = opendir(path);
	if (dir == NULL)
		return false;
	while (!found && (entry = readdir(dir)) != NULL) {
		found = port_of(location->device, entry->d_name) == location->port &&
			rte_strscpy(location->iface, entry->d_name, sizeof(location->iface)) > 0;
	}
	closedir(dir);
	return found;
}

/* Returns a number that identifies the Linux bond of the interface in this sysfs folder, or 0. */
static ino_t
bond_of(const char *folder)
{
	char path[PATH_MAX + sizeof("/master/bonding")];
	struct stat status;

	snprintf(path, sizeof(path), "%s/master/bonding", folder);
	return stat(path, &status) == 0 ? status.st_ino : 0;
}

/* name is the path from the device's PCI function to an interface's folder in sysfs. */
static bool
has_verbs_port(const struct ibv_device *device, const char *name)
{
	char path[PATH_MAX];
	glob_t found;
	int port;

	snprintf(path, sizeof(path), "%s/dev_port", name);
	port = mx_device_number(device, path, 0) + 1;
	snprintf(path, sizeof(path), "%s/device/%s/device/infiniband/*/ports/%d",
		 device->ibdev_path, name, port);
	if (glob(path, 0, NULL, &found) != 0)
		return false;
	globfree(&found);
	return true;
}

/*
 * When a card offloads the bond of its ports, only the first of them keeps a verbs port. Tells
 * whether location is such a first port, bonded with a port that has this PCI address and this
 * interface. An empty string matches any.
 */
static bool
has_bond_partner(const struct mx_location *location, const char *pci, const char *iface)
{
	const char *const root = location->device->ibdev_path;
	const int slot = strcspn(location->pci, ".");
	char path[PATH_MAX];
	bool found = false;
	glob_t others;
	ino_t bond;

	snprintf(path, sizeof(path), "%s/device/net/%s", root, location->iface);
	bond = bond_of(path);
	snprintf(path, sizeof(path), "%s/device/../%.*s.?/net/*", root, slot, location->pci);
	if (bond == 0 || glob(path, 0, NULL, &others) != 0)
		return false;
	for (size_t i = 0; i < others.gl_pathc; i++) {
		const char *folder = others.gl_pathv[i], *name = basename(folder);
		const char *relative = folder + strlen(root) + strlen("/device/");

		found |= strcmp(name, location->iface) != 0 && strstr(relative, pci) != NULL &&
			 (iface[0] == '\0' || strcmp(name, iface) == 0) &&
			 bond_of(folder) == bond && !has_verbs_port(location->device, relative);
	}
	globfree(&others);
	return found;
}

/* A sub-function's folder lies in that of its PCI function, which has the NUMA node. */
static void
describe_sub_function(struct mx_location *location)
{
	char link[PATH_MAX], folder[PATH_MAX];

	snprintf(link, sizeof(link), "%s/device", location->device->ibdev_path);
	if (realpath(link, folder) != NULL)
		rte_strlcpy(location->sub_function, basename(folder),
			    sizeof(location->sub_function));
	location->numa_node = mx_device_number(location->device, "../numa_node", SOCKET_ID_ANY);
}

/* Returns false for a device that this driver does not serve. */
static bool
describe(struct ibv_device *device, struct mx_location *location)
{
	*location = (struct mx_location){.device = device, .port = 1};
	for (size_t i = MLXRING_MLX4; i < MX_FAMILIES; i++)
		if (mx_families[i].device->serves(device))
			location->family = mx_families[i].device;
	if (location->family == NULL)
		return false;
	if (mx_device_text(device, "uevent", "PCI_SLOT_NAME=", location->pci,
			   sizeof(location->pci)))
		location->numa_node = mx_device_number(device, "numa_node", SOCKET_ID_ANY);
	else
		describe_sub_function(location);
	find_iface(location);
	location->bonded = has_bond_partner(location, "", "");
	return true;
}

/* Any port of a hardware bond selects its one verbs device, so that the refusal names the bond. */
static bool
is_selected(const struct mx_devargs *args, const struct mx_location *location)
{
	if (args->ibdev[0] != '\0' && strcmp(args->ibdev, location->device->name) != 0)
		return false;
	if (location->bonded && has_bond_partner(location, args->pci, args->iface))
		return true;
	return (args->pci[0] == '\0' || strcmp(args->pci, location->pci) == 0) &&
	       (args->iface[0] == '\0' || port_of(location->device, args->iface) != 0);
}

bool
mx_has_port(const struct ibv_device *device, unsigned int port)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/ports/%u", device->ibdev_path, port);
	return access(path, F_OK) == 0;
}

int
mx_select_port(const char *name, unsigned int port, struct mx_location *location)
{
	const struct ibv_device *device = location->device;
	char path[PATH_MAX], layer[32];

	location->port = port;
	snprintf(path, sizeof(path), "infiniband/%s/ports/%u/link_layer", device->name, port);
	if (mx_device_text(device, path, "InfiniBand", layer, sizeof(layer)))
		return MX_FAIL(ENOTSUP, "%s: port %u is InfiniBand; set its link type to Ethernet",
			       name, port);
	if (!find_iface(location))
		return MX_FAIL(ENODEV,
			       "%s: %s has no network interface for port %u; check port=, and run "
			       "in the interface's network namespace",
			       name, device->name, port);
	return 0;
}

static int
select_port(const char *vdev, const struct mx_devargs *args, struct mx_location *location)
{
	if (args->iface[0] != '\0') {
		location->port = port_of(location->device, args->iface);
		rte_strlcpy(location->iface, args->iface, sizeof(location->iface));
		if (args->port != 0 && args->port != location->port)
			return MX_FAIL(EINVAL, "%s: %s is port %u, not %u; leave port= out", vdev,
				       args->iface, location->port, args->port);
		return 0;
	}
	return mx_select_port(vdev, args->port != 0 ? args->port : 1, location);
}

/* libibverbs passes over a device that sysfs shows but that has no node, as in a container. */
static int
check_nodes(const char *vdev)
{
	const char *sysfs = secure_getenv("SYSFS_PATH"); /* as libibverbs does */
	char path[PATH_MAX];
	const struct dirent *entry;
	int ret = 0;
	DIR *dir;

	snprintf(path, sizeof(path), "%s/class/infiniband_verbs", sysfs != NULL ? sysfs : "/sys");
	dir = opendir(path);
	if (dir == NULL)
		return 0;
	while (ret == 0 && (entry = readdir(dir)) != NULL) {
		snprintf(path, sizeof(path), "/dev/infiniband/%s", entry->d_name);
		if (strstr(entry->d_name, "uverbs") != NULL && stat(path, &(struct stat){0}) < 0)
			ret = MX_FAIL(ENODEV,
				      "%s: the kernel has a verbs device, but %s is missing; give "
				      "it to the container (docker: --device)",
				      vdev, path);
	}
	closedir(dir);
	return ret;
}

int
mx_discover(const char *vdev, const struct mx_devargs *args, struct ibv_device **devices,
	    struct mx_location *location)
{
	unsigned int matches = 0;
	char present[1024] = "";

	for (; devices != NULL && *devices != NULL; devices++) {
		struct mx_location candidate;
		size_t length = strlen(present);

		if (!describe(*devices, &candidate))
			continue;
		snprintf(present + length, sizeof(present) - length, "%spci=%s (ibdev=%s iface=%s)",
			 length > 0 ? ", " : "", candidate.pci, candidate.device->name,
			 candidate.iface);
		if (is_selected(args, &candidate)) {
			*location = candidate;
			matches++;
		}
	}
	if (present[0] == '\0' && check_nodes(vdev) < 0)
		return -ENODEV;
	if (present[0] == '\0')
		return MX_FAIL(ENODEV,
			       "%s: no ConnectX adapter found; load mlx5_ib or mlx4_ib, and "
			       "ib_uverbs, and expose "
			       "/dev/infiniband, or run under mlxsim",
			       vdev);
	if (matches != 1)
		return MX_FAIL(ENODEV, "%s: %s the devargs; choose one of %s", vdev,
			       matches == 0 ? "no adapter matches" : "several adapters match",
			       present);
	return select_port(vdev, args, location);
}

bool
mx_find_function(const char *name, const char *pci, struct ibv_device **devices,
		 struct mx_location *location)
{
	struct mx_devargs args = {0};

	rte_strlcpy(args.pci, pci != NULL ? pci : "", sizeof(args.pci));
	for (; devices != NULL && *devices != NULL; devices++)
		if (describe(*devices, location) &&
		    (pci != NULL ? is_selected(&args, location)
				 : strcmp(name, location->sub_function) == 0))
			return true;
	return false;
}

int
mx_discover_function(const char *name, const char *pci, struct ibv_device **devices,
		     struct mx_location *location)
{
	if (mx_find_function(name, pci, devices, location))
		return 0;
	return MX_FAIL(ENODEV,
		       "%s: it has no verbs device; leave it bound to the kernel's driver, load "
		       "mlx5_ib or mlx4_ib, and expose /dev/infiniband",
		       name);
}
