/* SPDX-License-Identifier: BSD-3-Clause */

/* A port's counters, under the names that Linux's Ethernet drivers give them. */

#ifndef MLXSIM_PRELOAD_NETDEV_STATISTICS_H
#define MLXSIM_PRELOAD_NETDEV_STATISTICS_H

#include <linux/types.h>
#include <stddef.h>

#include "setup/shared.h"

/* Fills in names of ETH_GSTRING_LEN bytes, and values; either may be NULL. Returns how many. */
unsigned int statistics_read(unsigned int end, char *names, __u64 *values);

#endif
