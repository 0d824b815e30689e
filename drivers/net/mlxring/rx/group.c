/* SPDX-License-Identifier: BSD-3-Clause */

/* The life of a group's ring, and of its members. */

#include <errno.h>
#include <string.h>

#include <rte_malloc.h>

#include "ops.h"
#include "rxq.h"

/* Where to count the frames that a member left in the CQ. */
static uint64_t *
drops_of(struct mx_group *group, const struct mx_leaver *leaver)
{
	const uint16_t port_id = __atomic_load_n(&leaver->port_id, __ATOMIC_RELAXED);

	return port_id != MX_CLOSED_PORT ? &group->shares[port_id].dropped : &group->unreported;
}

uint64_t *
mx_leaver_count(struct mx_rx_ring *ring, rte_be32_t member_id)
{
	struct mx_group *group = ring->group;
	const uint8_t next = __atomic_load_n(&group->next_leaver, __ATOMIC_ACQUIRE);

	for (uint8_t i = next - 1; i != next; i--)
		if (group->leavers[i].member_id == member_id)
			return drops_of(group, &group->leavers[i]);
	return &ring->counters.errors;
}

static void
init_group(struct mx_group *group, const struct mx_rx *rx)
{
	memcpy(group->types, rx->types, sizeof(group->types));
	for (size_t i = 0; i < RTE_DIM(group->hints); i++)
		group->hints[i] = group->shares;
	for (size_t i = 0; i < RTE_DIM(group->shares); i++)
		group->shares[i].member_id = MX_NO_MEMBER;
	for (size_t i = 0; i < RTE_DIM(group->leavers); i++)
		group->leavers[i].member_id = MX_NO_MEMBER;
}

static int
create_group(const struct mx_rxq *first, struct mx_rx_ring **created)
{
	struct mx_port *port = first->rx->port;
	struct mx_placement placement = first->placement;
	struct mx_rx_ring *ring;
	int ret;

	if (first->share_group != 0)
		snprintf(placement.owner, sizeof(placement.owner), "group %u rxq %u",
			 first->share_group, first->share_qid);
	ret = mx_ring_create(port, &first->settings, &placement, first->index,
			     sizeof(struct mx_group), false, &ring);
	if (ret < 0)
		return ret;
	ring->group = mx_queue_trailer(ring, mx_rx_families[port->family]->ring_size);
	ring->types = ring->group->types;
	init_group(ring->group, first->rx);
	ret = mx_ring_fill(ring, &first->rx->shortage);
	if (ret == 0 && ring->settings.kind == MX_RING_CYCLIC)
		mx_ring_publish(ring);
	*created = ring;
	return ret;
}

/* The ring's own counts, such as a lack of mbufs, are reported by every member. */
static struct mx_counters
share_counters(const struct mx_member *member)
{
	return mx_counters_add(member->share->counters, member->ring->counters);
}

struct mx_counters
mx_member_counters(const struct mx_member *member)
{
	return mx_counters_sub(share_counters(member), member->at_start);
}

static int
add_member(struct mx_rxq *rxq, struct mx_rx_ring *ring)
{
	struct mx_port *port = rxq->rx->port;
	const struct mx_rx_ops *ops = mx_rx_families[port->family];
	struct mx_member *member = mx_queue_alloc(port, ops->member_size, 0, rxq->placement.socket);
	struct mx_share *share = &ring->group->shares[port->data->port_id];
	uint32_t id;
	int ret;

	if (member == NULL)
		return -ENOMEM;
	*member = (struct mx_member){
		.ring = ring, .rxq = rxq, .share = share, .port_id = port->data->port_id};
	ret = ops->member_create(port, member, mx_rxq_strips_vlan(rxq), &id);
	if (ret < 0) {
		rte_free(member);
		return ret;
	}
	member->at_start = share_counters(member);
	share->rearm = mx_rxq_rearm(rxq);
	share->addresses = port->data->mac_addrs;
	share->failed = false;
	/* No frame reaches the member before its rules exist, which is after this store. */
	__atomic_store_n(&share->member_id, rte_cpu_to_be_32(id), __ATOMIC_RELEASE);
	LIST_INSERT_HEAD(&ring->group->members, member, link);
	rxq->member = member;
	__atomic_store_n(&rxq->ring, ring, __ATOMIC_RELEASE);
	return 0;
}

/* If a new group gets no member, the next mx_rx_sweep() destroys it. */
int
mx_group_join(struct mx_rxq *rxq, struct mx_rx_ring *ring)
{
	const int ret = ring == NULL ? create_group(rxq, &ring) : 0;

	return ret < 0 ? ret : add_member(rxq, ring);
}

/*
 * Another member's poll drops the completions that this member leaves in the CQ. The entry in
 * leavers makes them count for this member's port.
 */
void
mx_group_leave(struct mx_member *member)
{
	struct mx_group *group = member->ring->group;
	const rte_be32_t id = member->share->member_id;

	/* mlx4 reuses QP numbers, so an older leaver may have the same id. */
	for (size_t i = 0; i < RTE_DIM(group->leavers); i++)
		if (group->leavers[i].member_id == id)
			group->leavers[i].member_id = MX_NO_MEMBER;
	group->leavers[group->next_leaver] = (struct mx_leaver){id, member->port_id};
	__atomic_add_fetch(&group->next_leaver, 1, __ATOMIC_RELEASE);
	__atomic_store_n(&member->share->member_id, MX_NO_MEMBER, __ATOMIC_RELEASE);
	member->ring->port_id = member->port_id;
	member->rxq = NULL;
}

/*
 * A later port with the same id must inherit neither the count of this port's dropped frames, nor
 * a member that the adapter would not destroy.
 */
void
mx_group_forget_port(struct mx_group *group, uint16_t port_id)
{
	struct mx_member *member;

	LIST_FOREACH(member, &group->members, link)
		if (member->port_id == port_id)
			member->port_id = MX_CLOSED_PORT;
	for (size_t i = 0; i < RTE_DIM(group->leavers); i++)
		if (group->leavers[i].port_id == port_id)
			group->leavers[i].port_id = MX_CLOSED_PORT;
	group->shares[port_id].dropped = 0;
}

/*
 * Ends a group that has no member left. Nobody will poll its ring again, so the frames still in the
 * CQ count as dropped, and each port takes over its count of dropped frames.
 */
static void
dissolve(struct mx_adapter *adapter, struct mx_rx_ring *ring)
{
	struct mx_group *group = ring->group;
	struct mx_rx *rx;

	for (size_t i = 0; i < RTE_DIM(group->leavers); i++) {
		const struct mx_leaver *leaver = &group->leavers[i];

		if (leaver->member_id != MX_NO_MEMBER)
			*drops_of(group, leaver) += mx_rx_families[ring->family]
							    ->waiting(ring, leaver->member_id)
							    .frames;
	}
	LIST_FOREACH(rx, &adapter->receivers, link) {
		struct mx_share *share = &group->shares[rx->port->data->port_id];

		rx->dropped_at_stop += share->dropped;
		share->dropped = 0;
	}
	ring->in_use = false;
}

static int
sweep_members(struct mx_port *port, struct mx_rx_ring *ring)
{
	struct mx_member *member, *next;
	int result = 0;

	for (member = LIST_FIRST(&ring->group->members); member != NULL; member = next) {
		const int ret = member->rxq == NULL
					? mx_rx_families[ring->family]->member_destroy(port, member)
					: 0;

		next = LIST_NEXT(member, link);
		if (member->port_id == port->data->port_id)
			result = mx_first_error(result, ret);
		if (member->rxq == NULL && ret == 0) {
			LIST_REMOVE(member, link);
			rte_free(member);
		}
	}
	return result;
}

int
mx_groups_sweep(struct mx_port *port)
{
	struct mx_rx_ring *ring;
	int ret = 0;

	LIST_FOREACH(ring, &port->adapter->rings, link) {
		if (ring->group == NULL || !ring->in_use)
			continue;
		ret = mx_first_error(ret, sweep_members(port, ring));
		if (LIST_EMPTY(&ring->group->members))
			dissolve(port->adapter, ring);
	}
	return ret;
}
