/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A port has a number from 1 in its adapter. As the end of a cable, it has an index in the table of
 * all ports.
 */

#ifndef MLXSIM_DEVICE_WIRE_ENDS_H
#define MLXSIM_DEVICE_WIRE_ENDS_H

#include "device/core/sim.h"

static inline unsigned int
wire_end(const struct nic *nic, unsigned int port)
{
	return nic->config->first_port + port - 1;
}

static inline unsigned int
wire_far_end(unsigned int end)
{
	return sim.config.wire == WIRE_PAIR ? end ^ 1 : end;
}

#endif
