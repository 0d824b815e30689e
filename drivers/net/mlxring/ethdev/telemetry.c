/* SPDX-License-Identifier: BSD-3-Clause */

/* The /mlxring/ telemetry commands. Their keys are a public interface: see doc/guide/inspect.md. */

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <rte_jhash.h>
#include <rte_string_fns.h>
#include <rte_telemetry.h>
#include <typed.h>

#include "device/totals.h"
#include "ethdev.h"

#define PREFIX "/mlxring/"

/* Telemetry silently drops what exceeds 16 KiB. No entry reaches 400 bytes. */
#define PAGE_ENTRIES 32u

enum list {
	PORTS,
	SEGMENTS,
	RINGS,
	REGISTRATIONS,
	LISTS
};

#define LIST(name, what)                                                               \
	{                                                                              \
		PREFIX name, "Returns a page of " what ". Parameters: adapter[,first]" \
	}

static const struct {
	const char *command;
	const char *help;
} lists[LISTS] = {
	[PORTS] = LIST("ports", "an adapter's ports"),
	[SEGMENTS] = LIST("segments", "ring memory segments"),
	[RINGS] = LIST("rings", "rings and doorbell records"),
	[REGISTRATIONS] = LIST("registrations", "registrations"),
};

/*
 * One pass over all of an adapter's lists. It hashes every field into revision, so that a client
 * can tell when the lists have changed, and puts the entries of one page in the reply.
 */
struct survey {
	const char *name; /* of the adapter, or its PCI address */
	struct rte_tel_data *reply;
	const struct mx_adapter *adapter; /* NULL until it is found */
	enum list wanted; /* LISTS for the totals instead */
	size_t first, next; /* the page's first entry, and the one after its last so far */
	size_t counts[LISTS];
	uint32_t revision;
	struct rte_tel_data *page;
	struct rte_tel_data *entry; /* where fields go; NULL outside the page */
};

static void
put_number(struct survey *survey, const char *key, uint64_t number)
{
	survey->revision = rte_jhash_2words(number, number >> 32, survey->revision);
	if (survey->entry != NULL)
		rte_tel_data_add_dict_uint(survey->entry, key, number);
}

/* Telemetry's JSON encoder copes only with ASCII, and applications name their pools freely. */
static void
put_text(struct survey *survey, const char *key, const char *text)
{
	char clean[RTE_TEL_MAX_STRING_LEN] = "";

	rte_strlcpy(clean, text != NULL ? text : "", sizeof(clean));
	for (char *c = clean; *c != '\0'; c++)
		if (*c < ' ' || *c > '~')
			*c = '?';
	survey->revision = rte_jhash(clean, strlen(clean), survey->revision);
	if (survey->entry != NULL)
		rte_tel_data_add_dict_string(survey->entry, key, clean);
}

/* The address as text, since many JSON readers keep only 53 bits of a number. */
static void
put_range(struct survey *survey, const void *addr, size_t size)
{
	char text[24];

	snprintf(text, sizeof(text), "0x%" PRIxPTR, (uintptr_t)addr);
	put_text(survey, "address", text);
	put_number(survey, "size", size);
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
begin_entry(struct survey *survey, enum list list)
{
	const size_t index = survey->counts[list]++;
	char key[24];

	survey->entry = NULL;
	if (list != survey->wanted || survey->page == NULL || index != survey->next ||
	    index - survey->first == PAGE_ENTRIES)
		return;
	snprintf(key, sizeof(key), "%zu", index);
	survey->entry = add_dict(survey->page, key);
	/* If memory runs out the page ends early, and "next" tells the client where to go on. */
	survey->next += survey->entry != NULL;
}

static void
visit_port(struct survey *survey, const struct mx_port *port)
{
	const struct rte_eth_dev_data *data = port->data;
	/* Unlike dev_started, this changes under the lock. */
	const bool started = mx_steering_of(mx_dev_of(port))->active;
	char iface[IF_NAMESIZE];

	begin_entry(survey, PORTS);
	put_number(survey, "port_id", data->port_id);
	put_text(survey, "name", data->name);
	put_number(survey, "adapter_port", port->number);
	put_text(survey, "iface", if_indextoname(port->ifindex, iface));
	put_text(survey, "state", started ? "started" : "stopped");
	put_number(survey, "rx_queues", data->nb_rx_queues);
	put_number(survey, "tx_queues", data->nb_tx_queues);
}

static void
visit_segment(struct survey *survey, const struct mlxring_segment_info *segment)
{
	begin_entry(survey, SEGMENTS);
	put_number(survey, "id", segment->id);
	put_text(survey, "memory", mlxring_memory_name(segment->memory));
	put_text(survey, "memzone", segment->memzone);
	put_range(survey, segment->addr, segment->size);
	put_number(survey, "used_bytes", segment->used_bytes);
	put_number(survey, "page_size", segment->page_size);
	if (survey->entry != NULL)
		rte_tel_data_add_dict_int(survey->entry, "socket", segment->socket);
	put_number(survey, "chunks", segment->chunks);
	put_number(survey, "used_chunks", segment->used_chunks);
	if (survey->adapter->family->register_segment == NULL)
		return;
	begin_entry(survey, REGISTRATIONS);
	put_text(survey, "holds", "rings");
	put_range(survey, segment->addr, segment->size);
	put_number(survey, "segment", segment->id);
}

static void
visit_heap(void *survey, const struct mlxring_segment_info *segment,
	   const struct mlxring_buf_info *buf)
{
	if (buf == NULL) {
		visit_segment(survey, segment);
		return;
	}
	begin_entry(survey, RINGS);
	put_text(survey, "kind", mlxring_kind_name(buf->kind));
	put_text(survey, "owner", buf->owner);
	put_number(survey, "segment", segment->id);
	put_number(survey, "offset", buf->offset);
	put_range(survey, buf->addr, buf->size);
}

static void
visit_region(void *survey, const struct ibv_mr *mr, const struct rte_mempool *pool)
{
	begin_entry(survey, REGISTRATIONS);
	put_text(survey, "holds", "packets");
	put_range(survey, mr->addr, mr->length);
	put_text(survey, "pool", pool != NULL ? pool->name : "");
}

static void
put_totals(struct survey *survey, struct mx_adapter *adapter)
{
	uint64_t totals[MX_TOTALS];

	mx_totals_read(adapter, totals);
	put_text(survey, "pci", adapter->pci);
	put_text(survey, "family", adapter->family->name);
	put_number(survey, "ports", survey->counts[PORTS]);
	put_number(survey, "chunk_size", MLXRING_CHUNK_SIZE);
	for (unsigned int i = 0; i < MX_TOTALS; i++)
		put_number(survey, mx_total_names[i], totals[i]);
}

static bool
is_named(const struct mx_adapter *adapter, const char *name)
{
	char pci[PCI_PRI_STR_SIZE];
	struct rte_pci_addr addr;

	if (rte_pci_addr_parse(name, &addr) != 0)
		return typed_is(name, adapter->name);
	rte_pci_device_name(&addr, pci, sizeof(pci));
	return strcmp(pci, adapter->pci) == 0;
}

static void
survey_if_named(struct mx_adapter *adapter, void *arg)
{
	struct survey *survey = arg;
	const struct mx_port *port;

	if (survey->adapter != NULL || !is_named(adapter, survey->name))
		return;
	survey->adapter = adapter;
	rte_tel_data_start_dict(survey->reply);
	survey->entry = survey->reply;
	put_text(survey, "adapter", adapter->name);
	if (survey->wanted != LISTS)
		survey->page = add_dict(survey->reply, "entries");
	pthread_mutex_lock(&adapter->lock);
	for (uint16_t id = 0; id < RTE_MAX_ETHPORTS; id++)
		LIST_FOREACH(port, &adapter->probed, link)
			if (port->data->port_id == id)
				visit_port(survey, port);
	mlxring_heap_walk(adapter->heap, visit_heap, survey);
	mx_mr_walk(adapter->mrs, visit_region, survey);
	survey->entry = survey->reply;
	put_number(survey, "revision", survey->revision);
	if (survey->wanted == LISTS) {
		put_totals(survey, adapter);
	} else {
		put_number(survey, "total", survey->counts[survey->wanted]);
		if (survey->next < survey->counts[survey->wanted])
			put_number(survey, "next", survey->next);
	}
	pthread_mutex_unlock(&adapter->lock);
}

/* Replies with an error text. Returns 0, since telemetry sends null for a command that fails. */
static __rte_format_printf(2, 3) int refuse(struct rte_tel_data *reply, const char *format, ...)
{
	char text[RTE_TEL_MAX_STRING_LEN];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	rte_tel_data_start_dict(reply);
	put_text(&(struct survey){.entry = reply}, "error", text);
	return 0;
}

static int
on_adapter(const char *command, const char *params, struct rte_tel_data *reply)
{
	char *rest = strdupa(params != NULL ? params : "");
	struct survey survey = {.reply = reply, .name = typed_trim(strsep(&rest, ","))};
	const char *index = rest != NULL ? typed_trim(strsep(&rest, ",")) : "";
	unsigned long first = 0;

	while (survey.wanted < LISTS && strcmp(command, lists[survey.wanted].command) != 0)
		survey.wanted++;
	if (!typed_is_blank(rest) || (index[0] != '\0' && survey.wanted == LISTS))
		return refuse(reply, "too many parameters; give only an adapter%s",
			      survey.wanted != LISTS ? " and an index" : "");
	if (index[0] != '\0' && !typed_number(index, 0, SIZE_MAX, &first))
		return refuse(reply, "bad index '%.24s'; give 0, or the last reply's 'next'",
			      index);
	if (survey.name[0] == '\0')
		return refuse(reply,
			      "no adapter given; add a comma and a name from " PREFIX "list");
	survey.first = survey.next = first;
	mx_adapter_walk(survey_if_named, &survey);
	if (survey.adapter == NULL)
		return refuse(reply, "no adapter '%.40s'; give a name from " PREFIX "list",
			      survey.name);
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
	if (!typed_is_blank(params))
		return refuse(reply, "too many parameters; give none");
	rte_tel_data_start_array(reply, RTE_TEL_STRING_VAL);
	mx_adapter_walk(add_name, reply);
	return 0;
}

RTE_INIT(register_commands)
{
	rte_telemetry_register_cmd(PREFIX "list", on_list,
				   "Returns the names of the open adapters. Takes no parameters");
	rte_telemetry_register_cmd(PREFIX "info", on_adapter,
				   "Returns an adapter's memory totals. Parameters: adapter");
	for (unsigned int i = 0; i < LISTS; i++)
		rte_telemetry_register_cmd(lists[i].command, on_adapter, lists[i].help);
}
