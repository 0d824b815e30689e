/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx5 device, as a front end starts it. */

#ifndef MLXSIM_DEVICE_MLX5_FAMILY_H
#define MLXSIM_DEVICE_MLX5_FAMILY_H

#include "device/core/sim.h"

extern const struct family mlx5_family;

#endif
