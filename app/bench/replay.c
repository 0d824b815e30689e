/* SPDX-License-Identifier: BSD-3-Clause */

#include "replay.h"

#include <err.h>
#include <stdlib.h>
#include <string.h>

#include <rte_memory.h>

#include "tape.h"

/* Flushing is slow, and no case copies more of a frame than this. */
#define FLUSHED_BYTES 512

struct recording {
	struct tape completions; /* these two have a run for each step */
	struct tape frames;
	unsigned int steps;
	struct tape start; /* the cache lines that the block changes, as they were before it */
	struct tape rings; /* these two as the block leaves them */
	struct tape send_rings;
	struct traffic traffic; /* before the block */
};

static struct recording recordings[SIDES];
static block_function *recorded_block;
static struct tape memory; /* all of EAL's, as the model last saw it */

/* The block that is being recorded or replayed. */
static struct {
	const struct lane *lane;
	struct recording *recording;
	struct piece *completions;
	struct piece *frames;
	unsigned int steps;
} current;

static int
note_memory(const struct rte_memseg_list *list, const struct rte_memseg *first, size_t length,
	    void *unused __rte_unused)
{
	/* The only external memory is a GPU's, which no driver changes. */
	if (!list->external)
		tape_add(&memory, first->addr, first->addr, length);
	return 0;
}

static void
note_write(void *address, size_t length, bool completion)
{
	struct recording *recording = current.recording;

	tape_add(completion ? &recording->completions : &recording->frames, address, address,
		 length);
}

static unsigned int
recorded_step(void)
{
	const unsigned int moved = current.lane->model->step();

	tape_end_run(&current.recording->completions);
	tape_end_run(&current.recording->frames);
	current.recording->steps++;
	return moved;
}

/* Also brings the copy of the memory up to date. */
static void
note_changes(struct tape *start)
{
	struct piece *piece;

	FOREACH_PIECE(piece, memory.first) {
		for (size_t at = 0; at < piece->length; at += RTE_CACHE_LINE_SIZE) {
			uint8_t *line = piece->address + at, *copy = piece->bytes + at;

			if (memcmp(line, copy, RTE_CACHE_LINE_SIZE) == 0)
				continue;
			tape_add(start, line, copy, RTE_CACHE_LINE_SIZE);
			memcpy(copy, line, RTE_CACHE_LINE_SIZE);
		}
	}
	tape_end_run(start);
}

/*
 * The doorbell records show how far every queue has come, and the Rx rings what became of each
 * mbuf. Send rings cannot be compared, since a WQE's padding may hold anything.
 */
static void
note_rings(const struct lane *lane, struct recording *recording)
{
	unsigned int count;
	const struct mlxsim_region *regions = lane_regions(lane, &count);

	for (const struct mlxsim_region *region = regions; region < regions + count; region++)
		if (region->kind != MLXSIM_UMEM && region->kind != MLXSIM_MR)
			tape_add(region->kind == MLXSIM_SQ ? &recording->send_rings
							   : &recording->rings,
				 region->addr, region->addr, region->length);
	tape_end_run(&recording->rings);
	tape_end_run(&recording->send_rings);
}

/* A last step leaves the adapter nothing to do while the other lane is recorded. */
static void
run_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	recorded_block(lane, step, per_packet);
	step();
}

static void
record(struct lane *lane)
{
	struct recording *recording = &recordings[lane->side];
	double unused[DIRECTIONS];

	current.lane = lane;
	current.recording = recording;
	recording->traffic = lane->traffic;
	lane->model->watch(note_write);
	run_block(lane, recorded_step, unused);
	lane->model->watch(NULL);
	note_changes(&recording->start);
	note_rings(lane, recording);
}

static void
require_as_recorded(const struct lane *lane, const char *what, const struct tape *tape)
{
	const void *difference = tape_difference(tape->first);

	if (difference != NULL)
		errx(EXIT_FAILURE,
		     "a replay of %s is not faithful: it left %s otherwise than the model, at %p",
		     lane->driver, what, difference);
}

unsigned int
replay_step(void)
{
	if (current.steps++ == current.recording->steps)
		errx(EXIT_FAILURE, "a replay of %s has outrun its recording", current.lane->driver);
	current.completions = tape_play(current.completions);
	return 0;
}

unsigned int
replay_cold_step(void)
{
	struct piece *completions = current.completions;

	replay_step();
	tape_flush(completions, FLUSHED_BYTES);
	current.frames = tape_flush(current.frames, FLUSHED_BYTES);
	return 0;
}

static unsigned int
step_with_frames(void)
{
	replay_step();
	current.frames = tape_play(current.frames);
	return 0;
}

void
replay_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS])
{
	struct recording *recording = &recordings[lane->side];

	current.lane = lane;
	current.recording = recording;
	current.completions = recording->completions.first;
	current.frames = recording->frames.first;
	current.steps = 0;
	tape_play(recording->start.first);
	lane->traffic = recording->traffic;
	lane->replayed = true;
	run_block(lane, step, per_packet);
	lane->replayed = false;
	require_as_recorded(lane, "its rings", &recording->rings);
}

void
replay_record(struct lane *lanes, block_function *block)
{
	double unused[DIRECTIONS];

	recorded_block = block;
	lanes->model->step();
	rte_memseg_contig_walk(note_memory, NULL);
	tape_end_run(&memory);
	for (struct lane *lane = lanes; lane < lanes + SIDES; lane++) {
		record(lane);
		replay_block(lane, step_with_frames, unused);
		tape_play(recordings[lane->side].send_rings.first);
		require_as_recorded(lane, "EAL's memory", &memory);
	}
}

void
replay_finish(void)
{
	tape_play(memory.first);
	free(memory.first);
	for (struct recording *each = recordings; each < recordings + SIDES; each++) {
		free(each->completions.first);
		free(each->frames.first);
		free(each->start.first);
		free(each->rings.first);
		free(each->send_rings.first);
	}
}
