/* SPDX-License-Identifier: BSD-3-Clause */

/* struct mx_rx: the state that all the Rx queues of a port have in common. */

#include <rte_malloc.h>

#include "rxq.h"

void
mx_rx_open(struct mx_rx *rx, struct mx_port *port)
{
	rx->port = port;
	LIST_INSERT_HEAD(&port->adapter->receivers, rx, link);
}

/* Frees the driver's record of a ring that the adapter refuses to destroy. */
static void
abandon(struct mx_rx_ring *ring)
{
	struct mx_member *member;

	while (ring->group != NULL && (member = LIST_FIRST(&ring->group->members)) != NULL) {
		LIST_REMOVE(member, link);
		rte_free(member);
	}
	mlxring_srq_close(ring->list);
	LIST_REMOVE(ring, link);
	rte_free(ring);
}

void
mx_rx_disown(const struct mx_rx *rx)
{
	const uint16_t port_id = rx->port->data->port_id;
	struct mx_rx_ring *ring;

	LIST_FOREACH(ring, &rx->port->adapter->rings, link) {
		if (ring->port_id == port_id)
			ring->port_id = MX_CLOSED_PORT;
		if (ring->group != NULL)
			mx_group_forget_port(ring->group, port_id);
	}
}

void
mx_rx_close(struct mx_rx *rx)
{
	struct mx_adapter *adapter = rx->port->adapter;

	mx_rx_disown(rx);
	LIST_REMOVE(rx, link);
	while (LIST_EMPTY(&adapter->receivers) && !LIST_EMPTY(&adapter->rings))
		abandon(LIST_FIRST(&adapter->rings));
}

int
mx_rx_sweep(struct mx_rx *rx)
{
	const int ret = mx_groups_sweep(rx->port);

	return mx_first_error(ret, mx_rings_sweep(rx->port));
}

uint64_t
mx_rx_dropped_at_stop(const struct mx_rx *rx)
{
	uint64_t dropped = rx->dropped_at_stop;
	const struct mx_rx_ring *ring;

	LIST_FOREACH(ring, &rx->port->adapter->rings, link)
		if (ring->group != NULL)
			dropped += ring->group->shares[rx->port->data->port_id].dropped;
	return dropped;
}
