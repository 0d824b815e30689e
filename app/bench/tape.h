/* SPDX-License-Identifier: BSD-3-Clause */

/* Pieces of memory with their addresses, one after the other, to write back or compare later. */

#ifndef BENCH_TAPE_H
#define BENCH_TAPE_H

#include <stddef.h>
#include <stdint.h>

#include <rte_common.h>

struct piece {
	uint8_t *address; /* NULL ends a run of pieces */
	size_t length;
	uint8_t bytes[];
};

/* All zero is an empty tape. */
struct tape {
	struct piece *first;
	size_t used;
	size_t room;
};

static inline struct piece *
piece_after(struct piece *piece)
{
	return (struct piece *)(piece->bytes + RTE_ALIGN_CEIL(piece->length, sizeof(*piece)));
}

/* Leaves the variable at the end of the run. */
#define FOREACH_PIECE(piece, run) \
	for ((piece) = (run); (piece)->address != NULL; (piece) = piece_after(piece))

/* Adds a copy of the bytes, as a piece for that address. Ends the process without memory. */
void tape_add(struct tape *tape, void *address, const void *bytes, size_t length);

void tape_end_run(struct tape *tape);

/* Writes a run's pieces to their addresses, and returns the next run. */
struct piece *tape_play(struct piece *run);

/* Removes the first bytes of a run's pieces from every cache, and returns the next run. */
struct piece *tape_flush(struct piece *run, size_t bytes);

/* The first address that holds something other than the run does, or NULL. */
const void *tape_difference(struct piece *run);

#endif
