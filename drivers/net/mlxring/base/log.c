/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include <rte_cycles.h>
#include <rte_errno.h>
#include <rte_string_fns.h>

#include "log.h"
#include "privilege.h"

#define QUIET_S 10

RTE_LOG_REGISTER(mx_logtype, pmd.net.mlxring, NOTICE);

static _Thread_local struct mx_held_line *held;

void
mx_hold_refusal(struct mx_held_line *line)
{
	if (line != NULL)
		line->text[0] = '\0';
	held = line;
}

void
mx_log_failure(int result, const char *format, ...)
{
	char *text;
	va_list args;

	va_start(args, format);
	if (vasprintf(&text, format, args) < 0)
		text = NULL;
	va_end(args);
	if (text != NULL && held != NULL && held->text[0] == '\0' && mx_is_refusal(result))
		rte_strlcpy(held->text, text, sizeof(held->text));
	else
		MX_LOG(ERR, "%s", text != NULL ? text : format);
	free(text);
}

static void
write_remedy(int error, char *text, size_t size)
{
	const bool privileged = !mx_lacks_capability(CAP_NET_RAW);

	text[0] = '\0';
	/* The kernel answers EPERM to a locked-memory limit of 0 too. */
	if ((error == ENOMEM || (error == EPERM && privileged)) && mx_locked_memory_is_limited())
		snprintf(text, size, "; raise the locked-memory limit (ulimit -l) or %s",
			 mx_grant_ipc_lock());
	else if (error == EPERM && !privileged)
		snprintf(text, size, "; run as root or with CAP_NET_RAW");
	else if (error == EPERM && mx_in_user_namespace())
		snprintf(text, size, "; run outside this user namespace");
	else if (error == EACCES)
		snprintf(text, size,
			 "; give this user read and write access to /dev/infiniband/uverbs*");
}

int
mx_verbs_failed(const char *device, const char *format, ...)
{
	int error = errno > 0 ? errno : EIO;
	char action[160], remedy[128];
	va_list args;

	va_start(args, format);
	vsnprintf(action, sizeof(action), format, args);
	va_end(args);
	write_remedy(error, remedy, sizeof(remedy));
	return MX_FAIL(error, "%s: cannot %s: %s%s", device, action, rte_strerror(error), remedy);
}

int
mx_pin_failed(const char *device, size_t size, const char *what)
{
	/* With fork protection on, rdma-core's clean-up overwrites the kernel's errno. */
	if (mx_locked_memory_is_limited())
		errno = ENOMEM;
	return mx_verbs_failed(device, "register %zu KiB for %s", size / 1024, what);
}

void
mx_report(struct mx_log_limit *limit, const char *format, ...)
{
	const uint64_t now = rte_get_timer_cycles();
	char text[224];
	va_list args;

	if (now < limit->quiet_until) {
		limit->unreported++;
		return;
	}
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (limit->unreported == 0)
		MX_LOG(ERR, "%s", text);
	else
		MX_LOG(ERR, "%s (%u more failures since the last report)", text, limit->unreported);
	limit->unreported = 0;
	limit->quiet_until = now + QUIET_S * rte_get_timer_hz();
}
