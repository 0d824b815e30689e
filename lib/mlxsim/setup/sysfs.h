/* SPDX-License-Identifier: BSD-3-Clause */

/* The folder that libibverbs and DPDK read in place of /sys. */

#ifndef MLXSIM_SYSFS_H
#define MLXSIM_SYSFS_H

#include "config.h"

#define SYSFS_PCI_FOLDER "bus/pci/devices"

/* Fills an empty folder. Returns 0 or a negative errno. */
int sysfs_populate(const char *root, const struct config *config);
void sysfs_remove(const char *root);
void sysfs_remove_adapter(const char *root, const struct config *config, unsigned int index);

#endif
