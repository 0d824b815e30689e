/* SPDX-License-Identifier: BSD-3-Clause */

/* The families of adapters. Nothing else outside mlx4/ and mlx5/ names either. */

#ifndef MX_ETHDEV_FAMILIES_H
#define MX_ETHDEV_FAMILIES_H

#include "device/ops.h"
#include "rx/ops.h"
#include "steering/ops.h"
#include "tx/ops.h"

struct mx_family {
	const struct mx_device_ops *device;
	const struct mx_rx_ops *rx;
	const struct mx_tx_ops *tx;
	const struct mx_steering_ops *steering;
};

extern const struct mx_family mx_families[MX_FAMILIES];

#endif
