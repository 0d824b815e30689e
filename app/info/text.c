/* SPDX-License-Identifier: BSD-3-Clause */

#include <err.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "info.h"

struct size_text
format_size(long long bytes)
{
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
	struct size_text size;
	long long scale = 1;
	size_t unit = 0;

	/* Keep the smaller unit for a whole number of up to four digits, such as 2016 KiB. */
	for (; bytes / scale >= 1024; scale *= 1024, unit++)
		if (bytes / scale < 10000 && bytes % scale == 0 && bytes / scale % 1024 != 0)
			break;
	snprintf(size.text, sizeof(size.text), "%.*f %s", bytes % scale != 0, (double)bytes / scale,
		 units[unit]);
	return size;
}

const char *
plural(long long count)
{
	return count == 1 ? "" : "s";
}

void
print_wrapped(int indent, const char *format, ...)
{
	int margin = 0, length;
	const char *rest;
	va_list args;
	char *text;

	va_start(args, format);
	length = vasprintf(&text, format, args);
	va_end(args);
	if (length < 0)
		errx(EXIT_FAILURE, "out of memory");
	for (rest = text; *rest != '\0'; margin = indent) {
		length = strlen(rest);
		if (length > COLUMNS - margin) {
			const char *space = memrchr(rest, ' ', COLUMNS - margin + 1);

			length = space != NULL ? space - rest : COLUMNS - margin;
		}
		printf("%*s%.*s\n", margin, "", length, rest);
		rest += length + strspn(rest + length, " ");
	}
	free(text);
}

long long
number_of(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

const char *
text_of(const json_t *object, const char *key)
{
	const char *text = json_string_value(json_object_get(object, key));

	return text != NULL ? text : "";
}
