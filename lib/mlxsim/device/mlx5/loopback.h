/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Frames that a function sends to itself.
 *
 * While the kernel has local loopback on, a unicast frame for one of the function's own addresses
 * turns around before the cable (wire.c), and passes the receive tables. A TIR drops such a frame
 * if it comes from the TIR's own transport domain, unless the TIR has the unicast bit of
 * self_lb_block. Despite its name, that bit admits the frame.
 *
 * ASSUMED: the frame turns around without a link too. Multicast never does here.
 */

#ifndef MLXSIM_DEVICE_MLX5_LOOPBACK_H
#define MLXSIM_DEVICE_MLX5_LOOPBACK_H

#include "device/core/object.h"

/* Whether the frame that is being received has come from the transport domain of this TIR. */
bool loopback_is_from_domain_of(const struct object *tir);

#endif
