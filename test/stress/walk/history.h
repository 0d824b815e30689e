/* SPDX-License-Identifier: BSD-3-Clause */

/* The walk's dice, its memory of the last steps, and calls inside which a command may fail. */

#ifndef WALK_HISTORY_H
#define WALK_HISTORY_H

#include <stdbool.h>
#include <stdint.h>

#include <rte_common.h>

/* From here on, any end of the program but history_finish() prints the seed and the last lines. */
void history_start(uint64_t seed);
void history_next_step(const char *name);
/* Prints the tallies. */
void history_finish(void);

__rte_format_printf(1, 2) void note(const char *format, ...);
__rte_format_printf(1, 2) __rte_noreturn void fail(const char *format, ...);
#define EXPECT(condition, ...) ((condition) ? (void)0 : fail(__VA_ARGS__))
void expect_equal(int64_t got, int64_t expected, const char *what);

/* Counts an event, so that a run can show that it has met each kind. what must be a literal. */
void tally(const char *what);

/* Both limits are included. */
uint32_t roll(uint32_t low, uint32_t high);
bool one_in(uint32_t n);
#define PICK(array) ((array)[roll(0, RTE_DIM(array) - 1)])

/* Which of the adapter's commands may fail inside a call. */
enum hazard {
	NO_COMMAND,
	ANY_BUT_DESTROYS,
	ANY_COMMAND,
};

__rte_format_printf(1, 2) void fault_add(const char *format, ...);
__rte_format_printf(2, 3) void call_begin(enum hazard hazard, const char *format, ...);
/* Returns whether the call worked. It may fail only if may_refuse, or if a command has failed. */
bool call_end(int ret, bool may_refuse);
/* Ends a call that has to fail with this errno, unless a command has failed first. */
void call_end_refused(int ret, int error);
/* Whether a command failed in the last call. */
bool call_was_struck(void);

/* Waits a little for another thread or process. Fails after some seconds of rounds from 0 on. */
void be_patient(unsigned int round, const char *what);

#endif
