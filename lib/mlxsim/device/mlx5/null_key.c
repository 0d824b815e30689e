/* SPDX-License-Identifier: BSD-3-Clause */

#include "null_key.h"

#include "device/memory/dma.h"

enum {
	GENERAL_DUMP_FILL_MKEY = FIELD(0xf8, 1),
	SPECIAL_DUMP_FILL_MKEY = FIELD(0x40, 32),
};

void
null_key_caps(uint8_t *page, const struct nic_config *config)
{
	set(page, GENERAL_DUMP_FILL_MKEY, has_null_key(config));
}

bool
query_special_contexts(struct mailbox *mailbox)
{
	if (has_null_key(mailbox->context->nic->config))
		set(mailbox->out, SPECIAL_DUMP_FILL_MKEY, NULL_KEY);
	return true;
}
