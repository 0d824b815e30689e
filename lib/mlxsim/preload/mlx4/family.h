/* SPDX-License-Identifier: BSD-3-Clause */

/* The imitation of Linux's mlx4_ib. */

#ifndef MLXSIM_PRELOAD_MLX4_FAMILY_H
#define MLXSIM_PRELOAD_MLX4_FAMILY_H

#include "preload/uverbs/uverbs.h"

extern const struct ib_family mlx4_ib;

#endif
