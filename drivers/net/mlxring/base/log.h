/* SPDX-License-Identifier: BSD-3-Clause */

#ifndef MX_LOG_H
#define MX_LOG_H

#include <errno.h>
#include <stdbool.h>

#include <rte_log.h>

extern int mx_logtype;

#define MX_LOG(level, format, ...) \
	rte_log(RTE_LOG_##level, mx_logtype, "net_mlxring: " format "\n", ##__VA_ARGS__)

/* Logs one error line, which gives the cause and then the remedy, and yields -error. */
#define MX_FAIL(error, ...) (mx_log_failure(-(error), __VA_ARGS__), -(error))
void mx_log_failure(int result, const char *format, ...) __rte_cold __rte_format_printf(2, 3);

/* Whether a probe has failed on a device or a set-up that another driver might serve. */
static inline bool
mx_is_refusal(int result)
{
	return result == -ENOTSUP || result == -ENODEV;
}

struct mx_held_line {
	char text[512];
};

/* Until a call with NULL, the thread's first refusal goes into *line instead of the log. */
void mx_hold_refusal(struct mx_held_line *line);

/*
 * Logs that a verbs call failed with errno, adds the remedy where errno suggests one, and returns
 * the negative errno. The message completes "cannot ...".
 */
int mx_verbs_failed(const char *device, const char *format, ...) __rte_format_printf(2, 3);

/* mx_verbs_failed() for a registration of memory. */
int mx_pin_failed(const char *device, size_t size, const char *what);

/* Limits one kind of message to one line every few seconds. Times are in timer cycles. */
struct mx_log_limit {
	uint64_t quiet_until;
	uint32_t unreported;
};

/* Logs an error, or only counts it if another was logged recently with the same limit. */
void mx_report(struct mx_log_limit *limit, const char *format, ...) __rte_cold
	__rte_format_printf(2, 3);

/* For a series of steps that goes on after a failure, and returns the first error. */
static inline int
mx_first_error(int earlier, int later)
{
	return earlier < 0 ? earlier : later;
}

#endif
