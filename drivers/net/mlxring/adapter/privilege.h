/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PRIVILEGE_H
#define MX_PRIVILEGE_H

#include <linux/capability.h>
#include <stdbool.h>

/* False if the kernel will not say. */
bool mx_lacks_capability(int capability);

bool mx_locked_memory_is_limited(void);

#endif
