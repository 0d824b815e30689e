/* SPDX-License-Identifier: BSD-3-Clause */

/* How often a failed queue is reported and retried, in either direction and any process. */

#include <errno.h>
#include <stdarg.h>

#include <rte_cycles.h>

#include "log.h"
#include "multiprocess/ipc.h"

#define QUIET_S 10
/* After a refused reset the next waits 1 ms, then twice as long each time, up to 2 ^ this. */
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

void
mx_report_syndrome(struct mx_trouble *trouble, const char *queue, unsigned int syndrome)
{
	mx_report(&trouble->log, "%s stopped on %s (syndrome %#x); restarting it", queue,
		  syndrome_name(syndrome), syndrome);
}

/* It allocates nothing from EAL, so that it can run on the thread that answers secondaries. */
int
mx_restart_queue(uint16_t port_id, bool rx, uint16_t index)
{
	struct mx_port *port = mx_port_of(&rte_eth_devices[port_id]);
	const struct rte_eth_dev_data *data = port->data;
	void *queue = NULL;
	int ret = -EIO;

	if (pthread_mutex_trylock(&port->adapter->lock) != 0)
		return -EAGAIN;
	if (index < (rx ? data->nb_rx_queues : data->nb_tx_queues))
		queue = (rx ? data->rx_queues : data->tx_queues)[index];
	if (queue != NULL && !mx_adapter_is_gone(port->adapter))
		ret = rx ? mx_rxq_restart(port, queue) : mx_txq_restart(port, queue);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

bool
mx_queue_retry(struct mx_trouble *trouble, uint16_t port_id, bool rx, uint16_t index)
{
	int ret;

	if (rte_get_timer_cycles() < trouble->retry_at)
		return false;
	ret = (mx_is_primary() ? mx_restart_queue : mx_secondary_restart)(port_id, rx, index);
	if (ret == 0)
		trouble->failed_attempts = 0;
	if (ret == 0 || ret == -EAGAIN)
		return ret == 0;
	trouble->retry_at = rte_get_timer_cycles() +
			    (rte_get_timer_hz() / MS_PER_S << trouble->failed_attempts);
	trouble->failed_attempts += trouble->failed_attempts < LOG_LONGEST_WAIT_MS;
	return false;
}

void
mx_rxq_recover(struct mx_rxq *rxq)
{
	mx_queue_retry(&mx_rxq_ring(rxq)->trouble, rxq->port_id, true, rxq->index);
}
