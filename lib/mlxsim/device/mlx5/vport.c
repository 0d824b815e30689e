/* SPDX-License-Identifier: BSD-3-Clause */

#include "vport.h"

#include <string.h>

#include "device/wire/wire.h"
#include "setup/shared.h"

enum {
	IN_OTHER_VPORT = FIELD(0x40, 1),

	ADAPTER_IEEE_VENDOR = FIELD(0xc8, 24),
	ADAPTER_BOARD_ID = FIELD(0x780, 128),
	IEEE_VENDOR_MELLANOX = 0x02c9,

	ISSI_CURRENT = FIELD(0x50, 16),
	ISSI_SUPPORTED = FIELD(0x360, 32),

	VPORT_MIN_WQE_INLINE_MODE = FIELD(0x05, 3),
	VPORT_NO_MULTICAST_LOOPBACK = FIELD(0x1d, 1),
	VPORT_NO_UNICAST_LOOPBACK = FIELD(0x1e, 1),
	VPORT_MTU = FIELD(0x130, 16),
	VPORT_SYSTEM_IMAGE_GUID = FIELD(0x140, 64),
	VPORT_NODE_GUID = FIELD(0x1c0, 64),
	VPORT_PERMANENT_ADDRESS = FIELD(0x7b0, 48),

	VPORT_ADMIN_STATE = FIELD(0x78, 4),
	VPORT_STATE = FIELD(0x7c, 4),

	/* Each kind of frame has a pair of counters for receiving, and then one for sending. */
	TRAFFIC_FRAMES = BYTES(0, 8),
	TRAFFIC_BYTES = BYTES(8, 8),
	TRAFFIC_SIZE = 16,
};

bool
vport_is_own(struct mailbox *mailbox)
{
	return !get(mailbox->in, IN_OTHER_VPORT) ||
	       mailbox_break(mailbox, RULE_UNADVERTISED, "another vport");
}

bool
query_adapter(struct mailbox *mailbox)
{
	const char *board = mailbox->context->nic->config->model->board_id;
	uint8_t *adapter = mailbox->out + HEADER_SIZE;

	set(adapter, ADAPTER_IEEE_VENDOR, IEEE_VENDOR_MELLANOX);
	memcpy(field_at(adapter, ADAPTER_BOARD_ID), board,
	       strnlen(board, field_bytes(ADAPTER_BOARD_ID)));
	return true;
}

bool
query_issi(struct mailbox *mailbox)
{
	set(mailbox->out, ISSI_CURRENT, ISSI);
	set(mailbox->out, ISSI_SUPPORTED, 1 << ISSI);
	return true;
}

bool
query_vport_context(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	uint8_t *vport = mailbox->out + HEADER_SIZE;

	if (!vport_is_own(mailbox))
		return false;
	set(vport, VPORT_MIN_WQE_INLINE_MODE,
	    nic->config->inline_l2 ? INLINE_MODE_L2 : INLINE_MODE_NONE);
	set(vport, VPORT_MTU, sim.front_end->read_port(wire_end(nic, 1)).mtu + PORT_MTU_OVERHEAD);
	set(vport, VPORT_NO_MULTICAST_LOOPBACK, nic->loopback_users == 0);
	set(vport, VPORT_NO_UNICAST_LOOPBACK, nic->loopback_users == 0);
	set(vport, VPORT_SYSTEM_IMAGE_GUID, nic_guid(nic->config->card));
	set(vport, VPORT_NODE_GUID, nic_guid(nic->index));
	port_mac((struct port_config){nic->index, 1}, field_at(vport, VPORT_PERMANENT_ADDRESS));
	return true;
}

bool
query_vport_state(struct mailbox *mailbox)
{
	if (!vport_is_own(mailbox))
		return false;
	set(mailbox->out, VPORT_ADMIN_STATE, 1);
	set(mailbox->out, VPORT_STATE, wire_has_link(mailbox->context->nic, 1));
	return true;
}

bool
query_vport_counters(struct mailbox *mailbox)
{
	static const size_t places[CAST_COUNT] = {
		[BROADCAST] = 0x70, [UNICAST] = 0x90, [MULTICAST] = 0xb0};
	const struct shared_port *port = &shared->ports[wire_end(mailbox->context->nic, 1)];

	if (!vport_is_own(mailbox))
		return false;
	for (enum cast cast = UNICAST; cast < CAST_COUNT; cast++) {
		uint8_t *received = mailbox->out + places[cast];

		set(received, TRAFFIC_FRAMES, port->accepted.frames[cast]);
		set(received, TRAFFIC_BYTES, port->accepted.bytes[cast]);
		set(received + TRAFFIC_SIZE, TRAFFIC_FRAMES, port->sent.frames[cast]);
		set(received + TRAFFIC_SIZE, TRAFFIC_BYTES, port->sent.bytes[cast]);
	}
	return true;
}
