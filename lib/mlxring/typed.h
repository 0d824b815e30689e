/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Numbers and switches as people type them. libmlxring, the driver and mlxring-info all read them
 * here, so that they take the same spellings. This header is not installed.
 */

#ifndef MLXRING_TYPED_H
#define MLXRING_TYPED_H

#include <ctype.h>
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define TYPED_SPACES " \t\r\n"
#define TYPED_SWITCHES "0 or 1, off or on, no or yes, false or true"

static inline const char *
typed_skip_spaces(const char *text)
{
	return text + strspn(text, TYPED_SPACES);
}

static inline bool
typed_is_blank(const char *text)
{
	return text == NULL || *typed_skip_spaces(text) == '\0';
}

/* Cuts the spaces off both ends, in place. */
static inline char *
typed_trim(char *text)
{
	size_t length = strlen(text);

	while (length > 0 && strchr(TYPED_SPACES, text[length - 1]) != NULL)
		text[--length] = '\0';
	return text + strspn(text, TYPED_SPACES);
}

/* Whether text is this word, in any letter case and with any spaces around it. */
static inline bool
typed_is(const char *text, const char *word)
{
	text = typed_skip_spaces(text);
	return strncasecmp(text, word, strlen(word)) == 0 && typed_is_blank(text + strlen(word));
}

/* Takes a decimal number, or a hexadecimal one after 0x. */
static inline bool
typed_number(const char *text, unsigned long low, unsigned long high, unsigned long *number)
{
	char *end;

	text = typed_skip_spaces(text);
	errno = 0;
	*number = strtoul(text, &end, strncasecmp(text, "0x", 2) == 0 ? 16 : 10);
	return isdigit((unsigned char)text[0]) && typed_is_blank(end) && errno == 0 &&
	       *number >= low && *number <= high;
}

static inline bool
typed_switch(const char *text, bool *on)
{
	static const char *const words[][2] = {
		{"off", "on"}, {"no", "yes"}, {"n", "y"}, {"false", "true"}};
	unsigned long number;

	for (size_t i = 0; i < sizeof(words) / sizeof(words[0]); i++) {
		*on = typed_is(text, words[i][1]);
		if (*on || typed_is(text, words[i][0]))
			return true;
	}
	if (!typed_number(text, 0, 1, &number))
		return false;
	*on = number == 1;
	return true;
}

#endif
