/* SPDX-License-Identifier: BSD-3-Clause */

/* The modes into which Linux puts a physical function: switchdev, and a hardware bond. */

#ifndef MLXSIM_DEVICE_MLX5_ESWITCH_H
#define MLXSIM_DEVICE_MLX5_ESWITCH_H

#include "mailbox.h"

bool eswitch_query_lag(struct mailbox *mailbox);
/* The port by which an SQ's frames leave, or WIRE_NO_PORT. */
unsigned int eswitch_exit(const struct object *sq);

#endif
