/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A queue that the device has put in error is restarted by a later burst call on that queue. The
 * calling thread owns the queue and may use its pools, so no other thread has to be stopped.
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
/* Runs restart under the adapter's lock. Returns -EAGAIN at once if another thread holds it. */
int mx_try_restart(const struct mx_port *port, mx_restart_fn *restart, void *queue);
/*
 * Restarts a queue from a burst; a secondary asks the primary to do so, by a message with this
 * topic. Returns false if the adapter's lock is taken, the restart fails, or no new try is due yet.
 */
bool mx_retry_restart(struct mx_retry *retry, const struct mx_port *port, enum mx_topic topic,
		      uint16_t index, mx_restart_fn *restart, void *queue);

#endif
