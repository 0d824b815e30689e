/* SPDX-License-Identifier: BSD-3-Clause */

/* Files in the sysfs folder of a verbs device's PCI function. */

#ifndef MX_BASE_SYSFS_H
#define MX_BASE_SYSFS_H

#include <stdbool.h>

#include <infiniband/verbs.h>

/* Reads the rest of the file's first line that starts with prefix. */
bool mx_device_text(const struct ibv_device *device, const char *name, const char *prefix,
		    char *value, size_t size);
int mx_device_number(const struct ibv_device *device, const char *name, int absent);

#endif
