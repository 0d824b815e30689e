/* SPDX-License-Identifier: BSD-3-Clause */

/* sudo removes LD_PRELOAD from the environment, so mlxring-run has sudo start it a second time. */

#include <getopt.h>

#include "run.h"

bool
is_sudo(const char *word)
{
	return strcmp(basename(word), "sudo") == 0;
}

/* Returns the index of the word at which sudo's command starts. */
static int
skip_options(int count, char **words)
{
	/* Only the options that take a value matter here. */
	static const char letters[] = "+:a:C:c:D:g:p:R:r:T:t:U:u:";
	static const struct option names[] = {
		{"auth-type", required_argument, NULL, 'a'},
		{"chdir", required_argument, NULL, 'D'},
		{"chroot", required_argument, NULL, 'R'},
		{"close-from", required_argument, NULL, 'C'},
		{"command-timeout", required_argument, NULL, 'T'},
		{"group", required_argument, NULL, 'g'},
		{"host", required_argument, NULL, 'h'},
		{"login", no_argument, NULL, 'i'}, /* It would pass for a short --login-class. */
		{"login-class", required_argument, NULL, 'c'},
		{"other-user", required_argument, NULL, 'U'},
		{"prompt", required_argument, NULL, 'p'},
		{"role", required_argument, NULL, 'r'},
		{"type", required_argument, NULL, 't'},
		{"user", required_argument, NULL, 'u'},
		{0},
	};

	optind = 0;
	for (;;) {
		if (getopt_long(count, words, letters, names, NULL) != -1)
			continue;
		/* Settings of variables may stand among the options. */
		if (optind == count || words[optind][0] == '/' || !strchr(words[optind], '='))
			return optind;
		optind++;
	}
}

char **
move_behind_sudo(char **command)
{
	enum {
		MOST_ADDED = 4
	};
	static char stock_name[] = "--stock-name", strict[] = "--strict", end[] = "--";
	char **line, **next;
	int count = 0, start;

	while (command[count] != NULL)
		count++;
	start = skip_options(count, command);
	if (start == count)
		die(EXIT_USAGE, "sudo has no command to run; try: sudo mlxring-run -- COMMAND");
	line = calloc(count + MOST_ADDED + 1, sizeof(*line));
	if (line == NULL)
		die(EXIT_SETUP, "out of memory");

	next = mempcpy(line, command, start * sizeof(*line));
	*next++ = own_path();
	if (is_set(ENV_STOCK_NAME))
		*next++ = stock_name;
	if (is_set(ENV_STRICT))
		*next++ = strict;
	*next++ = end;
	memcpy(next, command + start, (count - start) * sizeof(*line));
	return line;
}
