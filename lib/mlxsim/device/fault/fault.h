/* SPDX-License-Identifier: BSD-3-Clause */

/* Fault injection: which faults are set, and when each strikes. All need the model's lock. */

#ifndef MLXSIM_DEVICE_FAULT_FAULT_H
#define MLXSIM_DEVICE_FAULT_FAULT_H

#include <inttypes.h>

#include "base/syndrome.h"
#include "device/core/object.h"

struct fault {
	struct fault_spec spec;
	uint64_t chances;
	uint64_t strikes;
	uint64_t random;
	bool pending; /* The fault has struck, and takes effect between passes. */
	/* Totals for the launcher's report; NULL unless set by --fault. */
	struct fault_tally *tally;
};

#define FAULT_FOREACH(fault, nic)                                                            \
	for ((fault) = (nic)->faults.set; (fault) < (nic)->faults.set + (nic)->faults.count; \
	     (fault)++)

/* While no fault is set, this test is all that faults cost the data path. */
static inline bool
faults_are_set(const struct nic *nic)
{
	return __builtin_expect(nic->faults.count > 0, false);
}

/* Sets the faults of the command line. Returns NULL, or what is wrong. */
const char *faults_init(void);
/* Returns 0 or a negative errno, and prints what is wrong. */
int faults_add(const char *text);
/* Removes every fault, and makes every deadline pass. */
void faults_forget(void);
void faults_set_seed(uint64_t seed);
/* Gives a fault one chance, and returns whether it strikes. */
bool fault_strikes(struct fault *fault);
/* Counts a strike that has had its effect, and reports the first few. */
void fault_report(const struct fault *fault, const char *format, ...) PRINTF(2);
uint64_t fault_random(struct fault *fault);
/* Returns when the effect of a strike that happens now will end. */
struct deadline fault_deadline(const struct fault *fault);
bool deadline_has_passed(const struct deadline *deadline);
void faults_count_pass(void);

/* Gives one chance to each fault that waits for this trigger. */
void faults_trigger(struct nic *nic, enum trigger trigger);
/*
 * Gives faults their chance at a frame that arrives or leaves. Returns whether the frame is lost,
 * because the port is about to lose its link or the adapter is about to be removed.
 */
bool faults_cut_frame(struct nic *nic, unsigned int port);
/* Whether the fault's queue= key, if it has one, names this queue. */
bool fault_aims_at(const struct fault *fault, const struct object *queue, enum side side);
enum syndrome faults_draw_syndrome(struct object *queue, enum side side);
/* Returns whether to withhold the completion of a frame on a shared ring, and until when. */
bool faults_reorder(struct nic *nic, struct deadline *deadline);

/* The syndrome with which a queue's next WQE is to fail, if any. */
static inline enum syndrome
faults_syndrome(struct object *queue, enum side side)
{
	return faults_are_set(queue->nic) ? faults_draw_syndrome(queue, side) : SYNDROME_NONE;
}

#endif
