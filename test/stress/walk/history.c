/* SPDX-License-Identifier: BSD-3-Clause */

#include "history.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <rte_log.h>

#include "support/check.h"
#include "support/model.h"
#include "support/rng.h"

#define LINES 150u
#define LONGEST_STEP_S 60
#define PATIENT_ROUNDS 20000
#define PAUSE_US 500

static char lines[LINES][320];
static unsigned int line_count;
static uint64_t first_seed, dice, step;
static bool finished, armed, struck;
static uint64_t strikes_before;

static struct {
	const char *what;
	uint64_t count;
} tallies[128];

/* The driver's threads log too, so each line takes its place atomically. */
static void
add_line(const char *format, va_list args)
{
	vsnprintf(lines[__atomic_fetch_add(&line_count, 1, __ATOMIC_RELAXED) % LINES],
		  sizeof(lines[0]), format, args);
}

void
note(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_line(format, args);
	va_end(args);
}

static ssize_t
note_log(void *cookie __rte_unused, const char *text, size_t size)
{
	note("    log: %.*s", (int)size - (size > 0 && text[size - 1] == '\n'), text);
	return size;
}

static void
print_history(void)
{
	if (finished)
		return;
	finished = true;
	for (unsigned int i = line_count - RTE_MIN(line_count, LINES); i < line_count; i++) {
		const char *line = lines[i % LINES];

		fprintf(stderr, "%s%s\n", strncmp(line, "step ", 5) == 0 ? "" : "  ", line);
	}
	fprintf(stderr,
		"the walk failed at step %" PRIu64 "; MLXRING_SEED=%" PRIu64 " replays it\n", step,
		first_seed);
}

/* The process is lost already, so printing is worth the risk. */
static void
on_signal(int number)
{
	note("FAILED: %s", number == SIGALRM ? "the step hangs" : strsignal(number));
	print_history();
	raise(number);
}

void
history_start(uint64_t seed)
{
	static const int signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGALRM, SIGPIPE};
	const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND};
	FILE *log = fopencookie(NULL, "w", (cookie_io_functions_t){.write = note_log});

	first_seed = dice = seed;
	CHECK(log != NULL);
	CHECK_EQ(rte_openlog_stream(log), 0);
	CHECK_EQ(atexit(print_history), 0);
	for (size_t i = 0; i < RTE_DIM(signals); i++)
		sigaction(signals[i], &action, NULL);
}

void
history_next_step(const char *name)
{
	alarm(LONGEST_STEP_S);
	note("step %" PRIu64 ": %s", ++step, name);
}

void
history_finish(void)
{
	finished = true;
	for (size_t i = 0; tallies[i].what != NULL; i++)
		printf("%" PRIu64 " %s\n", tallies[i].count, tallies[i].what);
}

void
fail(const char *format, ...)
{
	char text[sizeof(lines[0])];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof(text), format, args);
	va_end(args);
	note("FAILED: %s", text);
	exit(EXIT_FAILURE);
}

void
expect_equal(int64_t got, int64_t expected, const char *what)
{
	EXPECT(got == expected, "%s is %" PRId64 ", not %" PRId64, what, got, expected);
}

void
tally(const char *what)
{
	size_t i = 0;

	while (tallies[i].what != NULL && tallies[i].what != what)
		i++;
	CHECK(i + 1 < RTE_DIM(tallies));
	tallies[i].what = what;
	tallies[i].count++;
}

uint32_t
roll(uint32_t low, uint32_t high)
{
	return rng_range(&dice, low, high);
}

bool
one_in(uint32_t n)
{
	return roll(1, n) == 1;
}

void
fault_add(const char *format, ...)
{
	char spec[128];
	va_list args;

	va_start(args, format);
	vsnprintf(spec, sizeof(spec), format, args);
	va_end(args);
	note("    with the fault %s", spec);
	CHECK_EQ(model_get()->fault(spec), 0);
}

static uint64_t
strikes(void)
{
	struct mlxsim_fault_counters counters;

	CHECK_EQ(model_get()->fault_counters(0, &counters), 0);
	return counters.failed_commands;
}

/*
 * One command fails, since no driver can undo a call if the undoing fails as well. EIO from a query
 * or a destroy is how Linux says that the adapter has gone, so those get another errno.
 */
void
call_begin(enum hazard hazard, const char *format, ...)
{
	static const char *const classes[] = {
		"spare-destroys,errno=ETIMEDOUT",
		"only=create",
		"only=modify",
		"only=registration",
		"only=query,errno=ETIMEDOUT",
		"only=destroy,errno=ETIMEDOUT",
		"errno=ETIMEDOUT",
	};
	static const unsigned int reaches[] = {1, 2, 4, 12, 50};
	va_list args;

	va_start(args, format);
	add_line(format, args);
	va_end(args);
	armed = hazard != NO_COMMAND && one_in(3);
	if (armed) {
		const char *class =
			classes[roll(0, RTE_DIM(classes) - (hazard == ANY_COMMAND ? 1 : 3))];

		strikes_before = strikes();
		fault_add("command,%s,at=%u", class, roll(1, PICK(reaches)));
	}
}

bool
call_end(int ret, bool may_refuse)
{
	if (armed)
		model_get()->clear_faults();
	struck = armed && strikes() != strikes_before;
	armed = false;
	if (struck || ret < 0)
		note("    gave %s%s", ret < 0 ? strerrorname_np(-ret) : "success",
		     struck ? ", and the fault struck" : "");
	if (struck)
		tally("calls in which a command failed");
	EXPECT(ret >= 0 || struck || may_refuse, "the call failed without a reason");
	return ret >= 0;
}

void
call_end_refused(int ret, int error)
{
	EXPECT(!call_end(ret, true) && (struck || ret == -error), "the call should have given %s",
	       strerrorname_np(error));
}

bool
call_was_struck(void)
{
	return struck;
}

void
be_patient(unsigned int round, const char *what)
{
	EXPECT(round < PATIENT_ROUNDS, "waited in vain for %s", what);
	usleep(PAUSE_US);
}
