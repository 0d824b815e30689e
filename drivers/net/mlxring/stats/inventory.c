/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include <rte_jhash.h>
#include <rte_string_fns.h>

#include "inventory.h"
#include "port/port.h"
#include "registration/mr.h"

const char *const mx_total_names[MX_TOTALS] = {
	[MX_TOTAL_SEGMENTS] = "segments",
	[MX_TOTAL_PAGE_SIZE] = "page_size",
	[MX_TOTAL_SOCKET_MASK] = "socket_mask",
	[MX_TOTAL_CHUNKS] = "chunks",
	[MX_TOTAL_USED_CHUNKS] = "used_chunks",
	[MX_TOTAL_RINGS] = "rings",
	[MX_TOTAL_DOORBELLS] = "doorbells",
	[MX_TOTAL_RESERVED_BYTES] = "reserved_bytes",
	[MX_TOTAL_USED_BYTES] = "used_bytes",
	[MX_TOTAL_FALLBACKS] = "fallbacks",
	[MX_TOTAL_RING_REGISTRATIONS] = "ring_registrations",
	[MX_TOTAL_PACKET_REGISTRATIONS] = "packet_registrations",
	[MX_TOTAL_PACKET_BYTES] = "packet_registered_bytes",
};

/* Entries are zeroed and then filled field by field, since the checksum covers their padding. */
static union mx_entry *
append(struct mx_inventory *inventory, enum mx_list which)
{
	struct mx_entries *list = &inventory->lists[which];

	if (list->count == list->capacity) {
		size_t capacity = 2 * list->capacity + 16;
		union mx_entry *items = reallocarray(list->items, capacity, sizeof(*items));

		if (items == NULL) {
			inventory->incomplete = true;
			return NULL;
		}
		list->items = items;
		list->capacity = capacity;
	}
	return memset(&list->items[list->count++], 0, sizeof(*list->items));
}

static void
add_port(struct mx_inventory *inventory, const struct mx_port *port)
{
	union mx_entry *entry = append(inventory, MX_LIST_PORTS);

	if (entry == NULL)
		return;
	entry->port.id = port->data->port_id;
	rte_strlcpy(entry->port.name, port->data->name, sizeof(entry->port.name));
	entry->port.number = port->number;
	entry->port.ifindex = port->ifindex;
	entry->port.rx_queues = port->data->nb_rx_queues;
	entry->port.tx_queues = port->data->nb_tx_queues;
	/* Unlike dev_started, these change under the lock. A port that only sends has no steering.
	 */
	entry->port.started = port->steering.active ||
			      port->data->tx_queue_state[0] == RTE_ETH_QUEUE_STATE_STARTED;
}

static int
compare_ports(const void *a, const void *b)
{
	const union mx_entry *left = a, *right = b;

	return left->port.id - right->port.id;
}

static void
count_segment(uint64_t *totals, const struct mlxring_segment_info *segment)
{
	uint64_t *page_size = &totals[MX_TOTAL_PAGE_SIZE];

	totals[MX_TOTAL_SEGMENTS]++;
	totals[MX_TOTAL_CHUNKS] += segment->chunks;
	totals[MX_TOTAL_USED_CHUNKS] += segment->used_chunks;
	totals[MX_TOTAL_RESERVED_BYTES] += segment->size;
	totals[MX_TOTAL_USED_BYTES] += segment->used_bytes;
	if (segment->page_size != 0 && (*page_size == 0 || segment->page_size < *page_size))
		*page_size = segment->page_size;
	if (segment->socket >= 0 && segment->socket < 64)
		totals[MX_TOTAL_SOCKET_MASK] |= RTE_BIT64(segment->socket);
}

static void
add_segment(struct mx_inventory *inventory, const struct mlxring_segment_info *segment)
{
	union mx_entry *entry = append(inventory, MX_LIST_SEGMENTS);

	if (entry == NULL)
		return;
	count_segment(inventory->totals, segment);
	entry->segment.id = segment->id;
	if (segment->memzone != NULL)
		rte_strlcpy(entry->segment.memzone, segment->memzone,
			    sizeof(entry->segment.memzone));
	entry->segment.memory = segment->memory;
	entry->segment.addr = (uintptr_t)segment->addr;
	entry->segment.size = segment->size;
	entry->segment.page_size = segment->page_size;
	entry->segment.socket = segment->socket;
	entry->segment.chunks = segment->chunks;
	entry->segment.used_chunks = segment->used_chunks;
	entry->segment.used_bytes = segment->used_bytes;
}

static void
add_ring_registration(struct mx_inventory *inventory, const struct mlxring_segment_info *segment)
{
	union mx_entry *entry = append(inventory, MX_LIST_REGISTRATIONS);

	if (entry == NULL)
		return;
	inventory->totals[MX_TOTAL_RING_REGISTRATIONS]++;
	entry->registration.addr = (uintptr_t)segment->addr;
	entry->registration.size = segment->size;
	entry->registration.segment = segment->id;
}

static void
add_ring(struct mx_inventory *inventory, uint64_t segment, const struct mlxring_buf_info *buf)
{
	union mx_entry *entry = append(inventory, MX_LIST_RINGS);

	if (entry == NULL)
		return;
	inventory->totals[buf->kind == MLXRING_DOORBELL ? MX_TOTAL_DOORBELLS : MX_TOTAL_RINGS]++;
	entry->ring.segment = segment;
	entry->ring.addr = (uintptr_t)buf->addr;
	entry->ring.offset = buf->offset;
	entry->ring.size = buf->size;
	entry->ring.kind = buf->kind;
	rte_strlcpy(entry->ring.owner, buf->owner, sizeof(entry->ring.owner));
}

static void
visit_heap(void *arg, const struct mlxring_segment_info *segment,
	   const struct mlxring_buf_info *buf)
{
	struct mx_inventory *inventory = arg;

	if (buf != NULL) {
		add_ring(inventory, segment->id, buf);
		return;
	}
	add_segment(inventory, segment);
	if (inventory->family->register_segment != NULL)
		add_ring_registration(inventory, segment);
}

static void
visit_region(void *arg, const struct ibv_mr *mr, const struct rte_mempool *pool)
{
	struct mx_inventory *inventory = arg;
	union mx_entry *entry = append(inventory, MX_LIST_REGISTRATIONS);

	if (entry == NULL)
		return;
	inventory->totals[MX_TOTAL_PACKET_REGISTRATIONS]++;
	inventory->totals[MX_TOTAL_PACKET_BYTES] += mr->length;
	entry->registration.packets = true;
	entry->registration.addr = (uintptr_t)mr->addr;
	entry->registration.size = mr->length;
	if (pool != NULL)
		rte_strlcpy(entry->registration.pool, pool->name, sizeof(entry->registration.pool));
}

int
mx_inventory_take(struct mx_adapter *adapter, struct mx_inventory *inventory)
{
	struct mx_entries *ports = &inventory->lists[MX_LIST_PORTS];
	struct mlxring_heap_stats stats = {0};
	const struct mx_port *port;

	*inventory = (struct mx_inventory){.family = adapter->family};
	rte_strlcpy(inventory->name, adapter->name, sizeof(inventory->name));
	rte_strlcpy(inventory->pci, adapter->pci, sizeof(inventory->pci));
	pthread_mutex_lock(&adapter->lock);
	LIST_FOREACH(port, &adapter->probed, link)
		add_port(inventory, port);
	mlxring_heap_walk(adapter->heap, visit_heap, inventory);
	mlxring_heap_stats(adapter->heap, &stats);
	mx_mr_walk(adapter->mrs, visit_region, inventory);
	pthread_mutex_unlock(&adapter->lock);
	if (inventory->incomplete) {
		mx_inventory_free(inventory);
		return -ENOMEM;
	}
	inventory->totals[MX_TOTAL_FALLBACKS] = stats.fallbacks;
	if (ports->count > 1)
		qsort(ports->items, ports->count, sizeof(*ports->items), compare_ports);
	return 0;
}

void
mx_inventory_free(struct mx_inventory *inventory)
{
	for (unsigned int i = 0; i < MX_LISTS; i++)
		free(inventory->lists[i].items);
}

uint32_t
mx_inventory_revision(const struct mx_inventory *inventory)
{
	uint32_t sum = 0;

	for (const struct mx_entries *list = inventory->lists; list < inventory->lists + MX_LISTS;
	     list++)
		for (size_t i = 0; i < list->count; i++)
			sum = rte_jhash(&list->items[i], sizeof(*list->items), sum);
	return sum;
}
