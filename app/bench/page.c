/* SPDX-License-Identifier: BSD-3-Clause */

#include "page.h"

#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "page_parts.h"

#define MARK "<!-- mlxring-bench: "
#define MARK_END " -->\n"
#define SUFFIX ".md"

static const struct part {
	const char *mark;
	int (*write)(FILE *out, struct report *report);
	bool verbatim;
} parts[] = {
	{MARK "costs" MARK_END, write_costs, false},
	{MARK "device" MARK_END, write_device, false},
	{MARK "footprint" MARK_END, write_footprint, true},
	{MARK "mbufs" MARK_END, write_mbufs, true},
	{MARK "alloc" MARK_END, write_alloc, true},
	{MARK "machine" MARK_END, write_machine, false},
};

static const struct part *
find_part(const char *line)
{
	for (size_t i = 0; i < sizeof(parts) / sizeof(parts[0]); i++)
		if (strcmp(line, parts[i].mark) == 0)
			return &parts[i];
	return NULL;
}

static int
write_part(FILE *out, const struct part *part, struct report *report)
{
	fputs(part->verbatim ? "```\n" : "\n", out);
	if (part->write(out, report) < 0)
		return -1;
	fputs(part->verbatim ? "```\n" : "\n", out);
	return 0;
}

/* Without a report, the parts come out empty. */
static int
copy_page(const char *path, FILE *in, FILE *out, struct report *report)
{
	const struct part *open_part = NULL;
	unsigned int number = 0, found = 0;
	char *line = NULL;
	size_t size = 0;
	int ret = 0;

	while (ret == 0 && getline(&line, &size, in) > 0) {
		const bool is_mark = strncmp(line, MARK, strlen(MARK)) == 0;

		number++;
		if (is_mark || open_part == NULL)
			fputs(line, out);
		if (!is_mark)
			continue;
		if (open_part != NULL && strcmp(line, MARK "end" MARK_END) == 0) {
			open_part = NULL;
			found++;
		} else if (open_part != NULL || (open_part = find_part(line)) == NULL) {
			warnx("%s:%u: this mark is unknown or out of turn; see doc/performance.md",
			      path, number);
			ret = -1;
		} else if (report != NULL) {
			ret = write_part(out, open_part, report);
		}
	}
	free(line);
	if (ret == 0 && (open_part != NULL || found == 0)) {
		warnx("%s lacks a line '" MARK "%s -->'; see doc/performance.md", path,
		      open_part != NULL ? "end" : "costs");
		ret = -1;
	}
	return ret;
}

/* Returns the new text, to be freed, or NULL after saying why. */
static char *
compose(const char *path, struct report *report)
{
	FILE *in = fopen(path, "r+e"), *out;
	char *text = NULL;
	size_t size;
	int ret;

	if (in == NULL) {
		warn("cannot rewrite %s", path);
		return NULL;
	}
	out = open_memstream(&text, &size);
	if (out == NULL)
		err(EXIT_FAILURE, "cannot hold the page");
	ret = copy_page(path, in, out, report);
	fclose(in);
	if (fclose(out) != 0)
		err(EXIT_FAILURE, "cannot hold the page");
	if (ret == 0)
		return text;
	free(text);
	return NULL;
}

int
page_check(const char *path)
{
	const char *suffix = strrchr(path, '.');
	char *text;

	if (suffix == NULL || strcmp(suffix, SUFFIX) != 0) {
		warnx("--page takes a " SUFFIX " file, not '%s'", path);
		return -1;
	}
	text = compose(path, NULL);
	if (text == NULL)
		return -1;
	free(text);
	return 0;
}

static FILE *
create(const char *path)
{
	FILE *file = fopen(path, "w");

	if (file == NULL)
		err(EXIT_FAILURE, "cannot write %s", path);
	return file;
}

static void
finish(FILE *file, const char *path)
{
	if (ferror(file) || fclose(file) != 0)
		err(EXIT_FAILURE, "cannot write %s", path);
}

int
page_update(const char *path, struct report *report)
{
	char *text = compose(path, report), chart[PATH_MAX + 1];
	FILE *file;

	if (text == NULL)
		return -1;
	snprintf(chart, sizeof(chart), "%.*s.svg", (int)(strlen(path) - strlen(SUFFIX)), path);
	file = create(chart);
	draw_chart(file, report);
	finish(file, chart);
	file = create(path);
	fputs(text, file);
	finish(file, path);
	free(text);
	return 0;
}
