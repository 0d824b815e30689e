/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>

#include <rte_errno.h>

#include "adapter/privilege.h"
#include "log.h"

RTE_LOG_REGISTER(mx_logtype, pmd.net.mlxring, NOTICE);

static const char *
remedy(int error)
{
	/* The kernel answers EPERM to a locked-memory limit of 0 too. */
	if (error == EPERM && !mx_lacks_capability(CAP_NET_RAW) && mx_locked_memory_is_limited())
		error = ENOMEM;
	if (error == EPERM)
		return "; run as root or with CAP_NET_RAW";
	if (error == EACCES)
		return "; give this user read and write access to /dev/infiniband/uverbs*";
	if (error == ENOMEM && mx_locked_memory_is_limited())
		return "; raise the locked-memory limit (ulimit -l) or grant CAP_IPC_LOCK";
	return "";
}

int
mx_verbs_failed(const char *device, const char *format, ...)
{
	int error = errno > 0 ? errno : EIO;
	char action[160];
	va_list args;

	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	return MX_FAIL(error, "%s: cannot %s: %s%s", device, action, rte_strerror(error),
		       remedy(error));
}

int
mx_pin_failed(const char *device, size_t size, const char *what)
{
	/* With fork protection on, rdma-core's clean-up overwrites the kernel's errno. */
	if (mx_locked_memory_is_limited())
		errno = ENOMEM;
	return mx_verbs_failed(device, "register %zu KiB for %s", size / 1024, what);
}
