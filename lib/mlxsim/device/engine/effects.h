/* SPDX-License-Identifier: BSD-3-Clause */

/* The effects of faults on queues and on whole adapters. All need the model's lock. */

#ifndef MLXSIM_DEVICE_ENGINE_EFFECTS_H
#define MLXSIM_DEVICE_ENGINE_EFFECTS_H

#include "device/core/sim.h"

void faults_begin_pass(struct nic *nic);
/* Gives the faults that have struck their effect. No pass may be under way. */
void faults_apply(struct nic *nic);
/* Removes every fault, and ends the stalls, delays and flaps that are under way. */
void faults_clear(void);

#endif
