/* SPDX-License-Identifier: BSD-3-Clause */

/* The imitation of Linux's mlx5_ib. */

#ifndef MLXSIM_PRELOAD_MLX5_FAMILY_H
#define MLXSIM_PRELOAD_MLX5_FAMILY_H

#include "preload/uverbs/uverbs.h"

extern const struct ib_family mlx5_ib;

#endif
