/* SPDX-License-Identifier: BSD-3-Clause */

/* Reads requests, and converts their values. A malformed request ends the program. */

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "puppet.h"

static struct {
	const char *name;
	command_fn *function;
} commands[256];
static unsigned int command_count;

void
command_register(const char *name, command_fn *function)
{
	RTE_VERIFY(command_count < RTE_DIM(commands));
	commands[command_count].name = name;
	commands[command_count++].function = function;
}

int64_t
get_number(const json_t *object, const char *key, int64_t absent)
{
	const json_t *value = json_object_get(object, key);

	if (json_is_boolean(value))
		return json_is_true(value);
	return json_is_integer(value) ? json_integer_value(value) : absent;
}

const char *
get_text(const json_t *object, const char *key, const char *absent)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : absent;
}

size_t
from_hex(const json_t *text, void *bytes, size_t max)
{
	const char *digits = json_string_value(text);
	const size_t size = json_string_length(text) / 2;

	RTE_VERIFY(size <= max);
	for (size_t i = 0; i < size; i++)
		((uint8_t *)bytes)[i] =
			strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
	return size;
}

json_t *
to_hex(const void *bytes, size_t size)
{
	char *digits = calloc(2 * size + 1, 1);
	json_t *text;

	RTE_VERIFY(digits != NULL);
	for (size_t i = 0; i < size; i++)
		snprintf(&digits[2 * i], 3, "%02x", ((const uint8_t *)bytes)[i]);
	text = json_string(digits);
	free(digits);
	return text;
}

static uint64_t
from_name(const char *wanted, const char *(*name_of)(uint64_t flag))
{
	for (uint64_t flag = 1; flag != 0; flag <<= 1) {
		const char *name = name_of(flag);

		if (name != NULL && strcmp(name, wanted) == 0)
			return flag;
	}
	rte_exit(EXIT_FAILURE, "no flag is called %s\n", wanted);
}

uint64_t
from_names(const json_t *names, const char *(*name_of)(uint64_t flag))
{
	uint64_t flags = 0;

	for (size_t i = 0; i < json_array_size(names); i++)
		flags |= from_name(json_string_value(json_array_get(names, i)), name_of);
	return flags;
}

json_t *
to_names(uint64_t flags, const char *(*name_of)(uint64_t flag))
{
	json_t *names = json_array();

	for (uint64_t flag = 1; flag != 0; flag <<= 1)
		if ((flags & flag) != 0)
			json_array_append_new(names, json_string(name_of(flag)));
	return names;
}

static json_t *
serve(const json_t *request)
{
	const char *name = get_text(request, "op", "");

	for (unsigned int i = 0; i < command_count; i++)
		if (strcmp(commands[i].name, name) == 0)
			return commands[i].function(request, get_number(request, "port", 0),
						    get_number(request, "queue", 0));
	rte_exit(EXIT_FAILURE, "no command is called \"%s\"\n", name);
}

int
main(int argc, char **argv)
{
	/* Whatever else is printed joins the log. */
	FILE *answers = fdopen(dup(STDOUT_FILENO), "w");
	char *line = NULL;
	size_t size = 0;

	dup2(STDERR_FILENO, STDOUT_FILENO);
	if (answers == NULL || rte_eal_init(argc, argv) < 0)
		return EXIT_FAILURE;
	while (getline(&line, &size, stdin) > 0) {
		json_t *request = json_loads(line, 0, NULL), *answer = serve(request);

		json_dumpf(answer, answers, JSON_ENCODE_ANY);
		fputc('\n', answers);
		fflush(answers);
		json_decref(answer);
		json_decref(request);
	}
	free(line);
	return rte_eal_cleanup() == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
