/* SPDX-License-Identifier: BSD-3-Clause */

/* Indirection tables. */

#include <stdlib.h>

#include "steering.h"

static void
rqt_release(struct object *object)
{
	free(((struct rqt *)object)->entries);
}

struct object_class rqt_class = {
	.name = "RQT",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct rqt),
	.first_number = 0x90000,
	.limit = 1 << LOG_MAX_RQT,
	.release = rqt_release,
};

static bool
rqt_load(struct mailbox *mailbox, struct rqt *rqt)
{
	const uint8_t *context = mailbox->in + CONTEXT_START;
	const uint8_t *list = field_at(context, RQTC_ENTRIES);
	const unsigned int size = get(context, RQTC_SIZE);
	struct rq **entries;
	bool found = true;

	if (size == 0 || (size & (size - 1)) != 0 || size > rqt->max_size)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "%u entries: not a power of two up to rqt_max_size", size);
	if (mailbox->in_length < CONTEXT_MAILBOX_SIZE + size * RQT_ENTRY_SIZE)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "the mailbox ends before entry %u",
				     size - 1);
	entries = must_realloc(NULL, size * sizeof(struct rq *));
	for (unsigned int i = 0; i < size && found; i++) {
		entries[i] = mailbox_use(mailbox, &rq_class,
					 get(list + i * RQT_ENTRY_SIZE, RQT_ENTRY_RQ));
		found = entries[i] != NULL;
		if (found && !entries[i]->queue.hairpin != !entries[0]->queue.hairpin)
			found = mailbox_break(mailbox, RULE_BAD_COMMAND,
					      "a table of both hairpin and ordinary RQs");
	}
	if (found) {
		free(rqt->entries);
		rqt->entries = entries;
		rqt->size = size;
	} else {
		free(entries);
	}
	object_drop_uses(&rqt->base);
	for (unsigned int i = 0; i < rqt->size; i++)
		mailbox_depend(mailbox, &rqt->entries[i]->base);
	return found;
}

bool
rqt_create(struct mailbox *mailbox)
{
	struct rqt *rqt = (struct rqt *)mailbox->object;

	rqt->max_size = get(mailbox->in + CONTEXT_START, RQTC_MAX_SIZE);
	if (rqt->max_size > 1 << LOG_MAX_RQT_SIZE)
		return mailbox_break(mailbox, RULE_UNADVERTISED, "a size above log_max_rqt_size");
	return rqt_load(mailbox, rqt);
}

bool
rqt_modify(struct mailbox *mailbox)
{
	if (get(mailbox->in, IN_MODIFY_MASK) != MODIFY_RQT_ENTRIES)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "the mask must select the list of RQs");
	return rqt_load(mailbox, (struct rqt *)mailbox->object);
}
