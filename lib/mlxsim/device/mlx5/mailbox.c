/* SPDX-License-Identifier: BSD-3-Clause */

#include "mailbox.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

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
mailbox_window(struct mailbox *mailbox, struct window *window, const char *what, uint32_t umem,
	       uint64_t offset, size_t alignment)
{
	uint64_t page_size;
	size_t size;

	if (mailbox->composite != NULL) {
		*window = mailbox->pins[umem];
		object_use(mailbox->object, &window->registration->base);
		return true;
	}
	window->registration = mailbox_use(mailbox, &umem_class, umem);
	if (window->registration == NULL)
		return false;
	size = window->registration->span.end - window->registration->span.start;
	if (offset > size || window->length > size - offset)
		return mailbox_break(mailbox, RULE_DMA_OUT_OF_BOUNDS,
				     "a %s of %zu bytes at offset %" PRIu64 " in a umem of %zu",
				     what, window->length, offset, size);
	window->addr = sim.front_end->dma_address(window->registration, offset);
	if (((uintptr_t)window->addr | offset) % alignment != 0)
		return mailbox_break(mailbox, RULE_MISALIGNED,
				     "the %s at %p, umem offset %" PRIu64
				     ", needs %zu-byte alignment",
				     what, window->addr, offset, alignment);
	page_size = ((const struct umem *)window->registration)->page_size;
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
