/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PRIVILEGE_H
#define MX_PRIVILEGE_H

#include <linux/capability.h>
#include <stdbool.h>

/* False if the kernel will not say. */
bool mx_lacks_capability(int capability);

/* Whether the process is in any but the initial one, as in a rootless container. */
bool mx_in_user_namespace(void);

/* CAP_IPC_LOCK lifts the limit only in the initial user namespace. */
bool mx_locked_memory_is_limited(void);
/* That remedy, in words that suit the process. */
const char *mx_grant_ipc_lock(void);

#endif
