/* SPDX-License-Identifier: BSD-3-Clause */

#include "srq.h"

#include <stdlib.h>
#include <string.h>

#include "descriptor.h"
#include "device/core/rules.h"
#include "device/fault/fault.h"

#define RANDOM_SEED 0x9e3779b9

struct taken_wqe {
	uint64_t turn; /* how many WQEs were taken before it */
	uint16_t id;
};

/* A received frame and the WQE that is reserved for it, until the frame completes. */
struct srq_claim {
	struct srq_frame frame;
	struct taken_wqe wqe;
	bool withhold;
	unsigned int hold_round;
	bool reordered; /* A reorder fault withholds the completion, until "due". */
	struct deadline due;
	bool overtakes; /* A later frame of the pass has an older WQE. */
};

static uint32_t
size_of(const struct srq *srq)
{
	return 1U << srq->log_size;
}

static uint32_t
index_of(const struct srq *srq, uint16_t wqe_id)
{
	return wqe_id & (size_of(srq) - 1);
}

static const uint8_t *
entry(const struct srq *srq, uint16_t wqe_id)
{
	return srq->ring.addr + ((size_t)index_of(srq, wqe_id) << srq->log_stride);
}

void
srq_init(struct srq *srq)
{
	srq->busy = must_zalloc(size_of(srq) * sizeof(*srq->busy));
	srq->random = RANDOM_SEED;
}

void
srq_release(struct srq *srq)
{
	free(srq->busy);
	free(srq->claims);
	free(srq->withheld);
}

unsigned int
srq_regions(const struct srq *srq, struct mlxsim_region *regions)
{
	return ring_regions(regions, MLXSIM_SRQ, &srq->ring, &srq->dbrec);
}

/* The turn of the oldest WQE that has not completed, or else of the next to be taken. */
static uint64_t
oldest_turn(const struct srq *srq)
{
	uint64_t oldest = srq->taken - srq->claim_count;

	for (unsigned int i = 0; i < srq->withheld_count; i++)
		if (srq->withheld[i].wqe.turn < oldest)
			oldest = srq->withheld[i].wqe.turn;
	return oldest;
}

static uint32_t
mark_stuck(struct srq *srq)
{
	srq->stuck = true;
	return 0;
}

/* Returns how many WQEs are posted and not yet taken. */
static uint32_t
count_posted(struct srq *srq)
{
	uint16_t producer, posted;
	uint64_t oldest;

	if (srq->stuck || !window_reach(&srq->ring, srq->owner) ||
	    !window_reach(&srq->dbrec, srq->owner))
		return mark_stuck(srq);
	producer = dbrec_read(&srq->dbrec, 0);
	if (!producer_is_in_ring(srq->owner, producer, srq->taken, srq->log_size))
		return mark_stuck(srq);
	posted = producer - srq->taken;
	oldest = oldest_turn(srq);
	if (!srq->linked && srq->taken + posted - oldest > size_of(srq)) {
		rule_broken(
			RULE_WQE_IN_USE, srq->owner,
			"the record says %u, which posts the slot of WQE %u before it completes",
			producer, (uint16_t)oldest);
		return mark_stuck(srq);
	}
	return posted;
}

/*
 * A link is checked only when the device follows it, since the WQE that it names may complete
 * before.
 */
static bool
follow_link(struct srq *srq, uint16_t *wqe_id)
{
	*wqe_id = srq->next;
	if (*wqe_id >= size_of(srq)) {
		rule_broken(RULE_BAD_LINK, srq->owner, "a link to WQE %u, in a ring of %u", *wqe_id,
			    size_of(srq));
		return mark_stuck(srq);
	}
	if (srq->busy[*wqe_id]) {
		rule_broken(RULE_WQE_IN_USE, srq->owner,
			    "a link to WQE %u, which has not completed", *wqe_id);
		return mark_stuck(srq);
	}
	srq->next = get(entry(srq, *wqe_id), WQE_NEXT);
	return true;
}

bool
srq_receive(struct srq *srq, const struct srq_frame *frame)
{
	struct nic *nic = srq->owner->nic;
	uint16_t wqe_id = srq->taken;
	struct srq_claim *claim;

	if (count_posted(srq) == 0 || (srq->linked && !follow_link(srq, &wqe_id)))
		return false;
	if (srq->claim_count == srq->claim_room) {
		srq->claim_room = 2 * srq->claim_room + 1;
		srq->claims = must_realloc(srq->claims, srq->claim_room * sizeof(*claim));
	}
	claim = &srq->claims[srq->claim_count++];
	*claim = (struct srq_claim){
		.frame = *frame,
		.wqe = {srq->taken++, wqe_id},
		.withhold = nic->hold_next,
		.hold_round = nic->hold_round,
	};
	claim->reordered = !claim->withhold && faults_reorder(nic, &claim->due);
	claim->frame.data = memcpy(must_realloc(NULL, frame->length), frame->data, frame->length);
	srq->busy[index_of(srq, wqe_id)] = true;
	nic->hold_next = false;
	return true;
}

/*
 * Marsaglia's xorshift. Each ring has its own state, so its order repeats whatever other rings do.
 */
static uint32_t
next_random(struct srq *srq)
{
	srq->random ^= srq->random << 13;
	srq->random ^= srq->random >> 17;
	srq->random ^= srq->random << 5;
	return srq->random;
}

static void
swap_wqes(struct srq_claim *a, struct srq_claim *b)
{
	const struct taken_wqe wqe = a->wqe;

	a->wqe = b->wqe;
	b->wqe = wqe;
}

/*
 * Applies --srq-order. WQEs are shuffled and frames are not, so each member's frames stay in order.
 */
static void
pair(struct srq *srq)
{
	struct srq_claim *claims = srq->claims;
	const unsigned int count = srq->claim_count;
	uint64_t oldest = UINT64_MAX;

	if (sim.config.srq_order == SRQ_REVERSED)
		for (unsigned int i = 0; i < count / 2; i++)
			swap_wqes(&claims[i], &claims[count - 1 - i]);
	if (sim.config.srq_order == SRQ_RANDOM)
		for (unsigned int left = count; left > 1; left--)
			swap_wqes(&claims[left - 1], &claims[next_random(srq) % left]);
	for (unsigned int i = count; i-- > 0;) {
		claims[i].overtakes = claims[i].wqe.turn > oldest;
		if (!claims[i].overtakes)
			oldest = claims[i].wqe.turn;
	}
}

static void
complete(struct srq *srq, const struct srq_claim *claim)
{
	if (claim->overtakes || oldest_turn(srq) < claim->wqe.turn)
		srq->owner->nic->counters.rx_reordered++;
	srq->busy[index_of(srq, claim->wqe.id)] = false;
	srq->ops->complete(&claim->frame);
}

static bool
is_due(const struct srq *srq, const struct srq_claim *claim)
{
	if (claim->reordered)
		return deadline_has_passed(&claim->due);
	return claim->hold_round != srq->owner->nic->hold_round;
}

/* Writes the withheld completions of the leaving member or, if that is NULL, those that are due. */
static void
complete_withheld(struct srq *srq, const struct object *leaving)
{
	for (unsigned int i = 0; i < srq->withheld_count;) {
		const struct srq_claim claim = srq->withheld[i];

		if (leaving != NULL ? claim.frame.member != leaving : !is_due(srq, &claim)) {
			i++;
			continue;
		}
		memmove(&srq->withheld[i], &srq->withheld[i + 1],
			(--srq->withheld_count - i) * sizeof(claim));
		complete(srq, &claim);
	}
}

static void
withhold(struct srq *srq, struct srq_claim *claim)
{
	claim->overtakes = false;
	srq->withheld = must_realloc(srq->withheld, (srq->withheld_count + 1) * sizeof(*claim));
	srq->withheld[srq->withheld_count++] = *claim;
}

void
srq_complete(struct srq *srq)
{
	const unsigned int count = srq->claim_count;

	/*
	 * Posting over a withheld WQE breaks a rule even if no frame arrives, so check on every
	 * pass.
	 */
	if (srq->withheld_count > 0)
		count_posted(srq);
	pair(srq);
	srq->claim_count = 0;
	complete_withheld(srq, NULL);
	for (struct srq_claim *claim = srq->claims; claim < srq->claims + count; claim++) {
		srq->ops->scatter(&claim->frame, entry(srq, claim->wqe.id), claim->wqe.id);
		free((void *)claim->frame.data);
		claim->frame.data = NULL;
		if (claim->withhold || claim->reordered)
			withhold(srq, claim);
		else
			complete(srq, claim);
	}
}

void
srq_leave(struct srq *srq, const struct object *member)
{
	complete_withheld(srq, member);
}
