/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * A frame's way through the flow tables.
 *
 * A frame starts at the root table of its direction. An entry counts it, then edits it, and then
 * drops it, allows it out, or gives a copy to each destination. The edits come in this order:
 * decap, VLAN pop, header modification, VLAN push, encap. Later tables, the hash and the CQE see
 * the edited frame. A flow tag lasts until an entry sets another that is not 0.
 *
 * A frame that matches no entry goes on to the table's miss table. Without one, or without a root,
 * a received frame is dropped and a sent frame leaves. Drops count as rx_no_rule or tx_no_rule.
 */

#ifndef MLXSIM_DEVICE_MLX5_FLOW_H
#define MLXSIM_DEVICE_MLX5_FLOW_H

#include "device/frame/packet.h"
#include "mailbox.h"

/* flow.c */
void flow_receive(struct nic *nic, const struct packet *packet);
/* Sends a frame by this port, or WIRE_NO_PORT. The metadata is that of its WQE. */
void flow_transmit(struct nic *nic, unsigned int port, const uint8_t *frame, size_t length,
		   uint32_t metadata);

/* flow_parser.c */
extern struct object_class vxlan_port_class;

bool vxlan_port_add(struct mailbox *mailbox);
struct known_tunnels flow_known_tunnels(const struct nic *nic);

#endif
