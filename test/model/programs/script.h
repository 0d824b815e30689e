/* SPDX-License-Identifier: BSD-3-Clause */

/* The interpreter of the programs that take a script as their arguments. */

#ifndef SCRIPT_H
#define SCRIPT_H

#include <mlxsim.h>

/* Tables of these end with a NULL name. */
struct verb {
	const char *name;
	int arguments;
	void (*run)(char **arguments);
};

#define RSS_KEY_SIZE 40

extern const char rss_key[]; /* in hex */

_Noreturn void give_up(const char *what);

static inline void
require(bool condition, const char *what)
{
	if (!condition)
		give_up(what);
}

uint64_t number(const char *text);
size_t unhex(const char *text, uint8_t *to, size_t max);
void print_hex(const uint8_t *data, size_t length);

/* A verb without arguments. It reports on the first adapter. */
void print_counters(char **arguments);

/* The list of tables ends with NULL. */
void run_script(const struct verb *const *tables, int argc, char **argv);

#endif
