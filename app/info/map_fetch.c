/* SPDX-License-Identifier: BSD-3-Clause */

/* Joins the pages of the /mlxring/ telemetry commands into one consistent document. */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "info.h"

#define ATTEMPTS 100
#define RETRY_US 20000
#define REQUEST_SIZE 160

/* Returns NULL if the adapter has changed or gone since the revision. */
static json_t *
fetch_list(const struct client *client, const char *list, const char *adapter,
	   const json_t *revision)
{
	json_t *items = json_array();
	bool current, more;

	do {
		char request[REQUEST_SIZE];
		size_t first = json_array_size(items);
		json_t *page, *entry;
		const char *key;

		snprintf(request, sizeof(request), "/mlxring/%s,%s,%zu", list, adapter, first);
		page = client_ask(client, request);
		json_object_foreach(json_object_get(page, "entries"), key, entry)
		{
			json_array_append(items, entry);
		}
		more = (long long)json_array_size(items) < number_of(page, "total");
		current = json_equal(json_object_get(page, "revision"), revision) &&
			  (!more || json_array_size(items) > first);
		json_decref(page);
	} while (current && more);
	if (current)
		return items;
	json_decref(items);
	return NULL;
}

static json_t *
fetch_adapter(const struct client *client, const char *name)
{
	static const char *const lists[] = {"ports", "segments", "rings", "registrations"};
	static const char *const labels[] = {"adapter", "revision", "pci", "family", "chunk_size"};
	char request[REQUEST_SIZE];
	json_t *totals, *adapter;

	snprintf(request, sizeof(request), "/mlxring/info,%s", name);
	totals = client_ask(client, request);
	adapter = json_pack("{ss ss ss sI so}", "name", name, "pci", text_of(totals, "pci"),
			    "family", text_of(totals, "family"), "chunk_size",
			    number_of(totals, "chunk_size"), "totals", totals);
	for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
		json_t *items =
			fetch_list(client, lists[i], name, json_object_get(totals, "revision"));

		if (items == NULL) {
			json_decref(adapter);
			return NULL;
		}
		json_object_set_new(adapter, lists[i], items);
	}
	for (size_t i = 0; i < sizeof(labels) / sizeof(labels[0]); i++)
		json_object_del(totals, labels[i]);
	return adapter;
}

static json_t *
fetch_adapters(const struct client *client)
{
	json_t *names = client_ask(client, "/mlxring/list"), *adapters = json_array();

	if (!json_is_array(names))
		errx(EXIT_FAILURE,
		     "process %ld has not loaded net_mlxring; start it with -d "
		     "librte_net_mlxring.so, or choose another with --file-prefix",
		     client->pid);
	/* The driver lists the newest adapter first. */
	for (size_t i = 0; adapters != NULL && i < json_array_size(names); i++) {
		const char *name = json_string_value(json_array_get(names, i));
		json_t *adapter = name != NULL ? fetch_adapter(client, name) : NULL;

		if (json_array_insert_new(adapters, 0, adapter) < 0) {
			json_decref(adapters);
			adapters = NULL;
		}
	}
	json_decref(names);
	return adapters;
}

json_t *
fetch_memory(const struct client *client)
{
	for (unsigned int attempt = 0; attempt < ATTEMPTS; attempt++) {
		json_t *adapters = fetch_adapters(client);

		if (adapters != NULL)
			return json_pack("{sI so}", "pid", (json_int_t)client->pid, "adapters",
					 adapters);
		usleep(RETRY_US);
	}
	errx(EXIT_FAILURE,
	     "the rings of process %ld keep changing; ask when its ports have settled",
	     client->pid);
}
