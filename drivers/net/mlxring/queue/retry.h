/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue that the device has put in error is reset by a later burst call. That thread owns the
 * queue and may use its pools, so nothing else has to be stopped.
 */

#ifndef MX_QUEUE_RETRY_H
#define MX_QUEUE_RETRY_H

#include "base/ipc.h"
#include "device/port.h"

struct mx_retry {
	struct mx_log_limit log;
	uint64_t not_before; /* in timer cycles */
	uint32_t failed_attempts;
};

/* Restarts a queue in the primary process, under the adapter's lock. */
typedef int mx_restart_fn(void *queue);

void mx_report_syndrome(struct mx_retry *retry, const char *queue, unsigned int syndrome);
/* Runs restart under the lock. Returns -EAGAIN, and does not wait, while the adapter is busy. */
int mx_try_restart(const struct mx_port *port, mx_restart_fn *restart, void *queue);
/*
 * For a burst. Restarts a queue, in a secondary by sending the primary a request with this topic.
 * Returns false while the adapter is busy or refuses.
 */
bool mx_retry(struct mx_retry *retry, const struct mx_port *port, enum mx_topic topic,
	      uint16_t index, mx_restart_fn *restart, void *queue);

#endif
