/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>

#include <rte_cycles.h>

#include "log.h"
#include "multiprocess/ipc.h"
#include "tx/burst.h"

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

static __rte_format_printf(3, 4) void report(struct mx_trouble *trouble, const char *queue,
					     const char *format, ...)
{
	const uint64_t now = rte_get_timer_cycles();
	char text[160];
	va_list args;

	if (now < trouble->quiet_until) {
		trouble->unreported++;
		return;
	}
	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	if (trouble->unreported == 0)
		MX_LOG(ERR, "%s stopped on %s", queue, text);
	else
		MX_LOG(ERR, "%s stopped on %s (%u more failures since the last report)", queue,
		       text, trouble->unreported);
	trouble->unreported = 0;
	trouble->quiet_until = now + QUIET_S * rte_get_timer_hz();
}

static void
report_syndrome(struct mx_trouble *trouble, const char *queue, unsigned int syndrome)
{
	report(trouble, queue, "%s (syndrome %#x); restarting it", syndrome_name(syndrome),
	       syndrome);
}

/*
 * An oversize frame costs one WQE and leaves the queue ready. After an unknown error a private
 * queue that has stopped says so with a flush, but a member does not.
 */
bool
mx_syndrome_stops_rx(unsigned int syndrome, bool shared)
{
	if (shared)
		return syndrome > MX_SYNDROME_LOCAL_LENGTH;
	return syndrome == MX_SYNDROME_LOCAL_OPERATION ||
	       syndrome == MX_SYNDROME_LOCAL_PROTECTION || syndrome == MX_SYNDROME_FLUSH;
}

static void
mark_failed(struct mx_rxq *ring)
{
	__atomic_store_n(&ring->path, MX_RX_FAILED, __ATOMIC_RELEASE);
	/* The other members of a group may still be receiving. */
	if (ring->settings.ring == MX_RING_PRIVATE)
		ring->refill_at = UINT32_MAX;
}

void
mx_rxq_fail(struct mx_rxq *ring, struct mx_member *member, unsigned int syndrome)
{
	if (mx_rxq_path(ring) != MX_RX_FAILED)
		report_syndrome(&ring->trouble, ring->home.owner, syndrome);
	if (member != NULL)
		member->failed = true;
	mark_failed(ring);
}

void
mx_rxq_lose_track(struct mx_rxq *ring, const char *what, unsigned int value)
{
	report(&ring->trouble, ring->home.owner, "%s %#x; restarting it", what, value);
	ring->lost_track = true;
	mark_failed(ring);
}

void
mx_txq_fail(struct mx_txq *txq, unsigned int syndrome, uint16_t block)
{
	report_syndrome(&txq->trouble, txq->home.owner, syndrome);
	txq->failed_block = block;
	txq->path = MX_TX_FAILED;
}

static int
restart_private(struct mx_port *port, struct mx_rxq *rxq)
{
	int ret = mx_rxq_reset(port, rxq);

	if (ret < 0)
		return ret;
	/* If the pool is short, later polls post the rest. */
	mx_rxq_post_all(rxq);
	return port->family->rxq_set_ready(port, rxq, true);
}

static struct mx_port *
port_of(const struct mx_rxq *rxq)
{
	return mx_port_of(&rte_eth_devices[rxq->port_id]);
}

/* The ring and the other members go on meanwhile. */
static int
restart_member(struct mx_rxq *member)
{
	struct mx_port *port = port_of(member);
	int ret;

	if (member->path == MX_RX_STOPPED)
		return 0;
	ret = mx_rxq_reset(port, member);
	return ret < 0 ? ret : port->family->rxq_set_ready(port, member, true);
}

/* Halts every member, and goes on from where the device has got to. */
static int
find_track(struct mx_port *port, struct mx_rxq *group)
{
	struct mx_rxq *member;
	int ret;

	LIST_FOREACH(member, &port->adapter->members, link) {
		if (member->group != group)
			continue;
		mx_member_slot(member)->failed = true;
		ret = mx_rxq_reset(port_of(member), member);
		if (ret < 0)
			return ret;
	}
	return mx_rxq_skip_completions(port, group);
}

static int
restart_members(struct mx_port *port, struct mx_rxq *group)
{
	int ret = group->lost_track ? find_track(port, group) : 0;
	struct mx_rxq *member;

	LIST_FOREACH(member, &port->adapter->members, link) {
		if (ret < 0 || member->group != group || !mx_member_slot(member)->failed)
			continue;
		ret = restart_member(member);
		mx_member_slot(member)->failed = ret < 0;
	}
	return ret;
}

/* It touches neither ring nor pool, so the group can be polled meanwhile. */
void
mx_restart_silent_members(struct mx_adapter *adapter)
{
	struct mx_rxq *member;

	pthread_mutex_lock(&adapter->lock);
	LIST_FOREACH(member, &adapter->members, link) {
		if (member->path == MX_RX_STOPPED || adapter->failed ||
		    adapter->family->member_is_in_error(port_of(member), member) == 0)
			continue;
		report(&member->trouble, member->home.owner, "an error event; restarting it");
		if (restart_member(member) == 0)
			continue;
		/* Bursts try again. */
		mx_member_slot(member)->failed = true;
		mark_failed(member->group);
	}
	pthread_mutex_unlock(&adapter->lock);
}

static int
restart_rx(struct mx_port *port, struct mx_rxq *rxq)
{
	struct mx_rxq *ring = mx_rxq_ring(rxq);
	int ret;

	if (ring->path != MX_RX_FAILED)
		return 0;
	ret = ring == rxq ? restart_private(port, rxq) : restart_members(port, ring);
	if (ret < 0)
		return ret;
	__atomic_store_n(&ring->path, ring->working_path, __ATOMIC_RELEASE);
	return 0;
}

/* The WQEs before the one that failed have been sent, though they asked for no completion. */
static uint32_t
count_unsent(const struct mx_family *family, const struct mx_txq *txq)
{
	const uint32_t sent = (txq->failed_block - txq->tail.blocks) & (txq->blocks - 1);
	uint32_t unsent = 0, packets;

	for (uint32_t at = 0, next; at < txq->head.blocks - txq->tail.blocks; at = next) {
		next = at + family->tx_read_wqe(txq, txq->tail.blocks + at, &packets);
		unsent += at >= sent ? packets : 0;
	}
	return unsent;
}

static int
restart_tx(struct mx_port *port, struct mx_txq *txq)
{
	int ret;

	if (txq->path != MX_TX_FAILED)
		return 0;
	ret = port->family->txq_set_ready(port, txq, false);
	if (ret < 0)
		return ret;
	txq->stats.total.errors += count_unsent(port->family, txq);
	mx_txq_free(txq, txq->head.packets);
	txq->head = txq->tail = txq->signalled = (struct mx_tx_mark){0};
	txq->cq_head = txq->cq_tail;
	mx_cq_release(&txq->cq, txq->cq_tail);
	ret = port->family->txq_set_ready(port, txq, true);
	if (ret == 0)
		mx_txq_run(port, txq);
	return ret;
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
		ret = rx ? restart_rx(port, queue) : restart_tx(port, queue);
	pthread_mutex_unlock(&port->adapter->lock);
	return ret;
}

static void
attempt(struct mx_trouble *trouble, uint16_t port_id, bool rx, uint16_t index)
{
	int ret;

	if (rte_get_timer_cycles() < trouble->retry_at)
		return;
	ret = (mx_is_primary() ? mx_restart_queue : mx_secondary_restart)(port_id, rx, index);
	if (ret == 0)
		trouble->failed_attempts = 0;
	if (ret == 0 || ret == -EAGAIN)
		return;
	trouble->retry_at = rte_get_timer_cycles() +
			    (rte_get_timer_hz() / MS_PER_S << trouble->failed_attempts);
	trouble->failed_attempts += trouble->failed_attempts < LOG_LONGEST_WAIT_MS;
}

void
mx_rxq_recover(struct mx_rxq *rxq)
{
	attempt(&mx_rxq_ring(rxq)->trouble, rxq->port_id, true, rxq->index);
}

void
mx_txq_recover(struct mx_txq *txq)
{
	attempt(&txq->trouble, txq->port_id, false, txq->index);
}
