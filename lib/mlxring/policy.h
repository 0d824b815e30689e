/* SPDX-License-Identifier: BSD-3-Clause */

/* Which kinds of memory a request may get, and in which order. */

#ifndef MLXRING_POLICY_H
#define MLXRING_POLICY_H

#include "mlxring.h"

#define MAX_CHOICES 4

/* Checks a configuration, and fills in its defaults from the environment. Logs what is wrong. */
int policy_resolve(struct mlxring_heap_config *config);

/* Returns the number of choices. */
unsigned int policy_choices(const struct mlxring_heap_config *config, enum mlxring_kind kind,
			    enum mlxring_memory choices[MAX_CHOICES]);

#endif
