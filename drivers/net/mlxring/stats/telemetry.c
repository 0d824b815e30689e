/* SPDX-License-Identifier: BSD-3-Clause */

/* The /mlxring/ telemetry commands. Their keys are a public interface: see doc/inspect.md. */

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_string_fns.h>
#include <rte_telemetry.h>

#include "family.h"
#include "inventory.h"

#define PREFIX "/mlxring/"

/* Telemetry silently drops what exceeds 16 KiB. No entry reaches 400 bytes. */
#define PAGE_ENTRIES 32u

struct search {
	const char *name;
	struct mx_inventory *inventory;
	int result;
};

/* Telemetry's JSON encoder copes only with ASCII, and applications name their pools freely. */
static void
add_text(struct rte_tel_data *dict, const char *key, const char *text)
{
	char clean[RTE_TEL_MAX_STRING_LEN];

	rte_strlcpy(clean, text, sizeof(clean));
	for (char *c = clean; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	rte_tel_data_add_dict_string(dict, key, clean);
}

/* As text, since many JSON readers keep only 53 bits of a number. */
static void
add_address(struct rte_tel_data *dict, uintptr_t addr)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIxPTR, addr);
	add_text(dict, "address", text);
}

static void
describe_port(struct rte_tel_data *dict, const union mx_entry *entry)
{
	const struct mx_port_entry *port = &entry->port;
	char iface[IF_NAMESIZE];

	rte_tel_data_add_dict_u64(dict, "port_id", port->id);
	add_text(dict, "name", port->name);
	rte_tel_data_add_dict_u64(dict, "adapter_port", port->number);
	add_text(dict, "iface", if_indextoname(port->ifindex, iface) != NULL ? iface : "");
	add_text(dict, "state", port->started ? "started" : "stopped");
	rte_tel_data_add_dict_u64(dict, "rx_queues", port->rx_queues);
	rte_tel_data_add_dict_u64(dict, "tx_queues", port->tx_queues);
}

static void
describe_segment(struct rte_tel_data *dict, const union mx_entry *entry)
{
	const struct mx_segment_entry *segment = &entry->segment;

	rte_tel_data_add_dict_u64(dict, "id", segment->id);
	add_text(dict, "memory", mlxring_memory_name(segment->memory));
	add_text(dict, "memzone", segment->memzone);
	add_address(dict, segment->addr);
	rte_tel_data_add_dict_u64(dict, "size", segment->size);
	rte_tel_data_add_dict_u64(dict, "used_bytes", segment->used_bytes);
	rte_tel_data_add_dict_u64(dict, "page_size", segment->page_size);
	rte_tel_data_add_dict_int(dict, "socket", segment->socket);
	rte_tel_data_add_dict_u64(dict, "chunks", segment->chunks);
	rte_tel_data_add_dict_u64(dict, "used_chunks", segment->used_chunks);
}

static void
describe_ring(struct rte_tel_data *dict, const union mx_entry *entry)
{
	const struct mx_ring_entry *ring = &entry->ring;

	add_text(dict, "kind", mlxring_kind_name(ring->kind));
	add_text(dict, "owner", ring->owner);
	rte_tel_data_add_dict_u64(dict, "segment", ring->segment);
	rte_tel_data_add_dict_u64(dict, "offset", ring->offset);
	add_address(dict, ring->addr);
	rte_tel_data_add_dict_u64(dict, "size", ring->size);
}

static void
describe_registration(struct rte_tel_data *dict, const union mx_entry *entry)
{
	const struct mx_registration_entry *registration = &entry->registration;

	add_text(dict, "holds", registration->packets ? "packets" : "rings");
	add_address(dict, registration->addr);
	rte_tel_data_add_dict_u64(dict, "size", registration->size);
	if (registration->packets)
		add_text(dict, "pool", registration->pool);
	else
		rte_tel_data_add_dict_u64(dict, "segment", registration->segment);
}

static const struct {
	const char *command;
	void (*describe)(struct rte_tel_data *dict, const union mx_entry *entry);
	const char *help;
} lists[MX_LISTS] = {
#define LIST(name, describe, what)                                                               \
	{                                                                                        \
		PREFIX name, describe, "Returns a page of " what ". Parameters: adapter[,first]" \
	}
	[MX_LIST_PORTS] = LIST("ports", describe_port, "an adapter's ports"),
	[MX_LIST_SEGMENTS] = LIST("segments", describe_segment, "ring memory segments"),
	[MX_LIST_RINGS] = LIST("rings", describe_ring, "rings and doorbell records"),
	[MX_LIST_REGISTRATIONS] = LIST("registrations", describe_registration, "registrations"),
#undef LIST
};

/* Returns 0, since a command that fails can answer nothing but null. */
static __rte_format_printf(2, 3) int refuse(struct rte_tel_data *reply, const char *format, ...)
{
	char text[RTE_TEL_MAX_STRING_LEN];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	rte_tel_data_start_dict(reply);
	add_text(reply, "error", text);
	return 0;
}

static void
take_if_named(struct mx_adapter *adapter, void *arg)
{
	struct search *search = arg;

	if (search->result == -ENODEV &&
	    (strcmp(search->name, adapter->name) == 0 || strcmp(search->name, adapter->pci) == 0))
		search->result = mx_inventory_take(adapter, search->inventory);
}

/* Starts the reply. If it returns false, the reply is a complete refusal. */
static bool
begin_reply(const char *name, struct mx_inventory *inventory, struct rte_tel_data *reply)
{
	struct search search = {name, inventory, -ENODEV};

	if (name == NULL || name[0] == '\0') {
		refuse(reply, "no adapter given; add a comma and a name from " PREFIX "list");
		return false;
	}
	mx_adapter_walk(take_if_named, &search);
	if (search.result == -ENODEV)
		refuse(reply, "no adapter '%.40s'; give a name from " PREFIX "list", name);
	else if (search.result < 0)
		refuse(reply, "the process is out of memory; ask again later");
	if (search.result < 0)
		return false;
	rte_tel_data_start_dict(reply);
	add_text(reply, "adapter", inventory->name);
	rte_tel_data_add_dict_u64(reply, "revision", mx_inventory_revision(inventory));
	return true;
}

static struct rte_tel_data *
add_dict(struct rte_tel_data *parent, const char *key)
{
	struct rte_tel_data *dict = rte_tel_data_alloc();

	if (dict != NULL) {
		rte_tel_data_start_dict(dict);
		rte_tel_data_add_dict_container(parent, key, dict, 0);
	}
	return dict;
}

/* Telemetry has no arrays of objects, so entries are keyed by their index in the list. */
static void
add_page(struct rte_tel_data *reply, enum mx_list which, const struct mx_entries *list,
	 size_t first)
{
	struct rte_tel_data *entries = add_dict(reply, "entries");
	size_t next = first;

	/* Short of memory the page ends early, which "next" shows. */
	for (; entries != NULL && next < list->count && next - first < PAGE_ENTRIES; next++) {
		struct rte_tel_data *entry;
		char key[24];

		snprintf(key, sizeof(key), "%zu", next);
		entry = add_dict(entries, key);
		if (entry == NULL)
			break;
		lists[which].describe(entry, &list->items[next]);
	}
	rte_tel_data_add_dict_u64(reply, "total", list->count);
	if (next < list->count)
		rte_tel_data_add_dict_u64(reply, "next", next);
}

static bool
parse_index(const char *text, size_t *index)
{
	char *end;

	errno = 0;
	*index = strtoul(text, &end, 10);
	return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

static int
on_page(const char *command, const char *params, struct rte_tel_data *reply)
{
	const char *comma = params != NULL ? strchr(params, ',') : NULL;
	char name[IBV_SYSFS_NAME_MAX + 1] = "";
	struct mx_inventory inventory;
	enum mx_list which = 0;
	size_t first = 0;

	while (which < MX_LISTS - 1 && strcmp(command, lists[which].command) != 0)
		which++;
	if (comma != NULL && !parse_index(comma + 1, &first))
		return refuse(reply, "bad index '%.24s'; give 0, or the last reply's 'next'",
			      comma + 1);
	if (params != NULL)
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(params, ","), params);
	if (begin_reply(name, &inventory, reply)) {
		add_page(reply, which, &inventory.lists[which], first);
		mx_inventory_free(&inventory);
	}
	return 0;
}

static int
on_info(const char *command __rte_unused, const char *params, struct rte_tel_data *reply)
{
	struct mx_inventory inventory;

	if (params != NULL && strchr(params, ',') != NULL)
		return refuse(reply, "too many parameters; give only an adapter");
	if (!begin_reply(params, &inventory, reply))
		return 0;
	add_text(reply, "pci", inventory.pci);
	add_text(reply, "family", inventory.family->name);
	rte_tel_data_add_dict_u64(reply, "ports", inventory.lists[MX_LIST_PORTS].count);
	rte_tel_data_add_dict_u64(reply, "chunk_size", MLXRING_CHUNK_SIZE);
	for (unsigned int i = 0; i < MX_TOTALS; i++)
		rte_tel_data_add_dict_u64(reply, mx_total_names[i], inventory.totals[i]);
	mx_inventory_free(&inventory);
	return 0;
}

static void
add_name(struct mx_adapter *adapter, void *reply)
{
	rte_tel_data_add_array_string(reply, adapter->name);
}

static int
on_list(const char *command __rte_unused, const char *params, struct rte_tel_data *reply)
{
	if (params != NULL)
		return refuse(reply, "too many parameters; give none");
	rte_tel_data_start_array(reply, RTE_TEL_STRING_VAL);
	mx_adapter_walk(add_name, reply);
	return 0;
}

RTE_INIT(register_commands)
{
	rte_telemetry_register_cmd(PREFIX "list", on_list,
				   "Returns the names of the open adapters. Takes no parameters");
	rte_telemetry_register_cmd(PREFIX "info", on_info,
				   "Returns an adapter's memory totals. Parameters: adapter");
	for (unsigned int i = 0; i < MX_LISTS; i++)
		rte_telemetry_register_cmd(lists[i].command, on_page, lists[i].help);
}
