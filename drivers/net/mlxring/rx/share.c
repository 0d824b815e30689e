/* SPDX-License-Identifier: BSD-3-Clause */

/* Share groups: which Rx queues belong together, and the life of the ring that they share. */

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include <rte_malloc.h>

#include "log.h"
#include "port/port.h"
#include "rxq.h"

#define CLOSED_PORT UINT16_MAX

/* A queue outside any share group that has to use a shared ring is a group of one. */
static bool
are_peers(const struct mx_rxq *a, const struct mx_rxq *b)
{
	return a != b && a->share_group != 0 && a->share_group == b->share_group &&
	       a->share_qid == b->share_qid;
}

static const char *
ring_name(enum mx_ring ring)
{
	return ring == MX_RING_LIST ? "list" : "cyclic";
}

/* Returns false if the settings are the same. */
static bool
describe_difference(const struct mx_rxq_settings *ours, const struct mx_rxq_settings *theirs,
		    char *text, size_t size)
{
	if (ours->pool != theirs->pool)
		snprintf(text, size, "the mempool is %s", ours->pool->name);
	else if (ours->offloads != theirs->offloads)
		snprintf(text, size, "the offloads are %#" PRIx64 ", not %#" PRIx64, ours->offloads,
			 theirs->offloads);
	else if (ours->segments != theirs->segments)
		snprintf(text, size, "its MTU needs %u mbufs for a packet, not %u", ours->segments,
			 theirs->segments);
	else if (ours->interrupts != theirs->interrupts)
		snprintf(text, size, "intr_conf.rxq is %d, not %d", ours->interrupts,
			 theirs->interrupts);
	else if (ours->size != theirs->size)
		snprintf(text, size, "the descriptor count is %u, not %u", ours->size,
			 theirs->size);
	else if (ours->free_thresh != theirs->free_thresh)
		snprintf(text, size, "rx_free_thresh is %u, not %u", ours->free_thresh,
			 theirs->free_thresh);
	else if (ours->ring != theirs->ring)
		snprintf(text, size, "srq is %s, not %s", ring_name(ours->ring),
			 ring_name(theirs->ring));
	else if (ours->compress != theirs->compress)
		snprintf(text, size, "rxq_cqe_comp_en is %d, not %d", ours->compress,
			 theirs->compress);
	else if (ours->rss_types != theirs->rss_types)
		snprintf(text, size, "the RSS types are %#" PRIx64 ", not %#" PRIx64,
			 ours->rss_types, theirs->rss_types);
	else
		return false;
	return true;
}

static int
check_match(const struct mx_port *port, const struct mx_rxq *member, const struct mx_rxq *peer)
{
	char difference[128];

	if (!describe_difference(&member->settings, &peer->settings, difference,
				 sizeof(difference)))
		return 0;
	return MX_FAIL(EINVAL,
		       "%s: Rx queue %u differs from port %u's in share group %u: %s; make them "
		       "equal, or use another group",
		       port->data->name, member->index, peer->port_id, member->share_group,
		       difference);
}

int
mx_share_add(struct mx_port *port, struct mx_rxq *member)
{
	const struct mx_rxq *peer;

	LIST_FOREACH(peer, &port->adapter->members, link) {
		/* A queue is no peer of its predecessor, which the adapter would not destroy. */
		if (!are_peers(member, peer) ||
		    (peer->port_id == member->port_id && peer->index == member->index))
			continue;
		if (peer->port_id == member->port_id)
			return MX_FAIL(
				EINVAL,
				"%s: Rx queues %u and %u have one share_qid; give each its own",
				port->data->name, peer->index, member->index);
		/* Stopped members are set up again one by one, so only their start can tell. */
		if ((peer->group != NULL || !peer->has_stopped) &&
		    check_match(port, member, peer) < 0)
			return -EINVAL;
	}
	LIST_INSERT_HEAD(&port->adapter->members, member, link);
	return 0;
}

void
mx_share_remove(struct mx_rxq *member)
{
	LIST_REMOVE(member, link);
}

/* The next port with this id must not inherit the count of the frames that this one has left. */
void
mx_share_forget_port(struct mx_port *port)
{
	struct mx_rxq *group;

	LIST_FOREACH(group, &port->adapter->groups, link) {
		struct mx_members *members = group->members;

		for (size_t i = 0; i < RTE_DIM(members->leavers); i++)
			if (members->leavers[i].port_id == port->data->port_id)
				members->leavers[i].port_id = CLOSED_PORT;
		members->by_port[port->data->port_id].dropped = 0;
	}
}

static uint64_t *
count_of(struct mx_members *members, const struct mx_leaver *leaver)
{
	static uint64_t nobodys;
	const uint16_t port_id = __atomic_load_n(&leaver->port_id, __ATOMIC_RELAXED);

	return port_id != CLOSED_PORT ? &members->by_port[port_id].dropped : &nobodys;
}

uint64_t *
mx_leaver_count(struct mx_rxq *group, rte_be32_t tag)
{
	struct mx_members *members = group->members;
	const uint8_t next = __atomic_load_n(&members->next_leaver, __ATOMIC_ACQUIRE);

	for (uint8_t i = next - 1; i != next; i--)
		if (members->leavers[i].tag == tag)
			return count_of(members, &members->leavers[i]);
	return &group->stats.total.errors;
}

uint64_t
mx_rx_dropped_at_stop(struct mx_port *port)
{
	const struct mx_rxq *group;
	uint64_t dropped;

	pthread_mutex_lock(&port->adapter->lock);
	dropped = port->dropped_at_stop;
	LIST_FOREACH(group, &port->adapter->groups, link)
		dropped += group->members->by_port[port->data->port_id].dropped;
	pthread_mutex_unlock(&port->adapter->lock);
	return dropped;
}

/* Nobody will poll the group again. Each port gets the count of its frames, waiting ones too. */
static void
settle_drops(struct mx_adapter *adapter, struct mx_rxq *group)
{
	struct mx_members *members = group->members;
	struct mx_port *port;

	for (size_t i = 0; i < RTE_DIM(members->leavers); i++) {
		struct mx_leaver *leaver = &members->leavers[i];

		if (leaver->tag != MX_NO_TAG)
			*count_of(members, leaver) +=
				adapter->family->rx_waiting(group, leaver->tag).frames;
	}
	LIST_FOREACH(port, &adapter->probed, link) {
		port->dropped_at_stop += members->by_port[port->data->port_id].dropped;
		members->by_port[port->data->port_id].dropped = 0;
	}
}

int
mx_share_sweep(struct mx_port *port)
{
	struct mx_rxq *group, *next;
	int result = 0;

	for (group = LIST_FIRST(&port->adapter->groups); group != NULL; group = next) {
		int ret;

		next = LIST_NEXT(group, link);
		if (group->members->started > 0)
			continue;
		ret = mx_rxq_close(port, group);
		result = RTE_MIN(result, ret);
		if (ret == 0) {
			LIST_REMOVE(group, link);
			rte_free(group);
		}
	}
	return result;
}

static int
create_group(struct mx_port *port, struct mx_rxq *first)
{
	size_t tail = sizeof(struct mx_members) + first->descs * sizeof(struct rte_mbuf *);
	struct mx_rxq *group =
		mx_queue_alloc(port, port->family->rxq_size, tail, first->home.socket);
	struct mx_members *members;
	int ret;

	if (group == NULL)
		return -ENOMEM;
	members = mx_queue_tail(group, port->family->rxq_size);
	memcpy(members->classes, port->queues.classes, sizeof(members->classes));
	for (size_t i = 0; i < RTE_DIM(members->hints); i++)
		members->hints[i] = members->by_port;
	for (size_t i = 0; i < RTE_DIM(members->by_port); i++)
		members->by_port[i].tag = MX_NO_TAG;
	for (size_t i = 0; i < RTE_DIM(members->leavers); i++)
		members->leavers[i].tag = MX_NO_TAG;
	*group = (struct mx_rxq){
		.settings = first->settings,
		.mbufs = (struct rte_mbuf **)(members + 1),
		.classes = members->classes,
		.members = members,
		.part_count = 1,
		.parts = {first->parts[0], first->parts[1]},
		.room = first->room,
		.descs = first->descs,
		.family = first->family,
		.port_id = first->port_id,
		.index = first->index,
		.home = first->home,
	};
	if (first->share_group != 0)
		snprintf(group->home.owner, sizeof(group->home.owner), "group %u rxq %u",
			 first->share_group, first->share_qid);
	ret = mx_rxq_open(port, group);
	if (ret < 0) {
		rte_free(group);
		return ret;
	}
	LIST_INSERT_HEAD(&port->adapter->groups, group, link);
	ret = mx_rxq_fill(port, group);
	if (ret < 0) {
		mx_share_sweep(port);
		return ret;
	}
	if (group->settings.ring == MX_RING_CYCLIC)
		mx_rxq_publish(group);
	first->group = group;
	return 0;
}

static int
find_group(struct mx_port *port, struct mx_rxq *member)
{
	const struct mx_rxq *peer;

	LIST_FOREACH(peer, &port->adapter->members, link) {
		if (!are_peers(member, peer) || peer->group == NULL)
			continue;
		if (check_match(port, member, peer) < 0)
			return -EINVAL;
		member->group = peer->group;
		return 0;
	}
	return create_group(port, member);
}

/* What befalls the ring itself, such as a lack of mbufs, counts for every member. */
static struct mx_counters
group_counters(const struct mx_rxq *member)
{
	return mx_counters_add(mx_member_slot(member)->counters, member->group->stats.total);
}

struct mx_counters
mx_rxq_counters(const struct mx_rxq *rxq)
{
	if (rxq->group == NULL)
		return rxq->stats.total;
	return mx_counters_add(rxq->stats.total,
			       mx_counters_sub(group_counters(rxq), rxq->at_start));
}

int
mx_share_join(struct mx_port *port, struct mx_rxq *member)
{
	int ret = find_group(port, member);
	uint32_t tag;

	if (ret < 0)
		return ret;
	ret = port->family->member_create(port, member, &tag);
	if (ret < 0) {
		member->group = NULL;
		mx_share_sweep(port);
		return ret;
	}
	member->group->members->started++;
	member->at_start = group_counters(member);
	mx_member_slot(member)->rearm = member->rearm;
	mx_member_slot(member)->failed = false;
	/* No frame reaches the member before its rules exist, which is after this store. */
	__atomic_store_n(&mx_member_slot(member)->tag, rte_cpu_to_be_32(tag), __ATOMIC_RELEASE);
	return 0;
}

/* The member's pending completions are dropped when another member polls, and counted for it. */
static void
retire_tag(struct mx_rxq *member)
{
	struct mx_members *members = member->group->members;
	const rte_be32_t tag = mx_member_slot(member)->tag;

	for (size_t i = 0; i < RTE_DIM(members->leavers); i++)
		if (members->leavers[i].tag == tag)
			members->leavers[i].tag = MX_NO_TAG;
	members->leavers[members->next_leaver] = (struct mx_leaver){tag, member->port_id};
	__atomic_add_fetch(&members->next_leaver, 1, __ATOMIC_RELEASE);
	__atomic_store_n(&mx_member_slot(member)->tag, MX_NO_TAG, __ATOMIC_RELEASE);
}

int
mx_share_leave(struct mx_port *port, struct mx_rxq *member)
{
	struct mx_rxq *group = member->group;
	const int ret = port->family->member_destroy(port, member);

	if (mx_member_slot(member)->tag != MX_NO_TAG)
		retire_tag(member);
	if (ret < 0)
		return ret;
	member->stats.total = mx_rxq_counters(member);
	member->group = NULL;
	member->has_stopped = true;
	if (--group->members->started == 0)
		settle_drops(port->adapter, group);
	return 0;
}
