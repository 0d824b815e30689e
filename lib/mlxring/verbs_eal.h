/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MLXRING_VERBS_EAL_H
#define MLXRING_VERBS_EAL_H

#include <stdbool.h>

bool eal_is_running(void);

#endif
