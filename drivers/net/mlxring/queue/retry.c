/* SPDX-License-Identifier: BSD-3-Clause */

/* Restarts a failed Rx or Tx queue from a burst, and backs off while the restart fails. */

#include <errno.h>

#include <rte_cycles.h>

#include "cq.h"
#include "retry.h"

/* The wait after a failed restart is 1 ms, and doubles each time up to 2 ^ this many ms. */
#define LOG_LONGEST_WAIT_MS 12u

static const char *
syndrome_name(unsigned int syndrome)
{
	switch (syndrome) {
	case MX_SYNDROME_LOCAL_LENGTH:
		return "a length error";
	case MX_SYNDROME_LOCAL_OPERATION:
		return "a malformed descriptor";
	case MX_SYNDROME_LOCAL_PROTECTION:
		return "a buffer outside registered memory";
	case MX_SYNDROME_FLUSH:
		return "a flush by the adapter";
	default:
		return "an error";
	}
}

void
mx_report_syndrome(struct mx_retry *retry, const char *queue, unsigned int syndrome)
{
	mx_report(&retry->log, "%s stopped on %s (syndrome %#x); restarting it", queue,
		  syndrome_name(syndrome), syndrome);
}

int
mx_try_restart(const struct mx_port *port, mx_restart_fn *restart, void *queue)
{
	int ret;

	if (pthread_mutex_trylock(&port->adapter->lock) != 0)
		return -EAGAIN;
	ret = mx_adapter_is_gone(port->adapter) ? -EIO : restart(queue);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

bool
mx_retry_restart(struct mx_retry *retry, const struct mx_port *port, enum mx_topic topic,
		 uint16_t index, mx_restart_fn *restart, void *queue)
{
	struct mx_message request = {
		.topic = topic, .port_id = port->data->port_id, .index = index};
	int ret;

	if (rte_get_timer_cycles() < retry->not_before)
		return false;
	ret = mx_is_primary() ? mx_try_restart(port, restart, queue)
			      : mx_ipc_ask_once(&request, NULL);
	if (ret == 0)
		retry->failed_attempts = 0;
	if (ret == 0 || ret == -EAGAIN)
		return ret == 0;
	retry->not_before =
		rte_get_timer_cycles() + (rte_get_timer_hz() / MS_PER_S << retry->failed_attempts);
	retry->failed_attempts += retry->failed_attempts < LOG_LONGEST_WAIT_MS;
	return false;
}
