/* SPDX-License-Identifier: BSD-3-Clause */

/* What the kernel tells firmware about its vport: addresses, VLANs, and loopback. */

#include <string.h>

#include "device/mlx5/vport.h"
#include "function.h"

enum {
	MODIFY_FIELDS = FIELD(0x60, 32),
	MODIFIES_LIST = 1 << 2,
	MODIFIES_UNICAST_LOOPBACK = 1 << 11,
	/* The others are multicast loopback, the MTU, the wish for events, and promiscuity. */
	MODIFIABLE = MODIFIES_LIST | MODIFIES_UNICAST_LOOPBACK | 1 << 10 | 1 << 6 | 1 << 5 | 1 << 4,
	MODIFY_NO_UNICAST_LOOPBACK = FIELD(0x800 + 0x1e, 1),
	MODIFY_LIST_TYPE = FIELD(0x800 + 0x785, 3),
	MODIFY_LIST_SIZE = FIELD(0x800 + 0x794, 12),
	LIST_OF_UNICAST = 0,
	LIST_OF_VLANS = 2,
	LIST_START = 0x200,
	ENTRY_SIZE = 8,
	ENTRY_ADDRESS = BYTES(2, 6),
	ENTRY_VLAN = FIELD(0x14, 12),

	OUT_PKEY = BYTES(HEADER_SIZE + 2, 2),
	DEFAULT_PKEY = 0xffff,
};

static void
take_list(struct vport *vport, unsigned int type, const uint8_t *entries, size_t count)
{
	if (type == LIST_OF_UNICAST) {
		for (size_t i = 0; i < count; i++)
			memcpy(vport->addresses[i],
			       field_at(entries + i * ENTRY_SIZE, ENTRY_ADDRESS), ETH_ALEN);
		vport->address_count = count;
	} else if (type == LIST_OF_VLANS) {
		memset(vport->vlans, 0, sizeof(vport->vlans));
		for (size_t i = 0; i < count; i++)
			vport->vlans[get(entries + i * ENTRY_SIZE, ENTRY_VLAN)] = true;
	}
}

bool
vport_modify(struct mailbox *mailbox)
{
	const size_t count = get(mailbox->in, MODIFY_LIST_SIZE);
	const uint32_t fields = get(mailbox->in, MODIFY_FIELDS);
	struct nic *nic = mailbox->context->nic;

	if (!vport_is_own(mailbox))
		return false;
	if (fields & ~MODIFIABLE)
		return mailbox_not_modelled(mailbox, "a change of this field");
	if (count > 1 << LOG_MAX_ADDRESS_LIST ||
	    mailbox->in_length < LIST_START + count * ENTRY_SIZE)
		return mailbox_break(mailbox, RULE_BAD_COMMAND, "a list of %zu addresses", count);
	if (fields & MODIFIES_UNICAST_LOOPBACK)
		nic->loopback_users = !get(mailbox->in, MODIFY_NO_UNICAST_LOOPBACK);
	if (fields & MODIFIES_LIST)
		take_list(&function_of(nic)->vport, get(mailbox->in, MODIFY_LIST_TYPE),
			  mailbox->in + LIST_START, count);
	return true;
}

bool
vport_query_pkey(struct mailbox *mailbox)
{
	set(mailbox->out, OUT_PKEY, DEFAULT_PKEY);
	return vport_is_own(mailbox);
}

/* Linux puts the interface's own address first in the list. */
bool
vport_has_address(unsigned int end, const uint8_t *mac)
{
	const struct vport *vport = &function_at(end)->vport;

	for (unsigned int i = 0; i < vport->address_count; i++)
		if (memcmp(vport->addresses[i], mac, ETH_ALEN) == 0)
			return true;
	return false;
}

bool
vport_has_vlan(unsigned int end, unsigned int id)
{
	return function_at(end)->vport.vlans[id];
}
