/* SPDX-License-Identifier: BSD-3-Clause */

/* The objects that only a kernel creates, and that have no file of their own. */

#include "function.h"

enum {
	UMEM_LOG_PAGE_SIZE = FIELD(0x11b, 5),
	UMEM_PAGE_OFFSET = FIELD(0x120, 32),
	UMEM_PAGE_COUNT = FIELD(0x140, 64),
	UMEM_PAGES = 0x30,
	PAGE_WRITABLE = 1 << 1,
};

/* mlx5_ib makes two domains and an SRQ for itself, which only QPs of RDMA transports would use. */
struct object_class xrc_domain_class = {
	.name = "XRC domain",
	.size = sizeof(struct object),
	.first_number = 1,
	.limit = 1 << LOG_MAX_XRC,
};

/* Linux keeps XRC SRQs and RMPs in one table, so their numbers must differ. */
struct object_class xrc_srq_class = {
	.name = "XRC SRQ",
	.size = sizeof(struct object),
	.first_number = 1,
	.limit = 1 << LOG_MAX_XRC,
};

bool
xrc_srq_create(struct mailbox *mailbox)
{
	return context_is_kernel(mailbox->context) ||
	       mailbox_not_modelled(mailbox, "a program's XRC SRQ");
}

/* Firmware does not learn where in its last page a umem ends. */
bool
umem_create(struct mailbox *mailbox)
{
	struct umem *umem = (struct umem *)mailbox->object;
	struct page_list *pages = &umem->base.pages;

	pages->log_size = LOG_ADAPTER_PAGE + get(mailbox->in, UMEM_LOG_PAGE_SIZE);
	pages->offset = get(mailbox->in, UMEM_PAGE_OFFSET);
	pages->count = get(mailbox->in, UMEM_PAGE_COUNT);
	umem->page_size = UINT64_C(1) << pages->log_size;
	if (pages->count == 0 || pages->count > UINT64_MAX >> pages->log_size ||
	    pages->offset >= umem->page_size)
		return mailbox_break(mailbox, RULE_BAD_COMMAND,
				     "%" PRIu64 " pages of %" PRIu64 " bytes, from byte %" PRIu64,
				     pages->count, umem->page_size, pages->offset);
	if (!mailbox_pages(mailbox, pages, UMEM_PAGES, pages->count))
		return false;
	umem->base.span.end = (pages->count << pages->log_size) - pages->offset;
	umem->base.writable = pages->addresses[0] & PAGE_WRITABLE;
	return true;
}

/*
 * libmlx5 frees its UARs just before it closes a context, even if queues still use them. Such a UAR
 * goes with its last queue.
 */
bool
uar_free(struct mailbox *mailbox)
{
	mailbox->object->implicit = true;
	return mailbox->object->users > 0 || object_destroy(mailbox->object) == 0;
}
