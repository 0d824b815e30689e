/* SPDX-License-Identifier: BSD-3-Clause */

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "launcher.h"

void
die(int status, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("mlxsim: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
	exit(status);
}

void
export_joined(const char *name, const char *first, const char *separator, const char *second)
{
	char *value;

	if (first == NULL || second == NULL || *first == '\0' || *second == '\0')
		separator = "";
	if (asprintf(&value, "%s%s%s", first ? first : "", separator, second ? second : "") < 0 ||
	    setenv(name, value, 1) < 0)
		die(EXIT_SETUP, "cannot set %s: %s", name, strerror(errno));
	free(value);
}

void
export_value(const char *name, const char *value)
{
	export_joined(name, value, "", NULL);
}
