/* SPDX-License-Identifier: BSD-3-Clause */

/* A copy of what an adapter holds at one moment. It points into nothing that can go away. */

#ifndef MX_INVENTORY_H
#define MX_INVENTORY_H

#include <rte_memzone.h>

#include "adapter/adapter.h"

enum mx_list {
	MX_LIST_PORTS,
	MX_LIST_SEGMENTS,
	MX_LIST_RINGS,
	MX_LIST_REGISTRATIONS,
	MX_LISTS,
};

enum mx_total {
	MX_TOTAL_SEGMENTS,
	MX_TOTAL_PAGE_SIZE, /* the smallest known */
	MX_TOTAL_SOCKET_MASK,
	MX_TOTAL_CHUNKS,
	MX_TOTAL_USED_CHUNKS,
	MX_TOTAL_RINGS,
	MX_TOTAL_DOORBELLS,
	MX_TOTAL_RESERVED_BYTES,
	MX_TOTAL_USED_BYTES,
	MX_TOTAL_FALLBACKS,
	MX_TOTAL_RING_REGISTRATIONS,
	MX_TOTAL_PACKET_REGISTRATIONS,
	MX_TOTAL_PACKET_BYTES,
	MX_TOTALS,
};

/* Telemetry keys and xstats are named after these, so they are a public interface. */
extern const char *const mx_total_names[MX_TOTALS];

struct mx_port_entry {
	uint16_t id;
	char name[RTE_ETH_NAME_MAX_LEN];
	unsigned int number;
	unsigned int ifindex;
	uint16_t rx_queues;
	uint16_t tx_queues;
	bool started;
};

struct mx_segment_entry {
	uint64_t id;
	char memzone[RTE_MEMZONE_NAMESIZE];
	enum mlxring_memory memory;
	uintptr_t addr;
	size_t size;
	size_t page_size;
	int socket;
	uint32_t chunks;
	uint32_t used_chunks;
	size_t used_bytes;
};

struct mx_ring_entry {
	uint64_t segment;
	uintptr_t addr;
	size_t offset;
	size_t size;
	enum mlxring_kind kind;
	char owner[MLXRING_OWNER_SIZE];
};

struct mx_registration_entry {
	bool packets;
	uintptr_t addr;
	size_t size;
	uint64_t segment; /* unless packets */
	char pool[RTE_MEMZONE_NAMESIZE];
};

union mx_entry {
	struct mx_port_entry port;
	struct mx_segment_entry segment;
	struct mx_ring_entry ring;
	struct mx_registration_entry registration;
};

struct mx_entries {
	union mx_entry *items;
	size_t count;
	size_t capacity;
};

struct mx_inventory {
	char name[IBV_SYSFS_NAME_MAX];
	char pci[PCI_PRI_STR_SIZE];
	const struct mx_family *family;
	uint64_t totals[MX_TOTALS];
	struct mx_entries lists[MX_LISTS];
	bool incomplete;
};

/* Waits for a port that is starting or stopping. After -ENOMEM there is nothing to free. */
int mx_inventory_take(struct mx_adapter *adapter, struct mx_inventory *inventory);
void mx_inventory_free(struct mx_inventory *inventory);

/* A checksum of the lists, which tells a reader whether its pages belong together. */
uint32_t mx_inventory_revision(const struct mx_inventory *inventory);

#endif
