/* SPDX-License-Identifier: BSD-3-Clause */

/* The tunnels that an adapter finds: those of its parser profile, and VXLAN on added ports. */

#include "device/frame/headers.h"
#include "flow.h"
#include "flow_caps.h"
#include "flow_command.h"

/* The number of such an object is its UDP port. */
struct object_class vxlan_port_class = {
	.name = "VXLAN port",
	.kind = KIND_FIRMWARE,
	.size = sizeof(struct object),
	.first_number = UINT16_MAX + 1,
	.limit = MAX_VXLAN_PORTS + 1,
};

struct known_tunnels
flow_known_tunnels(const struct nic *nic)
{
	const unsigned int flex = flex_protocols(nic->config);
	struct known_tunnels known = {
		.geneve = flex & FLEX_GENEVE,
		.vxlan_gpe = flex & FLEX_VXLAN_GPE,
		.gtp = flex & FLEX_GTP,
		.mpls = flex & FLEX_MPLS_OVER_UDP,
		.ip_in_ip = finds_ip_in_ip(nic->config),
	};
	const struct object *port;

	OBJECT_FOREACH(port, nic, &vxlan_port_class)
		if (port->number != VXLAN_PORT && port->number <= UINT16_MAX)
			known.vxlan_ports[known.vxlan_port_count++] = port->number;
	return known;
}

/*
 * Linux adds port 4789 when it starts, although the adapter knows that one anyway, and adds ports
 * only on a physical function. ASSUMED: firmware refuses a port twice, and other functions.
 */
bool
vxlan_port_add(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	const unsigned int port = get(mailbox->in, VXLAN_PORT_NUMBER);

	if (!nic_is_pf(nic->config))
		return mailbox_not_modelled(mailbox,
					    "a VXLAN port of other than a physical function");
	if (object_by_number(&nic->kernel, &vxlan_port_class, port) != NULL ||
	    (port == VXLAN_PORT && !context_is_kernel(mailbox->context)))
		return FLOW_BAD(mailbox, "port %u carries VXLAN already", port);
	if (port != VXLAN_PORT && flow_known_tunnels(nic).vxlan_port_count == MAX_ADDED_VXLAN_PORTS)
		return flow_exhausted(mailbox, "VXLAN ports");
	object_renumber(mailbox->object, port);
	return true;
}
