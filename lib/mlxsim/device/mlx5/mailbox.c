/* SPDX-License-Identifier: BSD-3-Clause */

#include "mailbox.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "caps.h"

struct object_class umem_class = {
	.name = "umem",
	.kind = KIND_UMEM,
	.size = sizeof(struct umem),
	.first_number = 0x20000,
	.limit = 1 << LOG_MAX_UMEM,
	.release = memory_release,
	.regions = memory_regions,
};

bool
mailbox_break(struct mailbox *mailbox, enum rule rule, const char *format, ...)
{
	char subject[64];
	va_list args;

	snprintf(subject, sizeof(subject), "%s %s", mailbox->context->nic->name, mailbox->name);
	va_start(args, format);
	rule_vbroken(rule, subject, format, args);
	va_end(args);
	mailbox->status = rule == RULE_ILLEGAL_STATE ? STATUS_BAD_STATE : STATUS_BAD_PARAMETER;
	return false;
}

bool
mailbox_not_modelled(struct mailbox *mailbox, const char *what)
{
	refuse(EREMOTEIO, "%s: %s is not modelled", mailbox->name, what);
	mailbox->status = STATUS_BAD_PARAMETER;
	return false;
}

bool
mailbox_lacks_features(struct mailbox *mailbox, const uint8_t *base, const struct feature *features)
{
	for (; features->name != NULL; features++)
		if (get(base, features->field) != 0)
			return mailbox_break(mailbox, RULE_UNADVERTISED, "%s", features->name);
	return true;
}

/*
 * A part is destroyed with its verbs object, so a user of the part depends on the verbs object too.
 */
void
mailbox_depend(struct mailbox *mailbox, struct object *object)
{
	struct object *composite = object->composite;

	object_use(mailbox->object, object);
	if (composite != NULL && composite != mailbox->composite)
		object_use(mailbox->object, composite);
}

void *
mailbox_use(struct mailbox *mailbox, const struct object_class *class, uint32_t number)
{
	struct object *object = object_by_number(mailbox->context, class, number);

	if (object == NULL) {
		mailbox_break(mailbox, RULE_BAD_COMMAND, "this context has no %s %#x", class->name,
			      number);
		mailbox->status = STATUS_BAD_RESOURCE;
		return NULL;
	}
	mailbox_depend(mailbox, object);
	return object;
}

bool
mailbox_pages(struct mailbox *mailbox, struct page_list *list, size_t offset, uint64_t given)
{
	if (offset > mailbox->in_length || given > (mailbox->in_length - offset) / sizeof(uint64_t))
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "the mailbox is too short for %" PRIu64 " pages", given);
	if (list->count <= MAX_LISTED_PAGES)
		list->addresses = calloc(list->count + 1, sizeof(uint64_t));
	if (list->addresses == NULL) {
		refuse(ENOMEM, "%s: a list of %" PRIu64 " pages", mailbox->name, list->count);
		mailbox->status = STATUS_LIMIT;
		return false;
	}
	for (uint64_t i = 0; i < given; i++)
		list->addresses[i] = get(mailbox->in + offset + i * sizeof(uint64_t), BYTES(0, 8));
	return true;
}

static bool
open_on_bus(struct mailbox *mailbox, struct window *window, const char *what,
	    const struct page_list *pages, uint64_t at)
{
	return window_open(window, mailbox->object, pages, at) ||
	       mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS, "the %s is not in memory", what);
}

static bool
find_in_umem(struct mailbox *mailbox, struct window *window, const char *what, uint32_t number,
	     uint64_t offset, size_t alignment)
{
	struct registration *umem;
	uint64_t page_size;
	size_t size;

	if (mailbox->composite != NULL) {
		*window = mailbox->pins[number];
		object_use(mailbox->object, &window->registration->base);
		return true;
	}
	window->registration = umem = mailbox_use(mailbox, &umem_class, number);
	if (umem == NULL)
		return false;
	size = umem->span.end - umem->span.start;
	if (offset > size || window->length > size - offset)
		return mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS,
				     "a %s of %zu bytes at offset %" PRIu64 " in a umem of %zu",
				     what, window->length, offset, size);
	if (umem->pages.addresses == NULL)
		window->addr = sim.front_end->dma_address(umem, offset);
	else if (!open_on_bus(mailbox, window, what, &umem->pages, offset))
		return false;
	window->registration->writable = umem->writable;
	if (((uintptr_t)window->addr | offset) % alignment != 0)
		return mailbox_break(mailbox, RULE_MISALIGNED,
				     "the %s at %p, umem offset %" PRIu64
				     ", needs %zu-byte alignment",
				     what, window->addr, offset, alignment);
	page_size = ((const struct umem *)umem)->page_size;
	if (alignment > RECORD_SIZE && offset % page_size >= ADAPTER_PAGE)
		return mailbox_break(mailbox, RULE_MISALIGNED,
				     "the %s at offset %" PRIu64
				     " of a umem whose pages may have %" PRIu64
				     " bytes; ask for smaller ones with pgsz_bitmap",
				     what, offset, page_size);
	if (window_is_stale(window))
		return mailbox_break(mailbox, RULE_STALE_REGISTRATION,
				     "the %s's pages were unmapped or replaced after registration",
				     what);
	return true;
}

bool
mailbox_ring(struct mailbox *mailbox, struct window *window, const struct ring_place *place,
	     size_t alignment)
{
	struct page_list pages = {.log_size = LOG_ADAPTER_PAGE + place->log_page_size};
	bool found;

	if (place->in_umem || !mailbox->from_bus) {
		if (place->page_offset != 0)
			return mailbox_not_modelled(mailbox, "a page offset in a umem");
		return find_in_umem(mailbox, window, "ring", place->umem, place->umem_offset,
				    alignment);
	}
	pages.offset = (uint64_t)place->page_offset << (pages.log_size - LOG_PAGE_OFFSET_UNITS);
	pages.count = ((pages.offset + window->length - 1) >> pages.log_size) + 1;
	found = mailbox_pages(mailbox, &pages, place->pages, pages.count) &&
		open_on_bus(mailbox, window, "ring", &pages, 0);
	free(pages.addresses);
	return found;
}

bool
mailbox_record(struct mailbox *mailbox, struct window *window, bool in_umem, uint32_t umem,
	       uint64_t address)
{
	const struct page_list bus = {&(uint64_t){0}, 1, LOG_WHOLE_BUS, 0};

	window->length = RECORD_SIZE;
	if (in_umem || !mailbox->from_bus)
		return find_in_umem(mailbox, window, "doorbell record", umem, address, RECORD_SIZE);
	if (address % RECORD_SIZE != 0)
		return mailbox_break(mailbox, RULE_MISALIGNED,
				     "the doorbell record at %#" PRIx64 " needs %u-byte alignment",
				     address, RECORD_SIZE);
	return open_on_bus(mailbox, window, "doorbell record", &bus, address);
}
