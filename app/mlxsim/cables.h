/* SPDX-License-Identifier: BSD-3-Clause */

/* The veths that stand for the adapters' ports and their cables. */

#ifndef MLXSIM_CABLES_H
#define MLXSIM_CABLES_H

#include "setup/config.h"

/* Creates the veths in the present namespace. Returns 0 or a negative errno. */
int cables_create(const struct config *config);

#endif
