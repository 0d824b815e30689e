/* SPDX-License-Identifier: BSD-3-Clause */

/* Settings, and the verbs that look at the model or spoil memory. */

#include "cx3.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_REGIONS 64

struct rig rig;

#define INITIAL(name, initial) .name = (initial),
struct settings settings = {SETTINGS(INITIAL)};

unsigned int
slot_of(const char *name)
{
	const uint64_t slot = number(name + 1);

	require(slot < SLOTS, name);
	return slot;
}

void
report(const char *verb, int error)
{
	if (error != 0)
		printf("{\"event\": \"refused\", \"verb\": \"%s\", \"errno\": %d}\n", verb, error);
}

/* set NAME VALUE */
static void
set(char **arguments)
{
#define ENTRY(name, initial) {#name, &settings.name},
	static const struct {
		const char *name;
		uint64_t *value;
	} table[] = {SETTINGS(ENTRY)};

	for (size_t i = 0; i < sizeof(table) / sizeof(table[0]); i++) {
		if (strcmp(table[i].name, arguments[0]) == 0) {
			*table[i].value = number(arguments[1]);
			return;
		}
	}
	give_up(arguments[0]);
}

static unsigned int
list_regions(struct mlxsim_region *found)
{
	const unsigned int count = rig.model->regions(found, MAX_REGIONS);

	require(count <= MAX_REGIONS, "listing the regions");
	return count;
}

static void
regions(char **arguments)
{
	struct mlxsim_region found[MAX_REGIONS];
	const unsigned int count = list_regions(found);

	(void)arguments;
	for (unsigned int i = 0; i < count; i++)
		printf("{\"event\": \"region\", \"kind\": %d, \"offset\": %zu, \"length\": %zu}\n",
		       found[i].kind, (uintptr_t)found[i].addr % PAGE, found[i].length);
}

/* replace KIND: maps fresh memory over the first page of the newest region of that kind. */
static void
replace(char **arguments)
{
	struct mlxsim_region found[MAX_REGIONS];
	const unsigned int count = list_regions(found);

	for (unsigned int i = 0; i < count; i++) {
		void *page = (void *)((uintptr_t)found[i].addr & -(uintptr_t)PAGE);

		if (found[i].kind != number(arguments[0]))
			continue;
		require(mmap(page, PAGE, PROT_READ | PROT_WRITE,
			     MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == page,
			"mmap");
		return;
	}
	give_up("finding the region");
}

static void
step(char **arguments)
{
	(void)arguments;
	rig.model->step();
}

/* hold 0|1 */
static void
hold(char **arguments)
{
	require(rig.model->hold(0, number(arguments[0])) == 0, "hold");
}

/* inject HEX: at the port that is set. */
static void
inject(char **arguments)
{
	uint8_t frame[BUFFER_SIZE];
	const size_t length = unhex(arguments[0], frame, sizeof(frame));

	report("inject", -rig.model->inject_port(0, settings.port, frame, length));
}

/* inject_bad_fcs HEX */
static void
inject_bad_fcs(char **arguments)
{
	uint8_t frame[BUFFER_SIZE];
	const size_t length = unhex(arguments[0], frame, sizeof(frame));

	report("inject", -rig.model->inject_bad_fcs(0, settings.port, frame, length));
}

/* Until a signal ends the program. */
static void
hang(char **arguments)
{
	(void)arguments;
	pause();
}

/* Touches memory that is neither mapped nor the model's. */
static void
crash(char **arguments)
{
	volatile uint8_t *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	(void)arguments;
	*page = 1;
}

int
main(int argc, char **argv)
{
	static const struct verb own_verbs[] = {
		{"set", 2, set},
		{"regions", 0, regions},
		{"replace", 1, replace},
		{"step", 0, step},
		{"hold", 1, hold},
		{"inject", 1, inject},
		{"inject_bad_fcs", 1, inject_bad_fcs},
		{"counters", 0, print_counters},
		{"hang", 0, hang},
		{"crash", 0, crash},
		{NULL, 0, NULL},
	};
	static const struct verb *const tables[] = {own_verbs, object_verbs, traffic_verbs,
						    event_verbs, NULL};

	rig.model = mlxsim_attach();
	run_script(tables, argc, argv);
	return EXIT_SUCCESS;
}
