/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The "dump and fill" key, which ibv_alloc_null_mr() hands out. It serves every PD and covers every
 * address. What the device writes through it is lost, and what it reads is 0.
 *
 * ASSUMED: adapters have the key from ConnectX-5 on. Its value is the model's own.
 */

#ifndef MLXSIM_DEVICE_MLX5_NULL_KEY_H
#define MLXSIM_DEVICE_MLX5_NULL_KEY_H

#include "mailbox.h"

void null_key_caps(uint8_t *page, const struct nic_config *config);
bool query_special_contexts(struct mailbox *mailbox);

#endif
