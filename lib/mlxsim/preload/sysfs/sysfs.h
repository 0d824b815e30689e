/* SPDX-License-Identifier: BSD-3-Clause */

/* The folder that libibverbs and DPDK read in place of /sys. */

#ifndef MLXSIM_PRELOAD_SYSFS_SYSFS_H
#define MLXSIM_PRELOAD_SYSFS_SYSFS_H

#include "setup/config.h"

#define SYSFS_PCI_FOLDER "bus/pci/devices"
#define SYSFS_AUXILIARY_FOLDER "bus/auxiliary/devices"

/* Fills an empty folder. Returns 0 or a negative errno. */
int sysfs_populate(const char *root, const struct config *config);
void sysfs_remove(const char *root);

/* In a program under the launcher: names the folder, from which an adapter can then be removed. */
void sysfs_attach(const char *root);
void sysfs_remove_adapter(const struct config *config, unsigned int index);
/*
 * For a path in the real /sys's list of auxiliary devices, writes the same place in the attached
 * folder to the buffer, and returns that. Any other path is returned as it is.
 */
const char *sysfs_redirect(const char *path, char buffer[2 * PATH_MAX]);

#endif
