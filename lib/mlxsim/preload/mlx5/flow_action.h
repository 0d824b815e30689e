/* SPDX-License-Identifier: BSD-3-Clause */

/* The flow actions of verbs, behind which the kernel keeps a header modification or a reformat. */

#ifndef MLXSIM_PRELOAD_MLX5_FLOW_ACTION_H
#define MLXSIM_PRELOAD_MLX5_FLOW_ACTION_H

#include "device/core/object.h"

struct flow_action {
	struct object base;
	unsigned int action; /* ACTION_REWRITE, ACTION_REFORMAT or ACTION_DECAP */
	uint32_t id; /* in firmware; 0 for a decap */
};

#endif
