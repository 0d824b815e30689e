/* SPDX-License-Identifier: BSD-3-Clause */

#include "mkey.h"

#include <stdlib.h>
#include <string.h>

enum {
	MKC_FREE = FIELD(0x01, 1),
	MKC_MODE_HIGH = FIELD(0x03, 3),
	MKC_ALLOWS_UMR = FIELD(0x10, 1),
	MKC_LOCAL_WRITE = FIELD(0x14, 1),
	MKC_MODE = FIELD(0x16, 2),
	MKC_VARIANT = FIELD(0x38, 8),
	MKC_WHOLE_RANGE = FIELD(0x60, 1),
	MKC_PD = FIELD(0x68, 24),
	MKC_START = FIELD(0x80, 64),
	MKC_LENGTH = FIELD(0xc0, 64),
	MKC_OCTWORDS = FIELD(0x1a0, 32),
	MKC_LOG_PAGE_SIZE = FIELD(0x1da, 6),
	MODE_PHYSICAL = 0,
	MODE_PAGES = 1,
	MODE_KEYS = 2,

	/* An entry of a list of keys. */
	KLM_SIZE = 16,
	KLM_LENGTH = BYTES(0, 4),
	KLM_KEY = BYTES(4, 4),
	KLM_ADDRESS = BYTES(8, 8),

	/* From the start of the mailbox. */
	CREATE_MKEY_IN_UMEM = FIELD(0x61, 1),
	CREATE_MKEY_OCTWORDS = FIELD(0x300, 32),
	CREATE_MKEY_UMEM = FIELD(0x320, 32),
	CREATE_MKEY_UMEM_OFFSET = FIELD(0x340, 64),

	/* From the start of the WQE. */
	UMR_KEY = BYTES(12, 4),
	UMR_INLINE = FIELD(0x80, 1),
	UMR_CHECK = FIELD(0x81, 2),
	UMR_HAS_OFFSET = FIELD(0x83, 1),
	UMR_OCTWORDS = BYTES(20, 2),
	UMR_OFFSET_LOW = BYTES(22, 2),
	UMR_MASK = BYTES(24, 8),
	UMR_OFFSET_HIGH = BYTES(32, 4),
	UMR_CONTEXT = 64,
	UMR_PAGES = 128,
	MUST_BE_FREE = 1,
	MUST_BE_IN_USE = 2,

	SETS_LENGTH = 1 << 0,
	SETS_PAGE_SIZE = 1 << 1,
	SETS_START = 1 << 6,
	SETS_PD = 1 << 7,
	SETS_VARIANT = 1 << 13,
	SETS_LOCAL_WRITE = 1 << 18,
	SETS_FREE = 1 << 29,

	PAGES_PER_OCTWORD = 2,
	/* Linux writes whole lines of 64 bytes, even into a key that it has made smaller. */
	PAGES_PER_LINE = 8,
};

/* Takes the fields of a key's context that the mask selects, but for the PD. */
static void
read_context(struct registration *mr, const uint8_t *context, uint64_t mask)
{
	struct page_list *pages = &mr->pages;

	if (mask & SETS_LENGTH)
		mr->size = get(context, MKC_WHOLE_RANGE) ? UINT64_MAX : get(context, MKC_LENGTH);
	if (mask & SETS_PAGE_SIZE)
		pages->log_size = get(context, MKC_LOG_PAGE_SIZE);
	if (mask & SETS_START)
		mr->iova = get(context, MKC_START);
	if (mask & SETS_VARIANT)
		mr->key = mr->base.number << 8 | get(context, MKC_VARIANT);
	if (mask & SETS_LOCAL_WRITE)
		mr->writable = get(context, MKC_LOCAL_WRITE);
	if (mask & SETS_FREE)
		mr->free = get(context, MKC_FREE);
	pages->offset = mr->iova % (UINT64_C(1) << pages->log_size);
}

static bool
cover_umem(struct mailbox *mailbox, struct registration *mr)
{
	uint64_t size;

	mr->umem = mailbox_use(mailbox, &umem_class, get(mailbox->in, CREATE_MKEY_UMEM));
	if (mr->umem == NULL)
		return false;
	mr->umem_offset = get(mailbox->in, CREATE_MKEY_UMEM_OFFSET);
	size = mr->umem->span.end - mr->umem->span.start;
	if (mr->umem_offset > size || mr->size > size - mr->umem_offset)
		return mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS,
				     "%" PRIu64 " bytes at offset %" PRIu64
				     " in a umem of %" PRIu64,
				     mr->size, mr->umem_offset, size);
	if (mr->writable && !mr->umem->writable)
		return mailbox_break(mailbox, RULE_WRONG_KEY, "the umem does not allow writing");
	return true;
}

static bool
cover_key(struct mailbox *mailbox, struct registration *mr)
{
	const uint8_t *klm = mailbox->in + CONTEXT_MAILBOX_SIZE;
	struct registration *other;
	uint64_t offset;

	if (mailbox->in_length < CONTEXT_MAILBOX_SIZE + KLM_SIZE || get(klm, KLM_LENGTH) < mr->size)
		return mailbox_not_modelled(mailbox, "a key over several keys");
	other = mr_find(mailbox->context, get(klm, KLM_KEY));
	if (other == NULL || other == mr || other->pd != mr->pd ||
	    (mr->writable && !other->writable))
		return mailbox_break(mailbox, RULE_WRONG_KEY,
				     "the listed key does not allow this one");
	offset = get(klm, KLM_ADDRESS) - other->iova;
	if (offset > other->size || mr->size > other->size - offset)
		return mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS,
				     "the listed key is too short");
	mailbox_depend(mailbox, &other->base);
	mr->umem = other->umem != NULL ? other->umem : other;
	mr->umem_offset = other->umem_offset + offset;
	return true;
}

static bool
cover_pages(struct mailbox *mailbox, struct registration *mr, const uint8_t *context)
{
	const uint64_t given = get(mailbox->in, CREATE_MKEY_OCTWORDS) * PAGES_PER_OCTWORD;
	const uint64_t room = get(context, MKC_OCTWORDS) * PAGES_PER_OCTWORD;

	if (given > room)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "more pages than the key holds");
	mr->allows_umr = get(context, MKC_ALLOWS_UMR);
	mr->pages.count = room + -room % PAGES_PER_LINE;
	return mailbox_pages(mailbox, &mr->pages, CONTEXT_MAILBOX_SIZE, given);
}

bool
mkey_create(struct mailbox *mailbox)
{
	const uint8_t *context = mailbox->in + HEADER_SIZE;
	const unsigned int mode = get(context, MKC_MODE_HIGH) << 2 | get(context, MKC_MODE);
	struct registration *mr = (struct registration *)mailbox->object;
	const bool in_umem = !mailbox->from_bus || get(mailbox->in, CREATE_MKEY_IN_UMEM);

	if (mode != MODE_PAGES && mode != MODE_KEYS && (mode != MODE_PHYSICAL || in_umem))
		return mailbox_not_modelled(mailbox, "this access mode");
	read_context(mr, context, UINT64_MAX);
	mr->pd = mailbox_use(mailbox, &pd_class, get(context, MKC_PD));
	if (mr->pd == NULL)
		return false;
	if (mode == MODE_KEYS)
		return cover_key(mailbox, mr);
	if (in_umem)
		return cover_umem(mailbox, mr);
	if (mode == MODE_PAGES)
		return cover_pages(mailbox, mr, context);
	mr->pages = (struct page_list){NULL, 1, LOG_WHOLE_BUS, mr->iova};
	return mailbox_pages(mailbox, &mr->pages, 0, 0);
}

/* The pages follow in the WQE, or lie where a data segment says. */
static bool
load_pages(struct sender *sender, struct page_list *pages)
{
	const uint8_t *wqe = sender->wqe;
	const uint64_t count = get(wqe, UMR_OCTWORDS) * PAGES_PER_OCTWORD;
	const size_t length = count * sizeof(uint64_t);
	uint64_t first = 0;

	if (count == 0)
		return true;
	if (get(wqe, UMR_HAS_OFFSET))
		first = (get(wqe, UMR_OFFSET_HIGH) << 16 | get(wqe, UMR_OFFSET_LOW)) *
			PAGES_PER_OCTWORD;
	if (first + count > pages->count)
		return MALFORMED(sender, "pages beyond the %" PRIu64 " of the key", pages->count);
	if (sender->size - UMR_PAGES < (get(wqe, UMR_INLINE) ? length : SEGMENT_SIZE))
		return MALFORMED(sender, "it ends before its pages");
	if (get(wqe, UMR_INLINE)) {
		memcpy(pages->addresses + first, wqe + UMR_PAGES, length);
	} else if (!dma_read(sender->agent, get(wqe + UMR_PAGES, DATA_KEY),
			     get(wqe + UMR_PAGES, DATA_ADDRESS), pages->addresses + first,
			     length)) {
		sender->syndrome = SYNDROME_PROTECTION;
		return false;
	}
	for (uint64_t i = first; i < first + count; i++)
		pages->addresses[i] = be64toh(pages->addresses[i]);
	return true;
}

bool
mkey_execute_umr(struct sender *sender)
{
	const struct context *kernel = sender->agent->queue->context;
	const uint8_t *wqe = sender->wqe;
	struct object *pd = NULL;
	struct registration *mr;

	if (sender->size < UMR_PAGES)
		return MALFORMED(sender, "a UMR without a key's context");
	mr = object_by_number(kernel, &mr_class, get(wqe, UMR_KEY) >> 8);
	if (mr == NULL || !mr->allows_umr ||
	    get(wqe, UMR_CHECK) == (mr->free ? MUST_BE_IN_USE : MUST_BE_FREE))
		return sender_fail(sender, RULE_WRONG_KEY, SYNDROME_PROTECTION,
				   "key %#x is not one that this UMR may change",
				   (unsigned int)get(wqe, UMR_KEY));
	if (get(wqe, UMR_MASK) & SETS_PD) {
		pd = object_by_number(kernel, &pd_class, get(wqe + UMR_CONTEXT, MKC_PD));
		if (pd == NULL)
			return MALFORMED(sender, "a UMR that names no PD");
	}
	if (!load_pages(sender, &mr->pages))
		return false;
	read_context(mr, wqe + UMR_CONTEXT, get(wqe, UMR_MASK));
	if (pd != NULL) {
		object_drop_uses(&mr->base);
		object_use(&mr->base, pd);
		mr->pd = pd;
	}
	return true;
}
