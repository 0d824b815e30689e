/* SPDX-License-Identifier: BSD-3-Clause */

/* Random arguments, and the things that calls have made. */

#include <errno.h>
#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#include "sequence.h"
#include "support/rng.h"

#define MAX_STEPS 1024
#define ODDITY 10 /* One argument in so many is unusual. */
#define NOBODYS_NUMBER 0xabcdef

struct ibv_context *context;

static const char *const kind_names[KIND_COUNT] = {
	"pd",	      "mr",	    "channel",	  "cq",		 "srq",	     "wq",
	"table",      "qp",	    "rss",	  "flow",	 "matcher",  "action",
	"umem",	      "uar",	    "events",	  "domain",	 "tis",	     "counter",
	"devx_cq",    "devx_sq",    "devx_rq",	  "devx_rmp",	 "devx_rqt", "devx_tir",
	"devx_table", "devx_group", "devx_entry", "flow_counter"};

/* A thing's place, which is also its name, is the step that made it. */
static struct thing things[MAX_STEPS];
static unsigned int present_step;
static bool is_plain;
static uint64_t random_state;
static jmp_buf step_end;

void
begin_step(uint64_t seed, unsigned int step, bool only_usual)
{
	is_plain = only_usual;
	present_step = step % MAX_STEPS;
	random_state = rng_next(&seed) + step;
	random_state = rng_next(&random_state);
}

unsigned int
below(unsigned int limit)
{
	return is_plain ? limit - 1 : rng_range(&random_state, 0, limit - 1);
}

uint64_t
choose(const char *name, bool favour_first, const uint64_t *values, size_t count)
{
	uint64_t value;

	if (is_plain || (favour_first && below(ODDITY) != 0))
		return values[0];
	value = values[favour_first + below(count - favour_first)];
	printf(" %s=%#" PRIx64, name, value);
	return value;
}

static struct thing *
draw(enum kind kind, bool foreign)
{
	unsigned int places[MAX_STEPS], count = 0, place;

	for (unsigned int i = 0; i < present_step; i++)
		if (things[i].object != NULL && things[i].kind == kind &&
		    (things[i].owner != context) == foreign)
			places[count++] = i;
	if (count == 0)
		return NULL;
	place = places[below(count)];
	printf(" %s%s#%u", foreign ? "foreign-" : "", kind_names[kind], place);
	return &things[place];
}

struct thing *
find(enum kind kind)
{
	return draw(kind, false);
}

struct thing *
need(enum kind kind)
{
	struct thing *thing = find(kind);

	if (thing != NULL)
		return thing;
	printf(" lacks a %s", kind_names[kind]);
	longjmp(step_end, 1);
}

uint32_t
number_of(enum kind kind)
{
	const struct thing *thing = below(3 * ODDITY) != 0 ? need(kind) : draw(kind, true);

	if (thing != NULL)
		return thing->number;
	printf(" unknown-%s", kind_names[kind]);
	return NOBODYS_NUMBER;
}

void
attempt(const struct call *call)
{
	errno = 0;
	if (setjmp(step_end) == 0)
		call->make();
}

void
outcome(int error)
{
	printf(" -> %s", error == 0 ? "ok" : strerrorname_np(error < 0 ? -error : error));
}

struct thing *
keep(enum kind kind, void *object)
{
	if (object == NULL && errno == 0)
		errno = ENOMSG;
	outcome(object != NULL ? 0 : errno);
	things[present_step] = (struct thing){kind, context, object, 0, 0};
	return object != NULL ? &things[present_step] : NULL;
}
