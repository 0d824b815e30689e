/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * Event queues. An EQ takes the types of event in its mask, and the completions of the CQs that
 * name it. Each time that it is armed, it raises its vector once.
 */

#include <string.h>

#include "device/mlx5/queues.h"
#include "function.h"

enum {
	EQC_PAGE_OFFSET = FIELD(0x54, 6),
	EQC_LOG_SIZE = FIELD(0x63, 5),
	EQC_UAR = FIELD(0x68, 24),
	EQC_VECTOR = FIELD(0xb4, 12),
	EQC_LOG_PAGE_SIZE = FIELD(0xc3, 5),
	CREATE_EQ_TYPES = FIELD(0x2c0, 64), /* from the start of the mailbox */

	EQE_OWNER = BYTES(63, 1),
	DOORBELL_EQ = BYTES(0, 1),
	DOORBELL_CONSUMER = BYTES(1, 3),
	EQ_INDEX_MASK = 0xffffff,
};

struct eq {
	struct object base;
	struct window ring;
	const struct object *uar;
	unsigned int log_size;
	unsigned int vector;
	uint64_t types;
	uint32_t producer;
	uint32_t consumer;
	bool armed;
};

struct object_class eq_class = {
	.name = "EQ",
	.size = sizeof(struct eq),
	.first_number = FIRST_EQN,
	.limit = 1 << LOG_MAX_EQ,
};

bool
eq_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + HEADER_SIZE;
	struct eq *eq = (struct eq *)mailbox->object;
	const struct ring_place place = {.pages = CONTEXT_MAILBOX_SIZE,
					 .log_page_size = get(context, EQC_LOG_PAGE_SIZE),
					 .page_offset = get(context, EQC_PAGE_OFFSET)};

	eq->log_size = get(context, EQC_LOG_SIZE);
	eq->vector = get(context, EQC_VECTOR);
	eq->types = get(mailbox->in, CREATE_EQ_TYPES);
	if (eq->log_size > LOG_MAX_EQ_SIZE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a size above log_max_eq_sz");
	if (eq->vector >= VECTORS)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "vector %u, of %u", eq->vector,
				     VECTORS);
	eq->ring.length = (size_t)EQE_SIZE << eq->log_size;
	eq->uar = mailbox_use(mailbox, &uar_class, get(context, EQC_UAR));
	return eq->uar != NULL && mailbox_ring(mailbox, &eq->ring, &place, ADAPTER_PAGE);
}

struct object *
eq_for_type(const struct nic *nic, unsigned int type)
{
	struct eq *eq;

	OBJECT_FOREACH(eq, nic, &eq_class)
		if (eq->types >> type & 1)
			return &eq->base;
	return NULL;
}

static uint32_t
count_unread(const struct eq *eq)
{
	return (eq->producer - eq->consumer) & EQ_INDEX_MASK;
}

static void
interrupt_if_due(struct eq *eq)
{
	if (!eq->armed || count_unread(eq) == 0)
		return;
	eq->armed = false;
	msix_raise(function_of(eq->base.nic), eq->vector);
}

void
eq_post(struct object *object, uint8_t eqe[EQE_SIZE])
{
	struct eq *eq = (struct eq *)object;
	uint8_t *slot;

	if (eq == NULL)
		return;
	if (count_unread(eq) >= 1U << eq->log_size) {
		rule_broken(RULE_CQ_OVERRUN, object, "no room in %u entries", 1U << eq->log_size);
		return;
	}
	slot = eq->ring.addr + (size_t)EQE_SIZE * (eq->producer % (1U << eq->log_size));
	set(eqe, EQE_OWNER, eq->producer++ >> eq->log_size & 1);
	memcpy(slot, eqe, EQE_SIZE - 1);
	/* The release publishes the event together with its owner bit. */
	__atomic_store_n(slot + EQE_SIZE - 1, eqe[EQE_SIZE - 1], __ATOMIC_RELEASE);
	interrupt_if_due(eq);
}

void
eq_doorbell(const struct object *uar, const uint8_t *doorbell, bool arms)
{
	const uint32_t number = get(doorbell, DOORBELL_EQ);
	struct eq *eq = object_by_number(&uar->nic->kernel, &eq_class, number);

	if (eq == NULL || eq->uar != uar) {
		rule_broken(RULE_BAD_DOORBELL, uar, "no EQ %#x uses this page", number);
		return;
	}
	eq->consumer = get(doorbell, DOORBELL_CONSUMER);
	eq->armed |= arms;
	interrupt_if_due(eq);
}
