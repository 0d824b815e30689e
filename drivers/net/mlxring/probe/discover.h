/* SPDX-License-Identifier: BSD-3-Clause */

/* Finds the adapter port that devargs select, through libibverbs and sysfs. */

#ifndef MX_DISCOVER_H
#define MX_DISCOVER_H

#include "device/adapter.h"

/* devices is a list from ibv_get_device_list(), or NULL if there is none. */
int mx_discover(const char *vdev, const struct mx_devargs *args, struct ibv_device **devices,
		struct mx_location *location);

#endif
