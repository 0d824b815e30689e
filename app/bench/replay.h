/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Takes the model's own work out of a timing. The model runs once, and what it writes is recorded.
 * Queues, rings and pools all lie in EAL's memory, so a lane can be put back to where it was. A
 * replay does that, and writes the recorded completions in place of each step. The driver then does
 * exactly what it did before, and nothing here needs to know a layout.
 *
 * Anything wrong ends the process, as does a replay that ends otherwise than its recording.
 */

#ifndef BENCH_REPLAY_H
#define BENCH_REPLAY_H

#include "measure.h"

/*
 * Records one block of each lane. The block must do the same on every call. It is replayed once
 * with the frames too, after which EAL's memory must be as the model left it, send rings apart.
 */
void replay_record(struct lane *lanes, block_function *block);

/* Replays the lane's block. The step is one of the two below. */
void replay_block(struct lane *lane, step_function *step, double per_packet[DIRECTIONS]);

/* Writes a step's completions. The buffers keep their old frames, which changes no driver's way. */
unsigned int replay_step(void);

/* Also flushes the completions and the frames from the caches. */
unsigned int replay_cold_step(void);

/* Leaves the lanes as the model last saw them. */
void replay_finish(void);

#endif
