/* SPDX-License-Identifier: BSD-3-Clause */

/* The table below the map: a line for each owner, with the place of each of its rings. */

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <mlxring.h>

#include "info.h"

#define OWNER_WIDTH 18
#define RING_WIDTH 29
#define RINGS_PER_LINE 2

struct row {
	const json_t *ring;
	const char *owner;
	size_t index;
};

static int
compare_rows(const void *a, const void *b)
{
	const struct row *left = a, *right = b;
	int order = strverscmp(left->owner, right->owner);

	if (order == 0)
		order = strcmp(text_of(left->ring, "kind"), text_of(right->ring, "kind"));
	return order != 0 ? order : (left->index > right->index) - (left->index < right->index);
}

/* Returns the number of characters printed. */
static int
print_ring(const json_t *ring)
{
	long long offset = number_of(ring, "offset");

	return printf("%-3s %8s at %lld:%lld.%lld", text_of(ring, "kind"),
		      format_size(number_of(ring, "size")).text, number_of(ring, "segment"),
		      offset / MLXRING_CHUNK_SIZE,
		      offset % MLXRING_CHUNK_SIZE / MLXRING_PIECE_SIZE);
}

static void
print_owner(const struct row *rows, size_t count)
{
	int column = printf("  %s", rows->owner[0] != '\0' ? rows->owner : "(no owner)");

	for (size_t i = 0; i < count; i++) {
		int start = 2 + OWNER_WIDTH + i % RINGS_PER_LINE * RING_WIDTH;

		if (column >= start) {
			putchar('\n');
			column = 0;
		}
		column += printf("%*s", start - column, "");
		column += print_ring(rows[i].ring);
	}
	putchar('\n');
}

void
print_legend(const json_t *rings)
{
	struct row *rows = calloc(json_array_size(rings) + 1, sizeof(*rows));
	size_t count = 0, index;
	const json_t *ring;

	if (rows == NULL)
		errx(EXIT_FAILURE, "out of memory");
	/* Doorbell records would double the table, and they all lie in the pieces marked D. */
	json_array_foreach(rings, index, ring)
	{
		if (strcmp(text_of(ring, "kind"), "doorbell") != 0)
			rows[count++] = (struct row){ring, text_of(ring, "owner"), index};
	}
	qsort(rows, count, sizeof(*rows), compare_rows);
	printf("  %-*sRings, at segment:chunk.piece\n", OWNER_WIDTH, "Owner");
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && strcmp(rows[end].owner, rows[first].owner) == 0)
			end++;
		print_owner(rows + first, end - first);
	}
	free(rows);
}
