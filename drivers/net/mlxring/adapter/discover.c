/* SPDX-License-Identifier: BSD-3-Clause */

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <rte_string_fns.h>

#include "discover.h"
#include "family.h"
#include "log.h"

static const struct mx_family *const families[] = {&mx4_family, &mx5_family};

/* Reads the rest of the first line that starts with prefix, in a file of the PCI function. */
static bool
read_attribute(const struct ibv_device *device, const char *name, const char *prefix, char *value,
	       size_t size)
{
	char text[PATH_MAX];
	bool found = false;
	FILE *file;

	snprintf(text, sizeof(text), "%s/device/%s", device->ibdev_path, name);
	file = fopen(text, "re");
	if (file == NULL)
		return false;
	while (!found && fgets(text, sizeof(text), file) != NULL) {
		text[strcspn(text, "\n")] = '\0';
		found = strncmp(text, prefix, strlen(prefix)) == 0;
	}
	if (found)
		rte_strlcpy(value, text + strlen(prefix), size);
	fclose(file);
	return found;
}

static int
read_number(const struct ibv_device *device, const char *name, int absent)
{
	char value[32];

	if (!read_attribute(device, name, "", value, sizeof(value)))
		return absent;
	return strtol(value, NULL, 0);
}

/* Returns the port that an interface of this device stands for, or 0. */
static unsigned int
port_of(const struct ibv_device *device, const char *iface)
{
	char name[NAME_MAX + 32], role[32];

	/* In switchdev mode representors are listed here too. Only an uplink is named "pN". */
	snprintf(name, sizeof(name), "net/%s/phys_port_name", iface);
	if (read_attribute(device, name, "", role, sizeof(role)) && strstr(role, "pf") != NULL)
		return 0;
	snprintf(name, sizeof(name), "net/%s/dev_port", iface);
	return read_number(device, name, -1) + 1;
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

/* Returns false for a device that this driver does not serve. */
static bool
describe(struct ibv_device *device, struct mx_location *location)
{
	*location = (struct mx_location){.device = device, .port = 1};
	for (size_t i = 0; i < RTE_DIM(families); i++)
		if (families[i]->serves(device))
			location->family = families[i];
	if (location->family == NULL)
		return false;
	read_attribute(device, "uevent", "PCI_SLOT_NAME=", location->pci, sizeof(location->pci));
	location->numa_node = read_number(device, "numa_node", SOCKET_ID_ANY);
	find_iface(location);
	return true;
}

static bool
is_selected(const struct mx_devargs *args, const struct mx_location *location)
{
	return (args->pci[0] == '\0' || strcmp(args->pci, location->pci) == 0) &&
	       (args->ibdev[0] == '\0' || strcmp(args->ibdev, location->device->name) == 0) &&
	       (args->iface[0] == '\0' || port_of(location->device, args->iface) != 0);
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
	if (args->port != 0)
		location->port = args->port;
	if (!find_iface(location))
		return MX_FAIL(ENODEV,
			       "%s: %s has no network interface for port %u; check port=, and run "
			       "in the interface's network namespace",
			       vdev, location->device->name, location->port);
	return 0;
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
