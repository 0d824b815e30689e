/* SPDX-License-Identifier: BSD-3-Clause */

#include "tape.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#if defined(RTE_ARCH_X86)
#define FLUSH_LINE "clflush (%0)"
#else
#define FLUSH_LINE "dc civac, %0"
#endif

void
tape_add(struct tape *tape, void *address, const void *bytes, size_t length)
{
	const size_t size = sizeof(struct piece) + RTE_ALIGN_CEIL(length, sizeof(struct piece));
	struct piece *piece;

	if (tape->used + size > tape->room) {
		tape->room = 2 * (tape->used + size);
		tape->first = realloc(tape->first, tape->room);
		if (tape->first == NULL)
			err(EXIT_FAILURE, "cannot record a replay");
	}
	piece = RTE_PTR_ADD(tape->first, tape->used);
	piece->address = address;
	piece->length = length;
	memcpy(piece->bytes, bytes, length);
	tape->used += size;
}

void
tape_end_run(struct tape *tape)
{
	tape_add(tape, NULL, "", 0);
}

struct piece *
tape_play(struct piece *run)
{
	struct piece *piece;

	FOREACH_PIECE(piece, run)
		memcpy(piece->address, piece->bytes, piece->length);
	return piece_after(piece);
}

struct piece *
tape_flush(struct piece *run, size_t bytes)
{
	struct piece *piece;

	FOREACH_PIECE(piece, run) {
		const uint8_t *end = piece->address + RTE_MIN(piece->length, bytes);

		for (const uint8_t *line =
			     RTE_PTR_ALIGN_FLOOR(piece->address, RTE_CACHE_LINE_MIN_SIZE);
		     line < end; line += RTE_CACHE_LINE_MIN_SIZE)
			__asm__ volatile(FLUSH_LINE : : "r"(line) : "memory");
	}
	return piece_after(piece);
}

const void *
tape_difference(struct piece *run)
{
	struct piece *piece;

	FOREACH_PIECE(piece, run) {
		size_t at = 0;

		if (memcmp(piece->address, piece->bytes, piece->length) == 0)
			continue;
		while (piece->address[at] == piece->bytes[at])
			at++;
		return piece->address + at;
	}
	return NULL;
}
