/* SPDX-License-Identifier: BSD-3-Clause */

#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "privilege.h"

/* Linux's PROC_USER_INIT_INO: the inode of the initial user namespace. */
#define INITIAL_USER_NAMESPACE 0xeffffffdu

bool
mx_in_user_namespace(void)
{
	struct stat status;

	return stat("/proc/self/ns/user", &status) == 0 && status.st_ino != INITIAL_USER_NAMESPACE;
}

bool
mx_lacks_capability(int capability)
{
	struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {0};

	return syscall(SYS_capget, &header, sets) == 0 &&
	       (sets[CAP_TO_INDEX(capability)].effective & CAP_TO_MASK(capability)) == 0;
}

bool
mx_locked_memory_is_limited(void)
{
	struct rlimit locked;

	return getrlimit(RLIMIT_MEMLOCK, &locked) == 0 && locked.rlim_cur != RLIM_INFINITY &&
	       (mx_lacks_capability(CAP_IPC_LOCK) || mx_in_user_namespace());
}

const char *
mx_grant_ipc_lock(void)
{
	return mx_in_user_namespace() ? "grant CAP_IPC_LOCK outside this user namespace"
				      : "grant CAP_IPC_LOCK";
}
