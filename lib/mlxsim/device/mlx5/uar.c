/* SPDX-License-Identifier: BSD-3-Clause */

/* Doorbell pages. They are plain shared memory, which the model polls and clears. */

#include "queues.h"

#define CQ_DOORBELL 0x20
/* Each half of each BlueFlame register takes a doorbell. */
#define FIRST_DOORBELL 0x800
#define DOORBELL_SPACING (1 << LOG_BLUEFLAME_SIZE >> 1)

struct object_class uar_class = {
	.name = "UAR",
	.kind = KIND_UAR,
	.size = sizeof(struct uar),
	.first_number = 0x8000, /* A verbs CQ names its UAR in 16 bits. */
	.limit = 0x8000,

};

static void
ring_sq(struct uar *uar, uint64_t doorbell)
{
	const uint32_t number = get((const uint8_t *)&doorbell, CTRL_SQ);
	bool found = false;
	struct sq *sq;

	uar->base.nic->counters.doorbells++;
	LIST_FOREACH(sq, &uar->sqs, on_uar) {
		found |= sq->base.number == number;
		sq_doorbell(sq, sq->base.number == number);
	}
	if (!found)
		rule_broken(RULE_BAD_DOORBELL, &uar->base, "no SQ %#x uses this page", number);
}

static void
ring_cq(struct uar *uar, uint64_t word)
{
	const uint8_t *doorbell = (const uint8_t *)&word;
	const uint32_t number = get(doorbell, ARM_CQ);
	bool found = false;
	struct cq *cq;

	LIST_FOREACH(cq, &uar->cqs, on_uar) {
		found |= cq->base.number == number;
		arm_doorbell(cq, cq->base.number == number ? doorbell : NULL);
	}
	if (!found)
		rule_broken(RULE_BAD_DOORBELL, &uar->base, "no CQ %#x uses this page", number);
}

static void
collect(struct uar *uar, unsigned int at, void (*ring)(struct uar *uar, uint64_t doorbell))
{
	uint64_t *word = (uint64_t *)(uar->page + at);

	/* The acquire orders the doorbell records after the doorbell. */
	if (__atomic_load_n(word, __ATOMIC_RELAXED) != 0)
		ring(uar, __atomic_exchange_n(word, 0, __ATOMIC_ACQUIRE));
}

void
uar_collect(struct uar *uar)
{
	collect(uar, CQ_DOORBELL, ring_cq);
	for (unsigned int at = FIRST_DOORBELL; at < ADAPTER_PAGE; at += DOORBELL_SPACING)
		collect(uar, at, ring_sq);
}
