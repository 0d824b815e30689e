/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Memory keys that a command creates, and the UMR WQEs that change them.
 *
 * The kernel's key covers the bus or a list of pages. A program's key covers a part of a umem.
 * Linux serves ibv_reg_mr() with a free key, which a UMR WQE then fills in. A key may also lead to
 * a part of one other key, as net_mlx5's keys for counters do.
 */

#ifndef MLXSIM_DEVICE_MLX5_MKEY_H
#define MLXSIM_DEVICE_MLX5_MKEY_H

#include "device/queue/gather.h"
#include "mailbox.h"

bool mkey_create(struct mailbox *mailbox);
bool mkey_execute_umr(struct sender *sender);

#endif
