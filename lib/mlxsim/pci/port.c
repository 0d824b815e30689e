/* SPDX-License-Identifier: BSD-3-Clause */

/*
 * The adapter's registers, most of which concern its port.
 *
 * A cable has a link while both of its ports are up and allow a speed in common. Every function has
 * a cable of its own, so a virtual function controls its port as a physical one does, and no
 * e-switch filters frames by the vport's lists of addresses.
 */

#include <linux/if_ether.h>
#include <string.h>

#include "device/mlx5/vport.h"
#include "device/wire/wire.h"
#include "function.h"
#include "setup/shared.h"

enum {
	ACCESS_READS = 1, /* the opcode modifier */
	ACCESS_REGISTER = FIELD(0x50, 16),

	PMLP = 0x5002, /* Its zeros say that the port has module 0. */
	PTYS = 0x5004,
	PPLM = 0x5023,
	PCAM = 0x507f,
	MCIA = 0x9014,

	PMTU = 0x5003,
	PMTU_MAX = FIELD(0x20, 16),
	PMTU_ADMIN = FIELD(0x40, 16),
	PMTU_OPERATIONAL = FIELD(0x60, 16),

	PAOS = 0x5006,
	PAOS_ADMIN = FIELD(0x14, 4),
	PAOS_OPERATIONAL = FIELD(0x1c, 4),
	PAOS_SETS_ADMIN = FIELD(0x20, 1),
	PORT_UP = 1,
	PORT_DOWN = 2,

	PFCC = 0x5007,
	PFCC_TX_PAUSE = FIELD(0x40, 1),
	PFCC_KEEPS_TX_PAUSE = FIELD(0x42, 1),
	PFCC_RX_PAUSE = FIELD(0x60, 1),
	PFCC_KEEPS_RX_PAUSE = FIELD(0x62, 1),

	PPCNT = 0x5008,
	PPCNT_GROUP = FIELD(0x1a, 6),
	GROUP_IEEE_802_3 = 0,
	PPCNT_BAD_FCS = FIELD(0xc0, 64),
	PPCNT_TOO_LONG = FIELD(0x340, 64),

	NODE_DESCRIPTION = 0x6001,
	HOST_ENDIANNESS = 0x7004,

	/* The registers that tell the firmware's version. */
	MCQS = 0x9060,
	MCQS_IS_LAST = FIELD(0x00, 1),
	MCQS_COMPONENT = FIELD(0x30, 16),
	COMPONENT_BOOT_IMAGE = 1,
	MCQI = 0x9061,
	MCQI_TYPE = FIELD(0x5b, 5),
	TYPE_VERSION = 1,
	MCQI_VERSION = FIELD(0xe0, 32),
	MCAM = 0x907f,
	MCAM_GROUP = FIELD(0x18, 8),
	MCAM_HAS_MCQI_AND_MCQS = FIELD(0x5e, 2),

	EQE_SUBTYPE = BYTES(3, 1),
	EQE_PORT = FIELD(40 * 8, 4),
	SUBTYPE_DOWN = 1,
	SUBTYPE_ACTIVE = 4,
};

void
port_reset(struct function *function)
{
	function->port = (struct port){.up = true,
				       .link = true,
				       .mtu = ETH_DATA_LEN + PORT_MTU_OVERHEAD,
				       .modes = link_modes(function->nic->config)};
	function->vport = (struct vport){0};
	function->nic->loopback_users = 0;
}

static bool
is_up(const struct function *function)
{
	return function->port.up && !function->nic->removed;
}

struct port_state
port_read(unsigned int end)
{
	const struct function *own = function_at(end);

	return (struct port_state){
		.up = is_up(own),
		.link = is_up(own) && is_up(function_at(wire_far_end(end))) &&
			physical_common_modes(end) != 0,
		.mtu = own->port.mtu - PORT_MTU_OVERHEAD,
	};
}

void
ports_poll(void)
{
	for (struct nic *nic = sim.nics; nic < sim.nics + sim.config.nic_count; nic++) {
		struct port *port = &function_of(nic)->port;
		uint8_t eqe[EQE_SIZE] = {0};

		if (nic->removed || port->link == wire_has_link(nic, 1))
			continue;
		port->link = !port->link;
		set(eqe, EQE_TYPE, EVENT_PORT_CHANGE);
		set(eqe, EQE_SUBTYPE, port->link ? SUBTYPE_ACTIVE : SUBTYPE_DOWN);
		set(eqe, EQE_PORT, 1);
		eq_post(eq_for_type(nic, EVENT_PORT_CHANGE), eqe);
	}
}

static bool
access_mtu(const struct access *access)
{
	const unsigned int max = access->mailbox->context->nic->config->max_mtu + PORT_MTU_OVERHEAD;
	const unsigned int mtu =
		access->in != NULL ? get(access->in, PMTU_ADMIN) : access->port->mtu;

	if (mtu < ETH_MIN_MTU + PORT_MTU_OVERHEAD || mtu > max)
		return mailbox_break(access->mailbox, RULE_BAD_COMMAND, "an MTU of %u", mtu);
	access->port->mtu = mtu;
	set(access->out, PMTU_MAX, max);
	set(access->out, PMTU_ADMIN, mtu);
	set(access->out, PMTU_OPERATIONAL, mtu);
	return true;
}

static bool
access_state(const struct access *access)
{
	const struct nic *nic = access->mailbox->context->nic;

	if (access->in != NULL && get(access->in, PAOS_SETS_ADMIN))
		access->port->up = get(access->in, PAOS_ADMIN) == PORT_UP;
	set(access->out, PAOS_ADMIN, access->port->up ? PORT_UP : PORT_DOWN);
	set(access->out, PAOS_OPERATIONAL, wire_has_link(nic, 1) ? PORT_UP : PORT_DOWN);
	return true;
}

static bool
access_pause(const struct access *access)
{
	struct shared_port *port = &shared->ports[access->end];

	if (access->in != NULL && !get(access->in, PFCC_KEEPS_TX_PAUSE))
		port->tx_pause_off = !get(access->in, PFCC_TX_PAUSE);
	if (access->in != NULL && !get(access->in, PFCC_KEEPS_RX_PAUSE))
		port->rx_pause_off = !get(access->in, PFCC_RX_PAUSE);
	set(access->out, PFCC_TX_PAUSE, !port->tx_pause_off);
	set(access->out, PFCC_RX_PAUSE, !port->rx_pause_off);
	return true;
}

/* The arguments are the indices of the direction's counters: all frames, bytes, and multicast. */
static void
report_traffic(uint8_t *out, const struct traffic *traffic, unsigned int frames, unsigned int bytes,
	       unsigned int multicast)
{
	uint8_t *counters = out + sizeof(uint64_t);

	set(counters, BYTES(8 * frames, 8), traffic_frames(traffic));
	set(counters, BYTES(8 * bytes, 8), traffic_wire_bytes(traffic));
	set(counters, BYTES(8 * multicast, 8), traffic->frames[MULTICAST]);
	set(counters, BYTES(8 * (multicast + 1), 8), traffic->frames[BROADCAST]);
}

/* The counters of the other groups stay at 0. */
static bool
access_counters(const struct access *access)
{
	const struct shared_port *port = &shared->ports[access->end];

	if (get(access->mailbox->in + HEADER_SIZE, PPCNT_GROUP) != GROUP_IEEE_802_3)
		return true;
	report_traffic(access->out, &port->sent, 0, 4, 6);
	report_traffic(access->out, &port->arrived, 1, 5, 8);
	set(access->out, PPCNT_BAD_FCS, port->bad_fcs);
	set(access->out, PPCNT_TOO_LONG, port->over_mtu);
	return true;
}

static bool
access_description(const struct access *access)
{
	if (access->in != NULL)
		memcpy(access->port->description, access->in, NODE_DESCRIPTION_SIZE);
	memcpy(access->out, access->port->description, NODE_DESCRIPTION_SIZE);
	return true;
}

static bool
access_register_list(const struct access *access)
{
	if (get(access->mailbox->in + HEADER_SIZE, MCAM_GROUP) == 0)
		set(access->out, MCAM_HAS_MCQI_AND_MCQS, 3);
	return true;
}

static bool
access_component(const struct access *access)
{
	set(access->out, MCQS_IS_LAST, 1);
	set(access->out, MCQS_COMPONENT, COMPONENT_BOOT_IMAGE);
	return true;
}

static bool
access_version(const struct access *access)
{
	const uint16_t *version = access->mailbox->context->nic->config->model->firmware;

	if (get(access->mailbox->in + HEADER_SIZE, MCQI_TYPE) != TYPE_VERSION)
		return mailbox_not_modelled(access->mailbox, "this fact about the firmware");
	set(access->out, MCQI_VERSION, version[0] << 24 | version[1] << 16 | version[2]);
	return true;
}

static const struct {
	uint16_t id;
	uint16_t size;
	bool (*access)(const struct access *access); /* NULL if the register changes nothing */
} registers[] = {
	{PMTU, 0x10, access_mtu},
	{PTYS, 0x40, physical_access_modes},
	{PPLM, 0x28, physical_access_fec},
	{PCAM, 0x50, physical_access_abilities},
	{PMLP, 0x40, NULL},
	{MCIA, 0x40, physical_access_module},
	{PAOS, 0x10, access_state},
	{PFCC, 0x20, access_pause},
	{PPCNT, 0x100, access_counters},
	{NODE_DESCRIPTION, NODE_DESCRIPTION_SIZE, access_description},
	{HOST_ENDIANNESS, 0x10, NULL},
	{MCQS, 0x10, access_component},
	{MCQI, 0x18, access_version},
	{MCAM, 0x48, access_register_list},
};

bool
port_access_register(struct mailbox *mailbox)
{
	const struct nic *nic = mailbox->context->nic;
	const bool reads = get(mailbox->in, IN_OP_MOD) == ACCESS_READS;
	const struct access access = {mailbox, &function_of(nic)->port, wire_end(nic, 1),
				      reads ? NULL : mailbox->in + HEADER_SIZE,
				      mailbox->out + HEADER_SIZE};

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		if (registers[i].id != get(mailbox->in, ACCESS_REGISTER))
			continue;
		if (mailbox->in_length - HEADER_SIZE < registers[i].size)
			return mailbox_break(mailbox, RULE_BAD_COMMAND, "register %#x has %u bytes",
					     registers[i].id, registers[i].size);
		if (registers[i].access != NULL && !registers[i].access(&access))
			return false;
		ports_poll();
		return true;
	}
	return mailbox_not_modelled(mailbox, "this register");
}
