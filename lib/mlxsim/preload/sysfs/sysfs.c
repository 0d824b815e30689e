/* SPDX-License-Identifier: BSD-3-Clause */

#include "sysfs.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <rdma/ib_user_verbs.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBSYSTEM 0x0007

/* The folder that is being filled. The struct keeps the first error, so that callers check once. */
struct tree {
	int root;
	char folder[128];
	int error;
};

static void enter(struct tree *tree, const char *format, ...) PRINTF(2);
static void put(struct tree *tree, const char *name, const char *format, ...) PRINTF(3);

static void
note(struct tree *tree, int result)
{
	if (result < 0 && errno != EEXIST && tree->error == 0)
		tree->error = -errno;
}

/* Moves to a folder, making it and its parents. */
static void
enter(struct tree *tree, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(tree->folder, sizeof(tree->folder), format, args);
	va_end(args);
	for (char *at = strchr(tree->folder, '/'); at != NULL; at = strchr(at + 1, '/')) {
		*at = '\0';
		note(tree, mkdirat(tree->root, tree->folder, 0755));
		*at = '/';
	}
	note(tree, mkdirat(tree->root, tree->folder, 0755));
}

static void
put(struct tree *tree, const char *name, const char *format, ...)
{
	char path[PATH_MAX];
	va_list args;
	int fd;

	snprintf(path, sizeof(path), "%s/%s", tree->folder, name);
	fd = openat(tree->root, path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0644);
	note(tree, fd);
	if (fd < 0)
		return;
	va_start(args, format);
	note(tree, vdprintf(fd, format, args));
	va_end(args);
	close(fd);
}

/* Makes a relative link. The target is a path from the root of the tree. */
static void
link_to(struct tree *tree, const char *name, const char *target)
{
	char path[PATH_MAX];
	char relative[PATH_MAX];
	size_t used = 0;

	for (const char *at = tree->folder; at != NULL; at = strchr(at + 1, '/'))
		used += snprintf(relative + used, sizeof(relative) - used, "../");
	snprintf(relative + used, sizeof(relative) - used, "%s", target);
	snprintf(path, sizeof(path), "%s/%s", tree->folder, name);
	note(tree, symlinkat(relative, tree->root, path));
}

/*
 * The subclass of a PCI network controller: Ethernet, InfiniBand, or "other". ASSUMED: a ConnectX-3
 * whose ports can be of either kind is "other".
 */
static unsigned int
pci_subclass(const struct nic_config *nic)
{
	if (nic->ib_ports == 0)
		return 0x00;
	return nic->model->family == FAMILY_MLX5 ? 0x07 : 0x80;
}

static void
put_modalias(struct tree *tree, const struct nic_config *nic)
{
	put(tree, "modalias", "pci:v%08Xd%08Xsv%08Xsd%08Xbc02sc%02Xi00\n", PCI_VENDOR_MELLANOX,
	    nic->pci_device, PCI_VENDOR_MELLANOX, SUBSYSTEM, pci_subclass(nic));
}

static void
add_pci_function(struct tree *tree, const char *pci, const struct nic_config *nic)
{
	const struct nic_model *model = nic->model;
	const unsigned int vendor = PCI_VENDOR_MELLANOX;
	const unsigned int bars = 6;
	char driver[64];

	snprintf(driver, sizeof(driver), "bus/pci/drivers/%s_core", model->prefix);
	enter(tree, "%s", driver);
	enter(tree, "%s", pci);
	link_to(tree, "driver", driver);
	put(tree, "vendor", "0x%04x\n", vendor);
	put(tree, "device", "0x%04x\n", nic->pci_device);
	put(tree, "subsystem_vendor", "0x%04x\n", vendor);
	put(tree, "subsystem_device", "0x%04x\n", SUBSYSTEM);
	put(tree, "class", "0x02%02x00\n", pci_subclass(nic));
	put(tree, "numa_node", "0\n");
	put_modalias(tree, nic);
	put(tree, "uevent", "DRIVER=%s_core\nPCI_SLOT_NAME=%s\n", model->prefix,
	    strrchr(pci, '/') + 1);
	for (unsigned int i = 0; i < bars; i++)
		put(tree, "resource", "0x0 0x0 0x0\n");
}

/* The virtual function appears as if passed to a guest, so no scan of the PCI bus finds it. */
static void
add_virtual_function(struct tree *tree, const char *pci, unsigned int index,
		     const struct nic_config *nic)
{
	char function[32];

	snprintf(function, sizeof(function), "devices/0000:5e:01.%u", index);
	enter(tree, "%s", function);
	put(tree, "device", "0x%04x\n", nic->model->vf_pci_device);
	link_to(tree, "physfn", pci);
	enter(tree, "%s", pci);
	link_to(tree, "virtfn0", function);
}

/* An auxiliary device, below its PCI function. It has no PCI name, ids or NUMA node of its own. */
static void
add_subfunction(struct tree *tree, const char *device, const struct nic_config *nic)
{
	static const char driver[] = "bus/auxiliary/drivers/mlx5_core.sf";

	enter(tree, "%s", driver);
	enter(tree, "%s", device);
	link_to(tree, "driver", driver);
	link_to(tree, "subsystem", "bus/auxiliary");
	put(tree, "sfnum", "%u\n", nic->rdma_owner);
	put(tree, "uevent", "DRIVER=mlx5_core.sf\nMODALIAS=auxiliary:mlx5_core.sf\n");
	/*
	 * Linux has no PCI alias here. But without RDMA netlink, libibverbs chooses libmlx5 only by
	 * one.
	 */
	put_modalias(tree, nic);
	enter(tree, SYSFS_AUXILIARY_FOLDER);
	link_to(tree, strrchr(device, '/') + 1, device);
}

/* The bond is named after the adapter that has its RDMA device. */
static void
join_bond(struct tree *tree, const char *member, const char *name, unsigned int owner, bool first)
{
	char bond[32];

	snprintf(bond, sizeof(bond), "class/net/bond%u", owner);
	enter(tree, "%s/bonding", bond);
	put(tree, "slaves", first ? "%s" : " %s", name);
	enter(tree, "%s", member);
	link_to(tree, "master", bond);
}

static void
add_netdev(struct tree *tree, const char *device, struct port_config port,
	   const struct nic_config *nic)
{
	char name[NETDEV_NAME_SIZE];
	char folder[sizeof(tree->folder)];

	port_netdev(port, NIC_NETDEV_PREFIX, name);
	snprintf(folder, sizeof(folder), "%s/net/%s", device, name);
	enter(tree, "%s", folder);
	put(tree, "dev_port", "%u\n", port.number - 1);
	link_to(tree, "device", device);
	/*
	 * mlx5e_devlink_port_register() gives a physical function these two files, in switchdev
	 * mode or not.
	 */
	if (nic->model->family == FAMILY_MLX5 && nic_is_pf(nic)) {
		put(tree, "phys_port_name", "p%u\n", port.nic);
		put(tree, "phys_switch_id", "%016" PRIx64 "\n", htobe64(nic_guid(nic->rdma_owner)));
	}
	if (nic->bond)
		join_bond(tree, folder, name, nic->rdma_owner,
			  port.nic == nic->rdma_owner && port.number == 1);
	enter(tree, "class/net");
	link_to(tree, name, folder);
}

static void
add_rdma_device(struct tree *tree, const char *device, unsigned int index,
		const struct nic_config *nic)
{
	const struct nic_model *model = nic->model;
	const uint64_t guid = nic_guid(index);
	char folder[sizeof(tree->folder)];

	snprintf(folder, sizeof(folder), "%s/infiniband/%s", device, nic->rdma_name);
	enter(tree, "%s", folder);
	link_to(tree, "device", device);
	put(tree, "node_type", "1: CA\n");
	put(tree, "board_id", "%s\n", model->board_id);
	put(tree, "fw_ver", "%u.%u.%04u\n", model->firmware[0], model->firmware[1],
	    model->firmware[2]);
	for (int shift = 48; shift >= 0; shift -= 16)
		put(tree, "node_guid", "%04x%c", (uint16_t)(guid >> shift), shift > 0 ? ':' : '\n');
	for (unsigned int port = 1; port <= nic_verbs_ports(nic); port++) {
		enter(tree, "%s/ports/%u", folder, port);
		put(tree, "link_layer", "%s\n",
		    nic_port_is_ib(nic, port) ? "InfiniBand" : "Ethernet");
	}
	enter(tree, "class/infiniband");
	link_to(tree, nic->rdma_name, folder);

	enter(tree, "class/infiniband_verbs/uverbs%u", index);
	link_to(tree, "device", device);
	put(tree, "ibdev", "%s\n", nic->rdma_name);
	put(tree, "dev", "%u:%u\n", NODE_MAJOR, index);
	put(tree, "abi_version", "%u\n", model->uverbs_abi);
}

static void
add_adapter(struct tree *tree, unsigned int index, const struct nic_config *nic)
{
	char device[72];
	const int used =
		snprintf(device, sizeof(device), SYSFS_PCI_FOLDER "/" NIC_PCI_FORMAT, index);

	add_pci_function(tree, device, nic);
	if (!nic->vf)
		put(tree, "sriov_numvfs", "%u\n", nic->sriov);
	if (nic->sriov)
		add_virtual_function(tree, device, index, nic);
	if (nic->sf) {
		snprintf(device + used, sizeof(device) - used, "/" NIC_SF_FORMAT, index);
		add_subfunction(tree, device, nic);
	}
	for (unsigned int port = 1; port <= nic->port_count; port++)
		if (!nic_port_is_ib(nic, port))
			add_netdev(tree, device, (struct port_config){index, port}, nic);
	if (nic->rdma_owner == index)
		add_rdma_device(tree, device, index, nic);
}

int
sysfs_populate(const char *root, const struct config *config)
{
	struct tree tree = {.root = open(root, O_DIRECTORY | O_CLOEXEC)};
	mode_t mask;

	if (tree.root < 0)
		return -errno;
	/* Like /sys, the tree stays readable for a command that changes its user. */
	mask = umask(0);
	note(&tree, fchmod(tree.root, 0755));
	enter(&tree, "class/infiniband_verbs");
	put(&tree, "abi_version", "%u\n", IB_USER_VERBS_ABI_VERSION);
	for (unsigned int i = 0; i < config->nic_count; i++)
		add_adapter(&tree, i, &config->nics[i]);
	umask(mask);
	close(tree.root);
	return tree.error;
}

static int
remove_entry(const char *path, const struct stat *status, int type, struct FTW *position)
{
	(void)status;
	(void)type;
	(void)position;
	return remove(path);
}

void
sysfs_remove(const char *root)
{
	nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static char attached_root[PATH_MAX];

void
sysfs_attach(const char *root)
{
	snprintf(attached_root, sizeof(attached_root), "%s", root);
}

const char *
sysfs_redirect(const char *path, char buffer[2 * PATH_MAX])
{
	static const char real[] = "/sys/" SYSFS_AUXILIARY_FOLDER;
	const size_t length = strlen(real);

	if (*attached_root == '\0' || path == NULL || strncmp(path, real, length) != 0 ||
	    (path[length] != '\0' && path[length] != '/') || strlen(path) >= PATH_MAX)
		return path;
	snprintf(buffer, 2 * (size_t)PATH_MAX, "%s%s", attached_root, path + strlen("/sys"));
	return buffer;
}

static void remove_below(const char *format, ...) PRINTF(1);

static void
remove_below(const char *format, ...)
{
	char path[2 * PATH_MAX];
	const int used = snprintf(path, sizeof(path), "%s/", attached_root);
	va_list args;

	va_start(args, format);
	vsnprintf(path + used, sizeof(path) - used, format, args);
	va_end(args);
	sysfs_remove(path);
}

void
sysfs_remove_adapter(const struct config *config, unsigned int index)
{
	const struct nic_config *nic = &config->nics[index];
	char name[NETDEV_NAME_SIZE];

	remove_below("class/infiniband_verbs/uverbs%u", index);
	if (nic->rdma_owner == index)
		remove_below("class/infiniband/%s", nic->rdma_name);
	remove_below(SYSFS_AUXILIARY_FOLDER "/" NIC_SF_FORMAT, index);
	for (unsigned int port = 1; port <= nic->port_count; port++) {
		port_netdev((struct port_config){index, port}, NIC_NETDEV_PREFIX, name);
		remove_below("class/net/%s", name);
	}
	remove_below(SYSFS_PCI_FOLDER "/" NIC_PCI_FORMAT, index);
}
