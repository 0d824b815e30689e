/* SPDX-License-Identifier: BSD-3-Clause */

#include "script.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The key of Microsoft's RSS verification suite. */
const char rss_key[] = "6d5a56da255b0ec24167253d43a38fb0d0ca2bcb"
		       "ae7b30b477cb2da38030f20c6a42b73bbeac01fa";

void
give_up(const char *what)
{
	fprintf(stderr, "%s: %s: failed (errno %d)\n", program_invocation_short_name, what, errno);
	exit(EXIT_FAILURE);
}

uint64_t
number(const char *text)
{
	char *end;
	const uint64_t value = strtoull(text, &end, 0);

	require(end != text && *end == '\0', text);
	return value;
}

size_t
unhex(const char *text, uint8_t *to, size_t max)
{
	const size_t length = strlen(text) / 2;

	require(length <= max, "room for the bytes");
	for (size_t i = 0; i < length; i++)
		to[i] = number((char[]){'0', 'x', text[2 * i], text[2 * i + 1], '\0'});
	return length;
}

void
print_hex(const uint8_t *data, size_t length)
{
	for (size_t i = 0; i < length; i++)
		printf("%02x", data[i]);
}

void
print_counters(char **arguments)
{
	const struct mlxsim_control *model = mlxsim_attach();
	struct mlxsim_counters values;

	(void)arguments;
	require(model->counters(0, &values) == 0, "reading the counters");
	printf("{\"event\": \"counters\", \"objects\": %u", model->objects());
#define SHOW(name) printf(", \"" #name "\": %llu", (unsigned long long)values.name)
	SHOW(tx_frames);
	SHOW(tx_bytes);
	SHOW(tx_inlined);
	SHOW(tx_send_wqes);
	SHOW(tx_empw_wqes);
	SHOW(tx_errors);
	SHOW(tx_link_down);
	SHOW(tx_no_rule);
	SHOW(rx_frames);
	SHOW(rx_bytes);
	SHOW(rx_compressed);
	SHOW(rx_blocks);
	SHOW(rx_reordered);
	SHOW(rx_errors);
	SHOW(rx_no_buffer);
	SHOW(rx_no_rule);
	SHOW(rx_over_mtu);
	SHOW(rx_bad_fcs);
	SHOW(doorbells);
	SHOW(dma_reads);
	SHOW(dma_read_bytes);
	SHOW(dma_writes);
	SHOW(dma_write_bytes);
	puts("}");
}

static void
add_fault(char **arguments)
{
	printf("{\"event\": \"fault\", \"errno\": %d}\n", -mlxsim_attach()->fault(arguments[0]));
}

static void
clear_faults(char **arguments)
{
	(void)arguments;
	mlxsim_attach()->clear_faults();
}

static void
set_seed(char **arguments)
{
	mlxsim_attach()->set_seed(number(arguments[0]));
}

static void
print_fault_counters(char **arguments)
{
	struct mlxsim_fault_counters values;

	(void)arguments;
	require(mlxsim_attach()->fault_counters(0, &values) == 0, "reading the counters");
	printf("{\"event\": \"faults\"");
	SHOW(commands);
	SHOW(registrations);
	SHOW(injected);
	SHOW(failed_commands);
	SHOW(error_completions);
	SHOW(queue_errors);
	SHOW(delays);
	SHOW(reordered);
	SHOW(corrupted);
	SHOW(stalls);
	SHOW(link_flaps);
	SHOW(removals);
	SHOW(rx_failed);
	SHOW(rx_lost);
	SHOW(tx_failed);
	SHOW(tx_discarded);
	puts("}");
}

/* Every program has these. */
static const struct verb fault_verbs[] = {
	{"fault", 1, add_fault},
	{"clear_faults", 0, clear_faults},
	{"seed", 1, set_seed},
	{"faults", 0, print_fault_counters},
	{0},
};

static const struct verb *
verb_named(const struct verb *const *tables, const char *name)
{
	for (; *tables != NULL; tables++)
		for (const struct verb *verb = *tables; verb->name != NULL; verb++)
			if (strcmp(verb->name, name) == 0)
				return verb;
	return NULL;
}

void
run_script(const struct verb *const *tables, int argc, char **argv)
{
	setlinebuf(stdout);
	require(mlxsim_attach() != NULL, "running under mlxsim");
	for (int at = 1; at < argc;) {
		const struct verb *verb = verb_named(tables, argv[at]);

		if (verb == NULL)
			verb = verb_named((const struct verb *[]){fault_verbs, NULL}, argv[at]);
		require(verb != NULL && at + verb->arguments < argc, argv[at]);
		verb->run(argv + at + 1);
		at += 1 + verb->arguments;
	}
}
