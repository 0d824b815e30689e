/* SPDX-License-Identifier: BSD-3-Clause */

/* Each report is built as the document that --json prints, and the text is drawn from that. */

#ifndef INFO_H
#define INFO_H

#include <stdbool.h>

#include <jansson.h>

#define COLUMNS 80

/* survey.c, survey_print.c: this machine's adapters. */
json_t *survey_adapters(void);
void print_listing(const json_t *survey);

/* telemetry_client.c. Failure ends the program. pid is 0 for the only process. */
struct client {
	int fd;
	long pid;
	size_t max_reply;
};

struct client client_connect(const char *prefix, long pid);
json_t *client_ask(const struct client *client, const char *request);

/* map_fetch.c, map_print.c, map_legend.c: a process's ring memory. */
json_t *fetch_memory(const struct client *client);
void print_map(const json_t *memory);
void print_legend(const json_t *rings);

/* text.c */
struct size_text {
	char text[24];
};

struct size_text format_size(long long bytes);
const char *plural(long long count);

/* Breaks lines at spaces, and indents all but the first. */
void print_wrapped(int indent, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* An absent member reads as 0 or "". */
long long number_of(const json_t *object, const char *key);
const char *text_of(const json_t *object, const char *key);

#endif
