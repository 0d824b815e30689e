/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Doorbell pages. A page is plain shared memory, which the model polls and clears, unless the front
 * end traps the writes to it.
 */

#include <string.h>

#include "queues.h"

#define CQ_DOORBELL 0x20
/* Each half of each BlueFlame register takes a doorbell. */
#define FIRST_DOORBELL 0x800
#define DOORBELL_SPACING (1 << LOG_BLUEFLAME_SIZE >> 1)

struct object_class uar_class = {
	.name = "UAR",
	.kind = KIND_UAR,
	.size = sizeof(struct uar),
	.first_number = FIRST_UAR,
	.limit = (1 << (LOG_BAR_SIZE - LOG_ADAPTER_PAGE)) - FIRST_UAR,
};

static struct sq *
named_sq(const struct uar *uar, uint64_t doorbell)
{
	const uint32_t number = get((const uint8_t *)&doorbell, CTRL_SQ);
	struct sq *sq;

	LIST_FOREACH(sq, &uar->sqs, on_uar)
		if (sq->base.number == number)
			return sq;
	return NULL;
}

static void
ring_sq(struct uar *uar, uint64_t doorbell)
{
	const struct sq *named = named_sq(uar, doorbell);
	struct sq *sq;

	uar->base.nic->counters.doorbells++;
	LIST_FOREACH(sq, &uar->sqs, on_uar)
		if (sq == named || uar->page != NULL)
			sq_doorbell(sq, sq == named);
	if (named == NULL)
		rule_broken(RULE_BAD_DOORBELL, &uar->base, "no SQ %#x uses this page",
			    (unsigned int)get((const uint8_t *)&doorbell, CTRL_SQ));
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
		if (uar->page != NULL)
			arm_doorbell(cq, cq->base.number == number ? doorbell : NULL);
		else if (cq->base.number == number)
			arm_trapped(cq, doorbell);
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
	if (uar->page == NULL)
		return;
	collect(uar, CQ_DOORBELL, ring_cq);
	for (unsigned int at = FIRST_DOORBELL; at < ADAPTER_PAGE; at += DOORBELL_SPACING)
		collect(uar, at, ring_sq);
}

bool
uar_write(struct uar *uar, unsigned int at, uint64_t word)
{
	const bool rings = at >= FIRST_DOORBELL && at % DOORBELL_SPACING == 0;

	if (at == CQ_DOORBELL) {
		ring_cq(uar, word);
	} else if (rings) {
		uar->last_doorbell = word;
		ring_sq(uar, word);
	} else if (at > FIRST_DOORBELL && at % DOORBELL_SPACING == sizeof(word)) {
		const uint64_t control[] = {uar->last_doorbell, word};
		struct sq *sq = named_sq(uar, uar->last_doorbell);

		if (sq != NULL)
			sq_blueflame(sq, (const uint8_t *)control);
	}
	return rings;
}
