/* SPDX-License-Identifier: BSD-3-Clause */

/* Returns a failed private ring, or the failed members of a group, to service. */

#include "recovery.h"
#include "ops.h"

/*
 * An oversize frame costs one WQE and leaves the queue ready. An unknown error may or may not stop
 * the queue. A private queue that has stopped then reports a flush, so the driver can wait for
 * that. A member never reports one, so the driver must assume that it has stopped.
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
mark_failed(struct mx_rx_ring *ring)
{
	__atomic_store_n(&ring->path, ring->group != NULL ? MX_RX_SHARED_FAILED : MX_RX_FAILED,
			 __ATOMIC_RELEASE);
}

/* A failed private ring is not refilled. A shared one is, since other members still receive. */
static void
fail_in_burst(struct mx_rx_ring *ring)
{
	mark_failed(ring);
	if (ring->group == NULL)
		ring->refill_at = UINT32_MAX;
}

void
mx_ring_fail(struct mx_rx_ring *ring, struct mx_share *share, unsigned int syndrome)
{
	if (!mx_ring_has_failed(ring))
		mx_report_syndrome(&ring->retry, ring->placement.owner, syndrome);
	if (share != NULL)
		share->failed = true;
	fail_in_burst(ring);
}

void
mx_ring_lose_track(struct mx_rx_ring *ring, const char *what, unsigned int value)
{
	mx_report(&ring->retry.log, "%s stopped on %s %#x; restarting it", ring->placement.owner,
		  what, value);
	ring->lost_track = true;
	fail_in_burst(ring);
}

void
mx_rxq_restart_later(struct mx_rxq *rxq)
{
	if (rxq->member != NULL)
		rxq->member->share->failed = true;
	mark_failed(rxq->ring);
}

static int
restart_private(struct mx_rxq *rxq)
{
	const int ret = mx_rxq_reset(rxq, &rxq->ring->counters.errors);

	if (ret < 0)
		return ret;
	/* If the pool is short, later polls post the rest. */
	mx_ring_post_all(rxq->ring);
	return mx_rxq_resume(rxq);
}

static bool
is_running(const struct mx_member *member)
{
	return member->rxq != NULL && member->rxq->running;
}

/* This touches neither ring nor pool, so the other members go on meanwhile. */
static int
restart_member(struct mx_member *member)
{
	const int ret = mx_rxq_reset(member->rxq, NULL);

	return ret < 0 ? ret : mx_rxq_resume(member->rxq);
}

/* Recovers a lost CQ position: resets every member, then skips to the device's position. */
static int
find_track(struct mx_port *port, struct mx_rx_ring *ring)
{
	struct mx_member *member;
	int ret = 0;

	LIST_FOREACH(member, &ring->group->members, link) {
		if (ret < 0 || !is_running(member))
			continue;
		member->share->failed = true;
		ret = mx_rxq_reset(member->rxq, NULL);
	}
	return ret < 0 ? ret : mx_ring_skip_completions(port, ring, &ring->counters.errors);
}

static int
restart_members(struct mx_port *port, struct mx_rx_ring *ring)
{
	int ret = ring->lost_track ? find_track(port, ring) : 0;
	struct mx_member *member;

	LIST_FOREACH(member, &ring->group->members, link) {
		if (ret < 0 || member->rxq == NULL || !member->share->failed)
			continue;
		ret = is_running(member) ? restart_member(member) : 0;
		member->share->failed = ret < 0;
	}
	return ret;
}

/* Returns 0, or a negative errno if the member's state cannot be queried. */
static int
restart_if_in_error(struct mx_member *member)
{
	struct mx_rxq *rxq = member->rxq;
	const int ret =
		mx_rx_families[rxq->ring->family]->member_is_in_error(rxq->rx->port, member);

	if (ret <= 0)
		return ret;
	mx_report(&member->log, "%s stopped on an error event; restarting it",
		  rxq->placement.owner);
	if (restart_member(member) < 0)
		mx_rxq_restart_later(rxq);
	return 0;
}

int
mx_restart_silent_members(struct mx_adapter *adapter)
{
	struct mx_rxq *rxq;
	int ret = 0;

	LIST_FOREACH(rxq, &adapter->sharers, sharer)
		if (rxq->running)
			ret = mx_first_error(ret, restart_if_in_error(rxq->member));
	return ret;
}

int
mx_rxq_restart(void *queue)
{
	struct mx_rxq *rxq = queue;
	struct mx_rx_ring *ring = rxq->ring;
	int ret;

	if (!mx_ring_has_failed(ring))
		return 0;
	ret = ring->group != NULL ? restart_members(rxq->rx->port, ring) : restart_private(rxq);
	if (ret == 0)
		__atomic_store_n(&ring->path, ring->working_path, __ATOMIC_RELEASE);
	return ret;
}

void
mx_rxq_recover(struct mx_rxq *rxq)
{
	mx_retry_restart(&rxq->ring->retry, rxq->rx->port, MX_ASK_RESTART_RX, rxq->index,
			 mx_rxq_restart, rxq);
}
