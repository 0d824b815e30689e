/* SPDX-License-Identifier: BSD-3-Clause */

/* The mlx4 device, as a front end starts it. */

#ifndef MLXSIM_DEVICE_MLX4_FAMILY_H
#define MLXSIM_DEVICE_MLX4_FAMILY_H

#include "device/core/sim.h"

extern const struct family mlx4_family;

#endif
