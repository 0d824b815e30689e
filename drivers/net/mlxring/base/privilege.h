/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_PRIVILEGE_H
#define MX_PRIVILEGE_H

#include <linux/capability.h>
#include <stdbool.h>

/* False if the kernel will not say. */
bool mx_lacks_capability(int capability);

/* Whether the process is outside the initial user namespace, as in a rootless container. */
bool mx_in_user_namespace(void);

/* CAP_IPC_LOCK lifts RLIMIT_MEMLOCK only in the initial user namespace. */
bool mx_locked_memory_is_limited(void);
/* The advice to grant CAP_IPC_LOCK, for a log line. It differs inside a user namespace. */
const char *mx_grant_ipc_lock(void);

#endif
