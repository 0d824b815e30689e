/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The two processes of a case that sends in a secondary. The ports and the model's queues are the
 * primary's, so the secondary asks it for each step. Anything wrong ends the process.
 */

#ifndef BENCH_PRIMARY_H
#define BENCH_PRIMARY_H

#include "lane.h"
#include "places.h"

/* In the primary: runs the secondary's command, and serves it until it has ended. */
void primary_serve(const struct lane lanes[SIDES], struct places *places, char *const *command);

/* The rest is for the secondary. This fills in lanes whose model is the primary's. */
struct places *primary_attach(struct lane lanes[SIDES], const struct bench_case *bench_case);

/* Moves the primary from the secondary's core to another. False if there is none. */
bool primary_move(void);

/* The processor time, up to the last step, of all its threads but the one that steps the model. */
double primary_ticks(void);

#endif
