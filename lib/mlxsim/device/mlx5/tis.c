/* SPDX-License-Identifier: BSD-3-Clause */

/* Transport domains, and the TISes through which SQs send. */

#include <errno.h>

#include "caps.h"
#include "mailbox.h"

struct object_class domain_class = {
	.name = "transport domain",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct object),
	.first_number = 0x30000,
	.limit = 1 << LOG_MAX_DOMAIN,
};

struct object_class tis_class = {
	.name = "TIS",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct object),
	.first_number = 0x40000,
	.limit = 1 << LOG_MAX_TIS,
};

/*
 * Linux grants a DevX context raw transmission only if its creator has CAP_NET_RAW.
 * ASSUMED: firmware enforces that on CREATE_TIS, without which there is no SQ.
 */
bool
tis_create(struct mailbox *mailbox)
{
	if (!mailbox->context->raw && mailbox->composite == NULL) {
		refuse(EREMOTEIO, "CREATE_TIS on a context opened without CAP_NET_RAW");
		mailbox->status = STATUS_BAD_PARAMETER;
		return false;
	}
	return mailbox_use(mailbox, &domain_class, get(mailbox->in + CONTEXT_START, TISC_DOMAIN));
}

bool
tis_query(struct mailbox *mailbox)
{
	const struct object *domain = mailbox->object->used[0];

	set(mailbox->out + HEADER_SIZE, TISC_DOMAIN, domain->number);
	return true;
}
