/* SPDX-License-Identifier: BSD-3-Clause */

/* Returns a failed Rx queue, or the failed members of a share group, to service. */

#include "port/port.h"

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
		mx_report_syndrome(&ring->trouble, ring->home.owner, syndrome);
	if (member != NULL)
		member->failed = true;
	mark_failed(ring);
}

void
mx_rxq_lose_track(struct mx_rxq *ring, const char *what, unsigned int value)
{
	mx_report(&ring->trouble.log, "%s stopped on %s %#x; restarting it", ring->home.owner, what,
		  value);
	ring->lost_track = true;
	mark_failed(ring);
}

void
mx_rxq_restart_later(struct mx_rxq *rxq)
{
	if (rxq->group != NULL)
		mx_member_slot(rxq)->failed = true;
	__atomic_store_n(&mx_rxq_ring(rxq)->path, MX_RX_FAILED, __ATOMIC_RELEASE);
}

static int
restart_private(struct mx_port *port, struct mx_rxq *rxq)
{
	int ret = mx_rxq_reset(port, rxq, &rxq->stats.total.errors);

	if (ret < 0)
		return ret;
	/* If the pool is short, later polls post the rest. */
	mx_rxq_post_all(rxq);
	return mx_rxq_resume(port, rxq);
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
	ret = mx_rxq_reset(port, member, NULL);
	return ret < 0 ? ret : mx_rxq_resume(port, member);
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
		ret = mx_rxq_reset(port_of(member), member, NULL);
		if (ret < 0)
			return ret;
	}
	return mx_rxq_skip_completions(port, group, &group->stats.total.errors);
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
int
mx_restart_silent_members(struct mx_adapter *adapter)
{
	struct mx_rxq *member;
	int ret = 0;

	LIST_FOREACH(member, &adapter->members, link) {
		const int in_error =
			member->path != MX_RX_STOPPED
				? adapter->family->member_is_in_error(port_of(member), member)
				: 0;

		ret = RTE_MIN(ret, in_error);
		if (in_error <= 0)
			continue;
		mx_report(&member->trouble.log, "%s stopped on an error event; restarting it",
			  member->home.owner);
		if (restart_member(member) < 0)
			mx_rxq_restart_later(member);
	}
	return ret;
}

int
mx_rxq_restart(struct mx_port *port, struct mx_rxq *rxq)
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
